// One run's page. The server draws it; this asks for a fresh copy whenever the journal has news.
import { prepare } from "./forms.js";
import { latest } from "./send.js";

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

// A call's clock starts where the server says, or else when this tab first saw the call.
function showClocks() {
  for (const clock of room()?.querySelectorAll("[data-clock]") ?? []) {
    const key = `began ${clock.dataset.clock}`;
    if (!sessionStorage.getItem(key)) sessionStorage.setItem(key, Date.now() - clock.dataset.seconds * 1000);
    const seconds = Math.floor((Date.now() - sessionStorage.getItem(key)) / 1000);
    clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }
}
setInterval(showClocks, 1000);

// Keeps whatever the reader had opened, typed or focused.
function swap(fresh) {
  const twin = (old) => (old.id ? fresh.querySelector(`#${CSS.escape(old.id)}`) : null);
  const name = (summary) => summary.parentElement.id || summary.textContent;
  const folds = new Map([...fresh.querySelectorAll("summary")].map((summary) => [name(summary), summary]));
  for (const old of room().querySelectorAll("details[open] > summary")) {
    folds.get(name(old))?.parentElement.setAttribute("open", "");
  }
  const active = document.activeElement;
  const focused = active.matches("summary") ? folds.get(name(active)) : twin(active);
  const turned = fresh.dataset.status !== room().dataset.status;
  room().replaceWith(fresh);
  prepare(fresh);
  if (focused) focused.focus({ preventScroll: true });
  if (focused?.matches("textarea")) focused.setSelectionRange(active.selectionStart, active.selectionEnd);
  if (turned) scrollTo(0, 0); // a verdict, a failure or a question stands at the top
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
    document.documentElement.lang = page.documentElement.lang;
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

export function watch() {
  showDrafts();
  showClocks();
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
