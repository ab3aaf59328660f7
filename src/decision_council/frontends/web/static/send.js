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
  if (reply.status === 401 && url !== "/sign-in") throw new Error("You are signed out. Reload the page to sign in.");
  if (!reply.ok) throw new Error(data?.detail ?? `The server answered ${reply.status}.`);
  return data;
}

// Wraps `ask`, so that a slow reply never overwrites a newer one.
export function latest(ask, show, fail) {
  let turn = 0;
  return (...given) => {
    const mine = ++turn;
    ask(...given).then((got) => mine === turn && show(got), (error) => mine === turn && fail(error));
  };
}

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
