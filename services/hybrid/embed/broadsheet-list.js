// <broadsheet-list placement="for-you">: draws a Broadsheet placement, and reports what was seen and opened.
// The script also reports the page's own article as read.
(() => {
  const script = document.currentScript;
  const server = script.src.replace(/\/v1\/embed\/.*$/, "");
  // Read at each use, so that a page can change them at a login or when consent is given.
  const settings = script.dataset;
  const isPrivate = () => "private" in settings;

  // A browser may forbid storage, and then we remember only for as long as this page is open.
  const memory = new Map();
  function recall(name) {
    try {
      return JSON.parse(localStorage.getItem(`broadsheet ${name}`));
    } catch {
      return memory.get(name);
    }
  }
  function remember(name, value) {
    memory.set(name, value);
    try {
      localStorage.setItem(`broadsheet ${name}`, JSON.stringify(value));
    } catch {}
  }

  async function call(path, credential, { body, method = body ? "POST" : "GET" } = {}) {
    const json = body && JSON.stringify(body);
    const reply = await fetch(`${server}/v1/${path}`, {
      method,
      headers: { Authorization: `Bearer ${credential}`, ...(body && { "Content-Type": "application/json" }) },
      body: json,
      // Browsers refuse to keep more than 64 KiB alive, and a long list has a long id.
      keepalive: json?.length < 30_000,
    });
    const answer = await reply.json();
    if (!reply.ok) throw Object.assign(new Error(answer.detail), { status: reply.status });
    return answer;
  }

  async function readerToken() {
    if (settings.token) return settings.token;
    if (isPrivate()) return null;
    if (!recall("guest")) {
      const guest = await call("guests", settings.key, { method: "POST" }).catch(() => null);
      if (guest?.reader) remember("guest", guest.token);
    }
    return recall("guest");
  }

  // Events wait in storage until the server has them, so the click that leaves this page counts on the next.
  const MOST_WAITING = 100;
  const waiting = () => recall("events") ?? [];
  const ownerOf = (token) => token.slice(-16);
  let timer;

  function report(token, type, list, article) {
    if (!token || isPrivate()) return;
    const id = `${type} ${list.id.split("~")[0]} ${list.items.indexOf(article)}`;
    const event = { id, type, article: article.id, list_id: list.id };
    queue(token, event);
  }

  function queue(token, event) {
    remember("events", [...waiting(), { owner: ownerOf(token), event }].slice(-MOST_WAITING));
    clearTimeout(timer);
    if (event.type === "read") send(token);
    else timer = setTimeout(send, 500, token);
  }

  async function send(token) {
    const events = waiting().filter(({ owner }) => owner === ownerOf(token)).map(({ event }) => event);
    if (!events.length) return;
    const failure = await call("events", token, { body: { events } }).then(() => null, (error) => error);
    if (failure && !(failure.status < 429)) return; // worth another try
    remember("events", waiting().filter(({ event }) => !events.some(({ id }) => id === event.id)));
  }

  const articleOf = (lists) => [...lists].map((list) => list.getAttribute("article")).find(Boolean);
  const articlesByUrl = new Map();

  // The id of the page's own article, if it has one. The lists wait for this, so a slow answer counts as none.
  function ownArticle() {
    const given = settings.article || articleOf(document.querySelectorAll("broadsheet-list"));
    if (given || isPrivate()) return given;
    const url = document.querySelector("link[rel~=canonical i]")?.href || location.href;
    if (!articlesByUrl.has(url)) {
      const found = call(`articles?${new URLSearchParams({ url })}`, settings.key ?? settings.token);
      const id = found.then(({ items }) => items[0]?.id).catch(() => undefined);
      articlesByUrl.set(url, Promise.race([id, new Promise((giveUp) => setTimeout(giveUp, 2000))]));
    }
    return articlesByUrl.get(url);
  }

  // The reading of the page's own article. `since` is when the page came into view, while it is in view.
  let view;

  function startView(article) {
    if (view?.article === article && !isPrivate()) return;
    pauseView();
    view = article && !isPrivate() ? { article, seconds: 0 } : undefined;
    resumeView();
  }

  function resumeView() {
    if (view && !document.hidden) view.since ??= performance.now();
  }

  // Each report has the whole time so far. The server makes one read of these and of the click that led here.
  function pauseView() {
    if (view?.since === undefined) return;
    view.seconds += (performance.now() - view.since) / 1000;
    view.since = undefined;
    const token = settings.token || recall("guest");
    if (!token || isPrivate()) return;
    const id = `view ${crypto.getRandomValues(new BigUint64Array(1))}`;
    queue(token, { id, type: "read", article: view.article, seconds: Math.round(view.seconds * 10) / 10 });
  }

  // One call fills all the lists that share their filters, so that no story is on the page twice.
  async function fill(lists, token, pageArticle) {
    const query = new URLSearchParams(lists[0].getAttribute("filters") ?? "");
    for (const list of lists) query.append("placement", list.getAttribute("placement"));
    // With no article, a box of related ones would fail the whole call. With an unknown one, it is only empty.
    query.set("article", articleOf(lists) ?? query.get("article") ?? pageArticle ?? "(none)");
    let answer;
    try {
      answer = await call(`boxes?${query}`, token ?? settings.key);
    } catch (error) {
      if (error.status !== 401 || !token) throw error;
      // The token has expired or was revoked. A stranger's list is better than none.
      if (token === recall("guest")) remember("guest", null);
      return fill(lists, null, pageArticle);
    }
    lists.forEach((list, index) => list.draw(answer.boxes[index], token));
  }

  const due = new Set();
  let isScheduled = false;
  function schedule(...lists) {
    lists.forEach((list) => due.add(list));
    if (isScheduled) return;
    isScheduled = true;
    const parsed = new Promise((go) =>
      document.readyState === "loading" ? document.addEventListener("DOMContentLoaded", go) : setTimeout(go),
    );
    parsed.then(ownArticle).then(async (found) => {
      // A page with no list and no article has no use for a guest.
      const token = found || due.size ? await readerToken() : null;
      if (token && !isPrivate()) await send(token);
      // The page may have changed meanwhile.
      const article = await ownArticle();
      startView(article);
      const groups = new Map();
      for (const each of due) {
        const filters = each.getAttribute("filters");
        groups.set(filters, [...(groups.get(filters) ?? []), each]);
      }
      due.clear();
      isScheduled = false;
      for (const lists of groups.values()) {
        fill(lists, token, article).catch((error) => lists.forEach((each) => each.fail(error)));
      }
    });
  }

  const style = new CSSStyleSheet();
  style.replaceSync(`
    :host { display: block } :host([hidden]) { display: none }
    h2 { font-size: 1.1em; margin: 0 0 .25em }
    ol { list-style: none; margin: 0; padding: 0 }
    li { display: flow-root; padding: .6em 0; border-top: 1px solid #8885 }
    img { float: inline-end; width: 5em; height: 3.75em; object-fit: cover; margin-inline-start: .75em }
    a { color: inherit; font-weight: 600; text-decoration: none } a:hover { text-decoration: underline }
    p { margin: .2em 0 0; font-size: .85em } [part=summary] { display: none } [part=reason] { opacity: .75 }
  `);

  // Text goes in only as text, and an address only if it is a web address.
  function make(tag, part, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.setAttribute("part", part);
    element.append(...children.filter(Boolean));
    return element;
  }
  const webAddress = (url) => (/^https?:\/\//i.test(url) ? url : "");

  class BroadsheetList extends HTMLElement {
    static observedAttributes = ["placement", "article", "filters"];
    #watcher;

    /** Pass it to your server at login, so that what the guest read becomes the reader's. */
    static get guestToken() {
      return recall("guest");
    }

    static refresh() {
      schedule(...document.querySelectorAll("broadsheet-list"));
    }

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [style];
      this.shadowRoot.append(document.createElement("slot"));
    }

    connectedCallback() {
      schedule(this);
    }

    attributeChangedCallback() {
      if (this.isConnected) schedule(this);
    }

    disconnectedCallback() {
      this.#watcher?.disconnect();
    }

    draw(list, token) {
      const rows = list.items.map((item) => {
        const href = this.getAttribute("link")?.replace("{id}", encodeURIComponent(item.id)) ?? webAddress(item.url);
        const link = make("a", "headline", { href, dir: "auto" }, item.title);
        link.onclick = link.onauxclick = ({ button }) => void (button < 2 && report(token, "read", list, item));
        const marks = ["item", item.pinned && "pinned", item.restricted && "restricted"].filter(Boolean).join(" ");
        const image = { loading: "lazy", alt: "", src: item.image, onerror: ({ target }) => target.remove() };
        const picture = webAddress(item.image) && make("img", "image", image);
        const summary = make("p", "summary", { dir: "auto" }, item.summary);
        return make("li", marks, {}, picture, link, summary, make("p", "reason", {}, item.reason));
      });
      const heading = list.title && make("h2", "title", {}, list.title);
      const box = make("div", "box", {}, heading, make("ol", "list", {}, ...rows));
      this.shadowRoot.replaceChildren(rows.length ? box : document.createElement("slot"));

      this.#watcher?.disconnect();
      const seen = (entries, watcher) => {
        for (const { target } of entries.filter((entry) => entry.intersectionRatio >= 0.5)) {
          watcher.unobserve(target);
          report(token, "shown", list, list.items[rows.indexOf(target)]);
        }
      };
      this.#watcher = new IntersectionObserver(seen, { threshold: 0.5 });
      rows.forEach((row) => this.#watcher.observe(row));
      this.dispatchEvent(new CustomEvent("broadsheet-load", { detail: list, bubbles: true }));
    }

    fail(error) {
      const hint = error.status ? "" : ` Is the server up, and ${location.origin} in BROADSHEET_CORS_ORIGINS?`;
      console.error(`broadsheet-list: ${error.message}${hint}`);
      this.dispatchEvent(new CustomEvent("broadsheet-error", { detail: error, bubbles: true }));
    }
  }

  if (!customElements.get("broadsheet-list")) {
    window.BroadsheetList = BroadsheetList;
    customElements.define("broadsheet-list", BroadsheetList);
    // The Back button restores the page as it was, with the article that was just read still on it.
    addEventListener("pageshow", ({ persisted }) => persisted && BroadsheetList.refresh());
    document.addEventListener("visibilitychange", () => (document.hidden ? pauseView() : resumeView()));
    addEventListener("pagehide", pauseView);
    schedule();
  }
})();
