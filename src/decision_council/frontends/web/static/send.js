// Talks to the API. Whatever comes back is put in the page as text, never as markup.

export async function send(url, { method = "POST", body, headers } = {}) {
  const json = body !== undefined && !(body instanceof Blob);
  const reply = await fetch(url, {
    method,
    body: json ? JSON.stringify(body) : body,
    headers: { ...(json && { "Content-Type": "application/json" }), ...headers },
  }).catch(() => {
    throw new Error("The server cannot be reached. Nothing you typed is lost: try again.");
  });
  const data = await reply.json().catch(() => null);
  if (!reply.ok) throw new Error(data?.detail ?? `The server answered ${reply.status}.`);
  return data;
}

export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

const dollars = (cost) => (cost === 0 ? "free" : cost < 0.01 ? "under $0.01" : `about $${cost.toFixed(2)}`);

export function priced({ calls, cost, most_calls = calls, most_cost = cost }) {
  const count = most_calls > calls ? `${calls} to ${most_calls}` : calls;
  const most = cost !== null && most_cost > cost ? `, or ${dollars(most_cost)} if every check runs` : "";
  return `${count} calls; ${cost === null ? "the cost is unknown" : dollars(cost)}${most}`;
}

// Wraps `ask`, so that a slow reply never overwrites a newer one.
export function latest(ask, show, fail) {
  let turn = 0;
  return (...given) => {
    const mine = ++turn;
    ask(...given).then((got) => mine === turn && show(got), (error) => mine === turn && fail(error));
  };
}

const sent = new WeakMap();

// Sending the same thing again reuses its key, so a retry after a lost reply never pays twice.
function keyFor(form, body) {
  const text = JSON.stringify(body);
  if (sent.get(form)?.text !== text) {
    sent.set(form, { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  }
  return sent.get(form).key;
}

export async function submit(form, body) {
  const problem = form.querySelector(":scope > .problem:last-child");
  if (form.ariaBusy === "true") return false;
  form.ariaBusy = "true";
  problem.textContent = "";
  try {
    const headers = { "Idempotency-Key": keyFor(form, body) };
    const reply = await send(form.getAttribute("action"), { method: form.dataset.send, body, headers });
    sent.delete(form);
    const next = form.dataset.then ?? (reply?.run ? `/runs/${reply.run}` : location.pathname);
    if (next === location.pathname) location.reload();
    else location.assign(next);
    return true;
  } catch (error) {
    problem.textContent = error.message;
    form.ariaBusy = "false";
    return false;
  }
}

// Going back shows the page as it was left, with its form still busy.
addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => (form.ariaBusy = "false")));
