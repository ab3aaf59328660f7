// What was typed or attached and not yet sent. It stays in this tab, for the person who typed it.

const kept = JSON.parse(sessionStorage.getItem("drafts") ?? "{}");
const keyOf = (form) => `${location.pathname}${location.search} ${form.getAttribute("id")}`;
const fieldsOf = (form) => [...form.querySelectorAll("textarea[name], select[name], input[name]:not([type=hidden], [type=password])")];

function store() {
  try {
    sessionStorage.setItem("drafts", JSON.stringify(kept));
  } catch {
    // Storage is full. The draft still lasts as long as the page.
  }
}

export const draft = (form) => kept[keyOf(form)] ?? { fields: {}, files: [] };

export function keep(form, changes) {
  kept[keyOf(form)] = { ...draft(form), ...changes };
  store();
}

// Only fields that were touched, so that a reload shows what has been saved elsewhere to the rest.
export function keepField(field) {
  if (!field.form?.hasAttribute("id") || !fieldsOf(field.form).includes(field)) return;
  const value = field.type === "checkbox" ? field.checked : field.value;
  keep(field.form, { fields: { ...draft(field.form).fields, [field.name]: value } });
}

export function restore(form) {
  // What was typed before this script had loaded is newer than any draft.
  for (const field of fieldsOf(form)) if (!field.options && field.value !== field.defaultValue && field.type !== "checkbox") keepField(field);
  const saved = draft(form).fields;
  for (const field of fieldsOf(form).filter(({ name }) => Object.hasOwn(saved, name))) {
    const value = saved[field.name];
    if (field.type === "checkbox") field.checked = value;
    else if (field.type === "radio") field.checked = field.value === value;
    else if (!field.options || [...field.options].some((option) => option.value === value)) field.value = value;
    if (value) field.closest("details")?.setAttribute("open", "");
  }
}

// Drops the drafts that `picked` chooses by key, and returns the handles of their uploads.
export function forget(picked) {
  const keys = Object.keys(kept).filter(picked);
  const handles = keys.flatMap((key) => kept[key].files.map((file) => file.handle).filter(Boolean));
  for (const key of keys) delete kept[key];
  store();
  return handles;
}

export const sent = (form) => forget((key) => key === keyOf(form));

const { owner } = document.body.dataset;
if (owner !== undefined) {
  if (sessionStorage.getItem("owner") !== owner) forget(() => true);
  sessionStorage.setItem("owner", owner);
}
