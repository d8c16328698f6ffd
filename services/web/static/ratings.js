// Sends each rating as it is given, and counts it once the server has stored it. Until then the browser keeps it.

const RETRY_MS = 4000;
const TIMEOUT_MS = 20000;
const UNREACHABLE = "The site cannot be reached, and this page will keep trying.";
const SIGNED_OUT = "You are signed out.";

const form = document.querySelector("[data-ratings]");
const warning = form?.querySelector(".tally [role=alert]");
// Whoever signs in next in this browser must not be given another reader's ratings.
const prefix = `unsent ${JSON.stringify([form?.dataset.ratings, form?.getAttribute("action")])} `;
// Both are by the name of the rating's field.
const stored = new Map();
const unsent = new Map();
let sending = null;
let obstacle = "";
let refusal = "";

// A browser may refuse storage, and the ratings then last as long as the page does.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

function check(name, value) {
  for (const input of document.getElementsByName(name)) input.checked = input.value === value;
}

function draw() {
  const count = [...stored.keys()].filter((name) => !unsent.has(name) && form.elements[name]).length;
  form.querySelector("output").value = form.querySelector("progress").value = count;
  const waiting = obstacle && `${unsent.size} ${unsent.size === 1 ? "rating is" : "ratings are"} not saved yet. ${obstacle}`;
  const [text, signIn] = warning.children;
  const message = `${refusal} ${waiting}`.trim();
  // A screen reader would read it out again at each retry.
  if (text.textContent !== message) text.textContent = message;
  signIn.hidden = obstacle !== SIGNED_OUT;
  warning.hidden = !message;
}

function request(address, options) {
  return fetch(address, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
}

// A form's token goes with the session, which may have been replaced in another tab.
async function renewToken() {
  const page = new DOMParser().parseFromString(await (await request(location.href)).text(), "text/html");
  const fresh = page.querySelector("[data-ratings]");
  if (fresh?.dataset.ratings !== form.dataset.ratings) return false;
  for (const input of document.getElementsByName("csrf")) input.value = fresh.elements.csrf.value;
  return true;
}

// Returns what stands in the way of sending it, if anything does.
async function send(name, value) {
  const post = () => {
    const body = new URLSearchParams({ csrf: form.elements.csrf.value, partial: "yes", [name]: value });
    return request(form.getAttribute("action"), { method: "POST", body, headers: { Accept: "application/json" }, keepalive: true });
  };
  let reply = await post();
  if ([401, 403].includes(reply.status)) {
    if (!(await renewToken())) return SIGNED_OUT;
    reply = await post();
  }
  const { detail } = await reply.json();
  if (!reply.ok && reply.status !== 422) return detail ?? SIGNED_OUT;
  if (reply.ok) stored.set(name, value);
  // This one can never be stored, and must not hold up the others.
  else refusal = "One rating was not saved, because its article has been withdrawn.";
  // The reader may have changed their answer meanwhile.
  if (unsent.get(name) === value) {
    unsent.delete(name);
    withStorage((storage) => storage.removeItem(prefix + name));
    check(name, stored.get(name));
  }
  return "";
}

async function sendEach() {
  while (unsent.size) {
    obstacle = await send(...unsent.entries().next().value).catch(() => UNREACHABLE);
    draw();
    if (obstacle) return;
  }
}

function sendAll() {
  return (sending ??= sendEach().finally(() => (sending = null)));
}

if (form) {
  for (const { name, value } of form.querySelectorAll("[checked]")) stored.set(name, value);
  withStorage((storage) => {
    for (const [key, value] of Object.entries(storage)) if (key.startsWith(prefix)) unsent.set(key.slice(prefix.length), value);
  });
  for (const [name, value] of unsent) check(name, value);
  draw();
  sendAll();
  setInterval(sendAll, RETRY_MS);
  addEventListener("online", sendAll);

  form.addEventListener("change", ({ target: { name, value } }) => {
    unsent.set(name, value);
    withStorage((storage) => storage.setItem(prefix + name, value));
    refusal = "";
    draw();
    sendAll();
  });
  // Done leaves the page only once everything is stored.
  form.addEventListener("submit", async (event) => {
    if (!unsent.size) return;
    event.preventDefault();
    event.stopPropagation();
    await sendAll();
    if (!unsent.size && !refusal) form.requestSubmit();
  });
  if (form.querySelector(":checked")) form.querySelector(".question:not(:has(:checked))")?.scrollIntoView({ block: "center" });
}
