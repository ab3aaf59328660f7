// Every form marked data-send goes to the API as JSON.
import { lines, submit } from "./send.js";

const shapes = {
  brief(fields, form) {
    const brief = JSON.parse(form.dataset.brief);
    const sources = new Map(brief.facts.map(({ fact, source }) => [fact.trim().replace(/\s+/g, " "), source]));
    for (const name of ["options", "objectives", "constraints", "assumptions"]) brief[name] = lines(fields[name]);
    brief.facts = lines(fields.facts).map((fact) => ({ fact, source: sources.get(fact) ?? "the asker" }));
    return { brief: { ...brief, decision: fields.decision.trim(), stakes: fields.stakes.trim() || null } };
  },
  resume: ({ model }) => ({ models: model ? [model] : [] }),
  outcome: ({ chose, followed, went, note }) => ({
    chose,
    followed: followed ? followed === "yes" : null,
    went: went || null,
    note,
  }),
};

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.send) return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  submit(form, shapes[form.dataset.shape]?.(fields, form) ?? fields);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
