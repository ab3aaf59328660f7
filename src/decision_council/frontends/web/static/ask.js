// The question form: files, the likely cost, and a draft that outlives a reload.
import { latest, lines, priced, send, submit } from "./send.js";

const form = document.querySelector("#ask");
const { question, options, depth, model, careful } = form.elements;
const [picker, list, cost, trouble] = ["#files", "#attached", "#cost", "#file-problem"].map((id) => form.querySelector(id));
const draft = JSON.parse(sessionStorage.getItem("draft") ?? "{}");
let attachments = draft.attachments ?? [];
let reading = Promise.resolve();
let refusals = 0;
let timer;

const request = () => ({
  question: question.value,
  options: lines(options.value),
  attachments,
  depth: depth.value || null,
  models: model?.value ? [model.value] : [],
  can_ask: careful.checked,
  approve_brief: careful.checked,
});

const estimate = latest(
  () => send("/api/estimate", { body: { ...request(), question: question.value.trim() || "?" } }),
  (plan) => {
    const vendors = [...new Set(plan.plan.map((row) => row.vendor))].join(" and ");
    cost.textContent = `${priced(plan)}. Your text goes to ${vendors}.`;
  },
  (error) => (cost.textContent = error.message),
);

function changed() {
  const kept = { question: question.value, options: options.value, depth: depth.value, model: model?.value };
  sessionStorage.setItem("draft", JSON.stringify({ ...kept, attachments }));
  clearTimeout(timer);
  timer = setTimeout(estimate, 300);
}

function showFiles() {
  list.replaceChildren(
    ...attachments.map((file) => {
      const item = form.querySelector("template").content.firstElementChild.cloneNode(true);
      item.querySelector("b").textContent = file.name;
      item.querySelector("small").textContent = file.note ?? `${file.text.length.toLocaleString()} characters`;
      const remove = item.querySelector("button");
      remove.ariaLabel = `Remove ${file.name}`;
      remove.onclick = () => {
        attachments = attachments.filter((other) => other !== file);
        showFiles();
        picker.focus();
      };
      return item;
    }),
  );
  changed();
}

async function attach(files) {
  const problems = [];
  for (const file of files) {
    trouble.textContent = "";
    cost.textContent = `Reading ${file.name}…`;
    try {
      // A server that refuses mid-upload looks to a browser like a cut connection, so the size is checked here too.
      if (file.size > Number(picker.dataset.limit)) {
        throw new Error(`${file.name}: ${file.size.toLocaleString()} bytes, over the limit of 25 MB for one file`);
      }
      const read = await send(`/api/attachments?name=${encodeURIComponent(file.name)}`, { body: file });
      attachments = [...attachments.filter((other) => other.name !== read.name || other.text !== read.text), read];
    } catch (error) {
      problems.push(`Not attached. ${error.message}`);
    }
  }
  trouble.textContent = problems.join("\n");
  showFiles();
  refusals += problems.length;
}

function take(files) {
  const taken = [...files];
  reading = reading.then(() => attach(taken));
}

picker.addEventListener("change", () => {
  take(picker.files);
  picker.value = "";
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop") take(event.dataTransfer.files);
  });
}
form.addEventListener("input", changed);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  // A file still being read belongs to the question, so its refusal must be seen before anything is paid for.
  const before = refusals;
  await reading;
  if (refusals === before && (await submit(form, request()))) sessionStorage.removeItem("draft");
});

for (const [name, field] of Object.entries({ question, options, depth, model })) {
  if (field && draft[name]) field.value = draft[name];
}
form.querySelector("details").open ||= Boolean(options.value || model?.value);
showFiles();
