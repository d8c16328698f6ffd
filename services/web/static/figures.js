// The blend's slider, the profile's chart, and tables on a phone.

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

// The profile's bars are sliders, and their labels are shares of the whole.
const bars = [...document.querySelectorAll("[data-shares] [type=range]")];
function drawBars() {
  const total = bars.reduce((sum, bar) => sum + bar.valueAsNumber, 0) || 1;
  for (const bar of bars) {
    bar.style.setProperty("--filled", `${(100 * bar.value) / bar.max}%`);
    bar.nextElementSibling.value = bar.ariaValueText = `${Math.round((100 * bar.value) / total)}%`;
  }
}
for (const bar of bars) bar.addEventListener("input", drawBars);
drawBars();

// A phone shows these headings beside each cell. Without them, the table scrolls sideways.
for (const table of document.querySelectorAll(".table:not(.compact)")) {
  const headings = [...table.querySelectorAll("thead th")].map((th) => (th.querySelector(".unseen") ? "" : th.textContent));
  for (const cell of table.querySelectorAll("td")) cell.dataset.heading = cell.innerHTML.trim() && headings[cell.cellIndex];
  table.classList.add("wrapping");
}
