// Every form marked data-send goes to the API as JSON.
import { showDials, triedValues } from "./dials.js";
import { draft, forget, keepField, restore, sent } from "./drafts.js";
import { allRead, discard, showFiles } from "./files.js";
import { agreed, estimate } from "./plan.js";
import { send } from "./send.js";

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

const shapes = {
  question: ({ question, options, depth, careful, memory }, form) => ({
    question,
    options: lines(options),
    attachments: draft(form).files,
    depth: depth || null,
    memory: memory ? null : false,
    can_ask: Boolean(careful),
    approve_brief: Boolean(careful),
  }),
  brief({ decision, stakes, facts, ...lists }, form) {
    const brief = JSON.parse(form.dataset.brief);
    const sources = new Map(brief.facts.map(({ fact, source }) => [fact.trim().replace(/\s+/g, " "), source]));
    for (const [name, text] of Object.entries(lists)) brief[name] = lines(text);
    brief.facts = lines(facts).map((fact) => ({ fact, source: sources.get(fact) ?? "the asker" }));
    return { brief: { ...brief, decision: decision.trim(), stakes: stakes.trim() || null } };
  },
  followUp: ({ kind, text, tried }, form) => ({
    kind,
    text,
    attachments: draft(form).files,
    values: tried && !form.querySelector("#tried").hidden ? triedValues() : {},
  }),
  outcome: ({ chose, followed, went, note }, form) => ({
    chose,
    followed: followed ? followed === "yes" : null,
    went: went || null,
    note,
    revision: Number(form.dataset.revision),
  }),
};

function bodyOf(form, submitter) {
  const { models, ...fields } = Object.fromEntries(new FormData(form, submitter));
  const body = shapes[form.dataset.shape]?.(fields, form) ?? fields;
  return models ? { ...body, models: JSON.parse(models) } : body;
}

// Priced only once it is in view. A text that is still blank is priced as a short one.
function price(form) {
  if (!form.querySelector(".plan") || form.closest("details:not([open])") || form.ariaBusy === "true") return;
  const body = bodyOf(form);
  for (const name of ["question", "text", "reason"]) if (body[name]?.trim() === "") body[name] = "…";
  estimate(form, body);
}

export function prepare(root) {
  for (const form of root.querySelectorAll("form[id]")) {
    restore(form);
    showFiles(form);
  }
  showDials();
  for (const form of root.querySelectorAll("form")) price(form);
  for (const time of root.querySelectorAll("time[data-local]")) {
    time.textContent = new Date(time.dateTime).toLocaleDateString("en-US", { dateStyle: "long" });
  }
}

const keys = new WeakMap();

// Sending the same thing again reuses its key, so a retry after a lost reply never pays twice.
function keyFor(form, body) {
  const text = JSON.stringify(body);
  if (keys.get(form)?.text !== text) {
    keys.set(form, { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  }
  return keys.get(form).key;
}

function goOn(form, reply) {
  const { then, done, shape } = form.dataset;
  if (done) sessionStorage.setItem("done", reply?.not_erased ? `${done} ${reply.not_erased}` : done);
  // Back then shows the question with its files, fetched from the run, so the tab need keep neither.
  if (shape === "question") history.replaceState(null, "", `/?again=${reply.run}`);
  const next = new URL(then ?? (reply?.run ? `/runs/${reply.run}` : location.href), location.href);
  if (next.pathname !== location.pathname) return location.assign(next);
  history.replaceState(null, "", next);
  location.reload();
}

async function submit(form, submitter) {
  const problem = form.querySelector(":scope > .problem:last-child");
  form.ariaBusy = "true";
  problem.textContent = "";
  try {
    if (!(await allRead())) throw new Error("Nothing was sent, because a file was not attached.");
    let body = bodyOf(form, submitter);
    if (form.dataset.estimate) body = await agreed(form, body);
    const headers = { "Idempotency-Key": keyFor(form, body) };
    const reply = await send(form.getAttribute("action"), { method: form.dataset.send, body, headers });
    sent(form);
    const deleted = form.dataset.forget?.split(" ") ?? [];
    await discard(forget((key) => deleted.some((run) => key.includes(run))));
    goOn(form, reply);
  } catch (error) {
    problem.textContent = error.message;
    problem.scrollIntoView({ block: "nearest" });
    form.ariaBusy = "false";
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches("[role=search]")) return;
  event.preventDefault();
  if (form.dataset.send && form.ariaBusy !== "true") submit(form, event.submitter);
});

let timer;
document.addEventListener("input", ({ target }) => {
  keepField(target);
  const form = target.closest("form");
  if (!form?.dataset.estimate) return;
  clearTimeout(timer);
  timer = setTimeout(() => price(form), 300);
});

document.addEventListener("toggle", ({ target }) => target.querySelectorAll(":scope > form").forEach(price), true);

// A fired tripwire, or a tried value, starts an update.
document.addEventListener("click", ({ target }) => {
  const text = target.dataset.update && document.querySelector("#update-text");
  if (!text) return;
  if (!text.value.includes(target.dataset.update)) text.value = `${text.value}\n${target.dataset.update}`.trim();
  text.closest("details").open = true;
  text.dispatchEvent(new Event("input", { bubbles: true }));
  text.focus();
});

document.addEventListener("keydown", (event) => {
  const { form, tagName } = event.target;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && (form?.id === "ask" || tagName === "TEXTAREA")) form.requestSubmit();
});
