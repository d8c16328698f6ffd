// Reports which stories were seen, and how long an article was read for.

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
