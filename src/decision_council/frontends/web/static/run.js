// One run's page. The server draws it; this asks for a fresh copy whenever the journal has news.
import { latest, priced, send } from "./send.js";

const room = () => document.querySelector("#room");
const drafts = new Map();
const NEWS = ["issued", "attempt", "gave_up", "replaced", "resumed", "stopped", "stressed"];
let stream, timer;

function showDrafts() {
  for (const place of room().querySelectorAll("[data-draft]")) {
    if (!drafts.has(place.dataset.draft)) continue;
    place.textContent = drafts.get(place.dataset.draft);
    place.scrollTop = place.scrollHeight;
  }
}

// Keeps whatever the reader had opened, typed or focused.
function swap(fresh) {
  const twin = (old) => old.id && fresh.querySelector(`#${CSS.escape(old.id)}`);
  const name = (summary) => summary.parentElement.id || summary.textContent;
  const folds = new Map([...fresh.querySelectorAll("summary")].map((summary) => [name(summary), summary]));
  for (const old of room().querySelectorAll("details[open] > summary")) {
    folds.get(name(old))?.parentElement.setAttribute("open", "");
  }
  for (const old of room().querySelectorAll("textarea, input, select")) {
    if (twin(old) && old.value) twin(old).value = old.value;
  }
  const active = document.activeElement;
  const focused = active.matches("summary") ? folds.get(name(active)) : twin(active);
  room().replaceWith(fresh);
  if (focused) focused.focus({ preventScroll: true });
  const news = document.querySelector("#news");
  if (news.textContent !== fresh.dataset.news) news.textContent = fresh.dataset.news;
}

const redraw = latest(
  async () => {
    const reply = await fetch(location.pathname);
    if (reply.status >= 500) throw new Error(reply.statusText);
    return new DOMParser().parseFromString(await reply.text(), "text/html");
  },
  (page) => {
    const fresh = page.querySelector("#room");
    if (!fresh) return location.reload(); // deleted, or signed out: the server's page says which
    document.title = page.title;
    document.querySelector("#offline").hidden = true;
    const [now, before] = [fresh, room()].map(({ dataset }) => JSON.stringify({ ...dataset }));
    if (now !== before) swap(fresh);
    watch();
  },
  lost,
);

function soon(wait) {
  clearTimeout(timer);
  timer = setTimeout(redraw, wait);
}

function hangUp(wait) {
  stream?.close();
  stream = null;
  soon(wait);
}

function lost() {
  document.querySelector("#offline").hidden = false;
  hangUp(2000);
}

function watch() {
  showDrafts();
  const { live, run, seen } = room().dataset;
  if (live === "poll") soon(2000);
  if (live !== "stream" || stream) return;
  stream = new EventSource(`/api/runs/${run}/events`);
  for (const name of NEWS) stream.addEventListener(name, (event) => +event.lastEventId >= +seen && soon(80));
  stream.addEventListener("draft", (event) => {
    const { call, text } = JSON.parse(event.data);
    drafts.set(call, text);
    showDrafts();
  });
  stream.addEventListener("end", () => hangUp(0));
  stream.onerror = lost;
}

const amount = (value) => value.toLocaleString(undefined, { maximumFractionDigits: Math.abs(value) < 100 ? 3 : 0 });
const whatIf = () => document.querySelector("#what-if");

function say(text, holds) {
  const said = whatIf().querySelector("output");
  said.textContent = text;
  said.dataset.holds = holds;
}

const compare = latest(
  async () => {
    const fields = [...whatIf().querySelectorAll("input[type=number]")];
    if (fields.some((field) => field.value === "")) throw new Error("Give a number for each assumption.");
    const values = Object.fromEntries(fields.map((field) => [field.dataset.name, field.value / field.dataset.scale]));
    return send(`/api/runs/${room().dataset.run}/compare`, { body: { values } });
  },
  (sides) => {
    const { chosen, rival } = whatIf().dataset;
    const sums = `“${chosen}” comes to ${amount(sides.chosen)}, against ${amount(sides.rival)} for “${rival}”.`;
    say(`${sides.holds ? "The choice holds" : "The choice flips"}: ${sums}`, sides.holds);
  },
  (error) => say(error.message, ""),
);

document.addEventListener("input", ({ target }) => {
  if (!whatIf()?.contains(target)) return;
  const twin = [...target.closest(".dial").querySelectorAll("input")].find((input) => input !== target);
  twin.value = target.type === "range" ? Number(target.valueAsNumber.toPrecision(4)) : target.value;
  compare();
});

// Priced only when asked for, and the button waits for the price.
document.addEventListener("toggle", async ({ target }) => {
  const price = target.open && target.querySelector("[data-price]");
  if (!price) return;
  try {
    price.textContent = `It takes ${priced(await send(price.dataset.price, { method: "GET" }))}.`;
    target.querySelector("button").disabled = false;
  } catch (error) {
    price.textContent = error.message;
  }
}, true);

watch();
