// Keys, menus, and what only the browser can know about a page.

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
