// Reports what was seen and for how long, re-ranks the blend in place, and gives stories their keys.

const csrf = document.querySelector("meta[name=csrf]").content;

function report(type, articles, details) {
  const fields = new URLSearchParams({ csrf, type, ...details });
  for (const article of articles) fields.append("article", article);
  fetch("/events", { method: "POST", body: fields, headers: { Accept: "application/json" }, keepalive: true }).catch(() => {});
}

// A story counts as shown once half of it has been on the screen.
const unreported = new Map();
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.intersectionRatio >= 0.5)) {
    watcher.unobserve(target);
    unreported.set(target.dataset.list, [...(unreported.get(target.dataset.list) ?? []), target.dataset.article]);
  }
}, { threshold: 0.5 });
// The blend is left out: sliding through it would count as passing over dozens of stories.
for (const story of document.querySelectorAll("[data-article][data-list]:not(#blend *)")) watcher.observe(story);

function reportShown() {
  for (const [list, articles] of unreported) report("shown", articles, { list_id: list });
  unreported.clear();
}
setInterval(reportShown, 5000);

const reading = document.querySelector("[data-reading]");
let seconds = 0;
let lookingSince = document.hidden ? null : performance.now();

function lookAway() {
  reportShown();
  if (reading && lookingSince !== null) {
    seconds += (performance.now() - lookingSince) / 1000;
    report("read", [reading.dataset.reading], { seconds: seconds.toFixed(1), list_id: reading.dataset.list ?? "" });
  }
  lookingSince = null;
}
addEventListener("pagehide", lookAway);
document.addEventListener("visibilitychange", () => (document.hidden ? lookAway() : (lookingSince = performance.now())));

const slider = document.querySelector(".blender input");
let ranking;
slider?.addEventListener("input", async () => {
  slider.form.querySelector("output").value = slider.valueAsNumber.toFixed(2);
  ranking?.abort();
  ranking = new AbortController();
  const address = `/blend?alpha=${slider.value}`;
  try {
    const reply = await fetch(address, { signal: ranking.signal });
    const list = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("blend");
    if (!list) return location.assign(address);
    rearrange(document.getElementById("blend"), list);
    history.replaceState(null, "", address);
  } catch (error) {
    if (error.name !== "AbortError") location.assign(address);
  }
});

function rearrange(old, list) {
  const top = (story) => story.getBoundingClientRect().top;
  const before = new Map([...old.children].map((story) => [story.dataset.article, top(story)]));
  old.replaceWith(list);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const story of list.children) {
    const was = before.get(story.dataset.article);
    const from = was === undefined ? { opacity: 0 } : { translate: `0 ${was - top(story)}px` };
    story.animate([{ ...from, offset: 0 }], { duration: 350, easing: "ease-out" });
  }
}

const MARKS = { l: "like", d: "dislike", s: "bookmark" };
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select, textarea")) return;
  const story = target.closest(".story, .article");
  if (key === "j" || key === "k") {
    const stories = [...document.querySelectorAll(".story")];
    stories[stories.indexOf(story) + (key === "j" ? 1 : -1)]?.querySelector(".headline a").focus();
  } else if (key in MARKS) {
    story?.querySelector(`[data-mark=${MARKS[key]}]`).click();
  } else if (key === "Escape") {
    target.closest(".menu")?.querySelector("summary").focus();
    document.querySelector(".menu[open]")?.removeAttribute("open");
  }
});
document.addEventListener("click", ({ target }) => {
  if (!target.closest(".menu")) document.querySelector(".menu[open]")?.removeAttribute("open");
});

// A picture that its publisher has taken down should leave no hole.
document.addEventListener("error", ({ target }) => target instanceof HTMLImageElement && target.remove(), true);
for (const picture of [...document.images]) if (picture.complete && !picture.naturalWidth && picture.loading !== "lazy") picture.remove();

// The server does not know the reader's time zone.
for (const time of document.querySelectorAll("time")) time.title = new Date(time.dateTime).toLocaleString();
document.querySelector("[data-today]").textContent = new Date().toLocaleDateString("en-GB", { dateStyle: "full" }).replace(",", "");
// On a phone the menus scroll sideways.
for (const current of document.querySelectorAll("header nav [aria-current]")) {
  current.parentElement.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2;
}
