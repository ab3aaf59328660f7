// What a form would cost and send, shown before it is sent.
import { element, send } from "./send.js";

const dollars = (amount) => `$${amount.toLocaleString("en-US", { maximumFractionDigits: 2 })}`;
const turns = new WeakMap();

function recipient({ name, receives, if_standing_in: more }) {
  const parts = [receives.join(", "), more.length && `if another model fails, ${more.join(", ")}`];
  return element("li", element("b", `To ${name}:`), ` ${parts.filter(Boolean).join("; ")}.`);
}

const memory = ([run, text]) => element("li", `${text} `, Object.assign(element("a", "Open it"), { href: `/runs/${run}` }));

function show(form, plan, raised) {
  const [cost, sent, recalled, raise] = [".cost", ".sent", ".memories", ".raise"].map((part) => form.querySelector(part));
  cost.textContent = plan.summary;
  if (plan.spent + plan.most_cost > plan.limit && !raised) cost.append(` It will keep within its limit of ${dollars(plan.limit)}.`);
  if (raised?.over_limit) cost.append(` That is over this server's limit of ${dollars(raised.limit)}, which only whoever runs it can raise.`);
  sent.replaceChildren(
    ...plan.left_out.map(({ name, reason }) => element("li", element("b", "Left out:"), ` ${name} (${reason})`)),
    ...plan.recipients.map(recipient),
  );
  recalled.querySelector("ul").replaceChildren(...Object.entries(plan.memories).map(memory));
  recalled.hidden = !recalled.querySelector("li");
  raise.hidden = !raised || raised.over_limit;
  const yes = raise.querySelector("input");
  // A yes is to one amount.
  if (raise.hidden || yes.value !== String(raised.limit)) yes.checked = false;
  if (raise.hidden) return;
  yes.value = raised.limit;
  raise.querySelector("span").textContent = `This may pass the limit of ${dollars(plan.limit)}. Raise it to ${dollars(raised.limit)}.`;
}

export async function estimate(form, body) {
  const turn = {};
  turns.set(form, turn);
  const { estimate: url, disclose } = form.dataset;
  try {
    const plan = await send(url ?? disclose, { body: url ? body : {} });
    const raised = url && plan.over_limit ? await send(url, { body: { ...body, max_cost: plan.enough } }) : null;
    if (turns.get(form) === turn) show(form, plan, raised);
  } catch (error) {
    if (turns.get(form) === turn) form.querySelector(".cost").textContent = error.message;
  }
}

// The body to send, once the person has seen all that needs their eye.
export async function agreed(form, body) {
  const recalled = () => form.querySelector(".memories ul").textContent;
  const seen = recalled();
  await estimate(form, body);
  if (recalled() && recalled() !== seen) throw new Error("Related past decisions were found. Look them over, and send again.");
  const raise = form.querySelector(".raise");
  if (raise.hidden) return body;
  const yes = raise.querySelector("input");
  if (yes.checked) return { ...body, max_cost: Number(yes.value) };
  yes.focus();
  throw new Error("Nothing was sent. Tick the box to raise the limit.");
}
