// The decision model's inputs. Moving one reruns the model on the server, which calls no model.
import { keep, keepField } from "./drafts.js";
import { element, latest, send } from "./send.js";

const part = (selector) => document.querySelector(selector);
const fields = () => [...document.querySelectorAll("#dials [type=number]")];
const moved = () => fields().filter((field) => field.valueAsNumber !== Number(field.defaultValue));
const typed = (field) => field.valueAsNumber.toLocaleString("en-US", { useGrouping: false, maximumFractionDigits: 12 }) + field.dataset.sign;
let timer;

export const triedValues = () => Object.fromEntries(moved().map((field) => [field.name, typed(field)]));

function say(state, headline, lines = []) {
  const said = part("#dials output");
  said.dataset.state = state;
  said.replaceChildren(element("b", headline), ...lines.map((line) => element("span", line)));
}

function impossible() {
  const field = fields().find((each) => !each.validity.valid);
  if (!field) return null;
  const { label, sign } = field.dataset;
  if (field.validity.rangeUnderflow) return `${label} cannot be under ${field.min}${sign}.`;
  return field.validity.rangeOverflow ? `${label} cannot be over ${field.max}${sign}.` : `Give a number for ${label}.`;
}

const rerun = latest(
  async () => {
    if (impossible()) throw new Error(impossible());
    return send(part("#dials").getAttribute("action"), { body: { values: triedValues() } });
  },
  ({ flips, summary, lines }) => say(flips ? "flips" : "holds", summary, lines),
  (error) => say("", error.message),
);

export function showDials() {
  if (!part("#dials")) return;
  for (const field of fields()) {
    if (field.nextElementSibling !== document.activeElement) field.nextElementSibling.value = field.value;
  }
  const usable = moved().length > 0 && !impossible();
  part("#reset-dials").disabled = !moved().length;
  if (part("#keep")) {
    part("#keep").disabled = !usable;
    part("#tried").hidden = !usable;
    part("#tried span").textContent = `Use the values that I tried: ${moved().map((field) => `${field.dataset.label} ${typed(field)}`).join("; ")}`;
  }
  clearTimeout(timer);
  timer = setTimeout(rerun, 120);
}

document.addEventListener("input", ({ target }) => {
  if (!target.closest(".dial")) return;
  if (target.type === "range") {
    const field = target.previousElementSibling;
    field.value = Number((Math.round(target.value / target.dataset.step) * target.dataset.step).toPrecision(12));
    keepField(field);
  }
  showDials();
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "keep") {
    part("#tried input").checked = true;
    keepField(part("#tried input"));
  } else if (target.id === "reset-dials") {
    for (const input of document.querySelectorAll("#dials input")) input.value = input.defaultValue;
    keep(part("#dials"), { fields: {} });
    showDials();
    fields()[0].focus();
  }
});
