"use strict";

const filters = document.querySelector(".filters");
const search = document.getElementById("search");
const menus = [...filters.querySelectorAll("select")];
const folds = [...document.querySelectorAll(".fold")];
const cases = [...document.querySelectorAll(".case")].map((element) => ({
  element,
  flags: element.dataset.flags.split(" "),
  text: [...element.querySelectorAll(".findable")].map((part) => part.textContent).join(" ").toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const wanted = menus.map((menu) => menu.value).filter(Boolean);
  let shown = 0;
  for (const { element, flags, text } of cases) {
    element.hidden = !(words.every((word) => text.includes(word)) && wanted.every((flag) => flags.includes(flag)));
    if (!element.hidden) shown += 1;
  }
  const isFiltered = words.some(Boolean) || wanted.length > 0;
  for (const fold of folds) {
    // While a filter is set, a fold shows its matches and not its own count.
    if (fold.classList.contains("filtered") !== isFiltered) fold.open = isFiltered;
    fold.classList.toggle("filtered", isFiltered);
  }
  document.getElementById("matches").value = `${shown} of ${cases.length}`;
  document.getElementById("no-match").hidden = shown > 0;
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.matches(".case")) return;
  if (target.hidden) {
    for (const control of [search, ...menus]) control.value = "";
    filter();
  }
  target.open = true;
  target.closest(".fold")?.setAttribute("open", "");
  target.scrollIntoView();
  target.querySelector("summary").focus({ preventScroll: true });
}

filters.hidden = false;
filters.addEventListener("input", filter);
addEventListener("hashchange", () => reveal(location.hash));
// A second click on the same link changes no hash.
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
filter();
reveal(location.hash);
