// Attaching files to a form. Each is read at once, so that its note is seen before anything is sent.
import { draft, keep } from "./drafts.js";
import { element, send } from "./send.js";

let reading = Promise.resolve();
let refusals = 0;

// The page may have been drawn again while a file was read.
const present = (form) => document.getElementById(form.id) ?? form;

export function discard(handles) {
  if (handles.length) return send("/api/attachments/discard", { body: { handles } }).catch(() => {}); // they expire anyway
}

function about({ text, note, tables, pictures }) {
  const lines = Object.entries(tables).map(([name, rows]) => `Table ${name}: ${rows.toLocaleString()} rows`);
  if (pictures.length) lines.push(`Sent as pictures, which no filter can check: ${pictures.join("; ")}`);
  if (!lines.length) lines.push(`${text.length.toLocaleString()} characters`);
  return [...lines, note].filter(Boolean).map((line) => element("small", line));
}

function change(form, name, replacement) {
  const { files } = draft(form);
  discard(files.filter((file) => file.name === name && file.handle).map((file) => file.handle));
  keep(form, { files: [...files.filter((file) => file.name !== name), ...(replacement ? [replacement] : [])] });
  showFiles(present(form));
  present(form).dispatchEvent(new Event("input", { bubbles: true }));
}

export function showFiles(form) {
  form.querySelector(".files")?.replaceChildren(
    ...draft(form).files.map((file) => {
      const remove = Object.assign(element("button", "Remove"), { type: "button", className: "plain" });
      remove.ariaLabel = `Remove ${file.name}`;
      remove.onclick = () => {
        change(form, file.name);
        form.querySelector("[type=file]").focus();
      };
      return element("li", element("span", element("b", file.name), ...about(file)), remove);
    }),
  );
}

// A server that refuses mid-upload looks to a browser like a cut connection, so the size is checked here too.
function checkSize(file, limits) {
  const limit = limits.tableSuffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix)) ? limits.table : limits.other;
  if (file.size > limit) throw new Error(`${file.name}: ${file.size.toLocaleString()} bytes, over the limit of ${limit / 2 ** 20} MB`);
}

async function attach(form, files) {
  const problems = [];
  for (const file of files) {
    present(form).querySelector(".files").append(element("li", `Reading ${file.name}…`));
    try {
      checkSize(file, JSON.parse(form.querySelector("[type=file]").dataset.limits));
      const read = await send(`/api/attachments?name=${encodeURIComponent(file.name)}`, { body: file });
      change(form, read.name, read);
    } catch (error) {
      problems.push(`Not attached. ${error.message}`);
      showFiles(present(form));
    }
  }
  present(form).querySelector(".file-problem").textContent = problems.join("\n");
  refusals += problems.length;
}

function take(form, files) {
  const taken = [...files];
  reading = reading.then(() => attach(form, taken));
}

// A file still being read belongs to the request, so its refusal must be seen before anything is paid for.
export async function allRead() {
  const before = refusals;
  await reading;
  return refusals === before;
}

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  take(target.form, target.files);
  target.value = "";
});

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    const form = event.target.closest?.("form:has(.drop)") ?? document.querySelector("#ask, #update-form");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", kind === "dragover");
    if (kind !== "drop") return;
    form.closest("details")?.setAttribute("open", "");
    take(form, event.dataTransfer.files);
  });
}
