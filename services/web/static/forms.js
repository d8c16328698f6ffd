// Every form works without this. With it, a refusal shows beside the form, and what was typed stays.

const OFFLINE = "The site cannot be reached. Check your connection and try again.";
const sending = new WeakSet();

async function post(action, fields) {
  const options = { method: "POST", body: fields, headers: { Accept: "application/json" }, keepalive: fields instanceof URLSearchParams };
  const reply = await fetch(action, options).catch(() => Promise.reject(new Error(OFFLINE)));
  if (reply.headers.get("Content-Type")?.includes("json")) {
    const answer = await reply.json();
    if (reply.ok) return answer;
    if (reply.status === 401) return { go: answer.go, signedOut: true };
    throw new Error(answer.detail);
  }
  if (reply.ok) return { page: new DOMParser().parseFromString(await reply.text(), "text/html") };
  throw new Error(OFFLINE);
}

function follow({ go, page }) {
  if (page) {
    document.querySelector("main").replaceWith(page.querySelector("main"));
    document.querySelector("main").focus();
    scrollTo(0, 0);
    offerToCopy();
  } else if (go === location.pathname + location.search) {
    // A notice is at the top of the page, but a reader among the stories would rather keep their place.
    if (!document.querySelector(".story")) scrollTo(0, 0);
    location.reload();
  } else {
    location.assign(go);
  }
}

// Browsers lend the clipboard only under HTTPS and on the same machine.
function offerToCopy() {
  const button = document.querySelector("[data-copy]");
  if (!button || !navigator.clipboard) return;
  const secrets = [...document.querySelectorAll(".secrets code")].map((code) => code.textContent).join("\n");
  button.hidden = false;
  button.onclick = () => navigator.clipboard.writeText(secrets).then(() => toast("Copied."), (error) => toast(error.message));
}

function toast(message) {
  const place = document.querySelector(".toast");
  place.textContent = message;
  setTimeout(() => place.textContent === message && place.replaceChildren(), 8000);
}

addEventListener("pageshow", () => {
  const notice = document.querySelector(".notice[role=status]");
  if (notice?.getBoundingClientRect().bottom < 0) toast(notice.textContent);
});

function complain(form, message) {
  if (form.matches(".actions, .lone, table form, [data-ratings]")) {
    toast(message);
  } else {
    form.append(Object.assign(document.createElement("p"), { className: "fault", role: "alert", textContent: message }));
  }
}

function toggle(pressed) {
  const on = pressed.ariaPressed !== "true";
  // Like and dislike share their undoing, so each releases the other.
  for (const button of pressed.form.querySelectorAll(`[data-undo="${pressed.dataset.undo}"]`)) {
    button.ariaPressed = button === pressed && on;
    button.value = button === pressed && on ? button.dataset.undo : button.dataset.mark;
  }
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  if (sending.has(submitter ?? form) || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const fields = new FormData(form, submitter);
  form.querySelector(":scope > .fault")?.remove();
  sending.add(submitter ?? form);
  form.ariaBusy = true;
  try {
    const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    const answer = await post(action, form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields));
    if (submitter?.dataset.mark && !answer.signedOut) toggle(submitter);
    else follow(answer);
  } catch (error) {
    complain(form, error.message);
  } finally {
    sending.delete(submitter ?? form);
    form.ariaBusy = false;
  }
});
