// What every page does on loading.
import { draft, forget, keep } from "./drafts.js";
import { prepare } from "./forms.js";
import { watch } from "./run.js";
import { element, send } from "./send.js";

// Each tab has its own drafts, so each is told.
const tabs = new BroadcastChannel("sign-out");

async function signOut() {
  const handles = forget(() => true);
  sessionStorage.clear();
  document.querySelector("main").replaceChildren();
  await send("/sign-out", { body: { handles } });
  location.replace("/");
}

function trySigningOut() {
  signOut().catch(() => {
    document.querySelector(".who [role=alert]").textContent = "Your drafts are gone, but the server cannot be reached, so you are still signed in.";
  });
}

tabs.onmessage = trySigningOut;
document.querySelector("#sign-out")?.addEventListener("click", () => {
  tabs.postMessage("");
  trySigningOut();
});

function showTarget() {
  const fold = document.getElementById(location.hash.slice(1));
  if (!fold?.matches("details")) return null;
  fold.open = true;
  fold.scrollIntoView();
  return fold;
}

function showDone(fold) {
  const done = sessionStorage.getItem("done");
  if (!done) return;
  sessionStorage.removeItem("done");
  const said = Object.assign(element("p", done), { className: "done", role: "status", tabIndex: -1 });
  (fold?.querySelector("summary") ?? document.querySelector("h1")).after(said);
  history.scrollRestoration = "manual";
  said.focus();
}

async function askAgain(form, run) {
  try {
    const { question, options, depth, attachments } = await send(`/api/runs/${encodeURIComponent(run)}/question`);
    keep(form, { fields: { question, options: options.join("\n"), ...(depth && { depth }) }, files: attachments });
  } catch (error) {
    form.querySelector(".file-problem").textContent = error.message;
  }
}

// A page that the browser kept for Back may show what has since been sent, deleted or signed out of.
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("hashchange", showTarget);

const [ask, again] = [document.querySelector("#ask"), new URLSearchParams(location.search).get("again")];
if (ask && again && !draft(ask).fields.question) await askAgain(ask, again);
prepare(document);
showDone(showTarget());
if (document.querySelector("#room")) watch();
