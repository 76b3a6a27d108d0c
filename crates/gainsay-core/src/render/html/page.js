// Filters, keys and links. The page is whole without them.

const cards = [...document.querySelectorAll("details")].filter((it) => it.dataset.severity);
const form = document.querySelector("form");

/** The values that the cards have for a facet, each with its count.
 * @param {string} facet */
function tally(facet) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const card of cards) {
    const value = card.dataset[facet];
    if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts].sort(([one], [other]) => one.localeCompare(other));
}

/** @param {HTMLFieldSetElement} group */
function addChoices(group) {
  for (const [value, count] of tally(group.name)) {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", value });
    box.name = group.name;
    const number = Object.assign(document.createElement("span"), { textContent: count });
    number.className = "count";
    group.appendChild(document.createElement("label")).append(box, `${value} `, number);
  }
}

/** @param {HTMLFormElement} form */
function sift(form) {
  const choices = new FormData(form);
  const facets = ["severity", "standing", "file"]
    .map((facet) => ({ facet, chosen: choices.getAll(facet).filter(Boolean) }))
    .filter(({ chosen }) => chosen.length);
  const words = String(choices.get("words")).trim().toLowerCase();
  for (const card of cards) {
    const fits = facets.every(({ facet, chosen }) => chosen.includes(card.dataset[facet] ?? ""));
    card.hidden = !fits || (words !== "" && !card.textContent?.toLowerCase().includes(words));
  }

  const isSifted = facets.length > 0 || words !== "";
  for (const section of new Set(cards.map((card) => card.closest("section")))) {
    if (!section) continue;
    const left = section.querySelectorAll(".card:not([hidden])").length;
    section.hidden = left === 0;
    section.querySelector(".count")?.replaceChildren(String(left));
    section.querySelector(":scope > .fold")?.toggleAttribute("open", isSifted);
  }
  const shown = cards.filter((card) => !card.hidden).length;
  form.querySelector("output")?.replaceChildren(isSifted ? `${shown} of ${cards.length}` : "");
}

/** Moves the focus to the next card that can be seen, or to the one before.
 * @param {number} direction */
function step(direction) {
  const all = [...document.querySelectorAll("summary")];
  const heads = all.filter((it) => it.matches(".card > *") && it.checkVisibility());
  const at = heads.findIndex((it) => it.parentElement?.contains(document.activeElement));
  heads[Math.max(at + direction, 0)]?.focus();
}

/** Unfolds the card that the address names. */
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let it = target; it; it = it.parentElement) {
    if (it instanceof HTMLDetailsElement) it.open = true;
  }
  target?.scrollIntoView();
}

if (form && cards.length > 1) {
  form.querySelectorAll("fieldset").forEach(addChoices);
  for (const [file, count] of tally("file")) form.file.add(new Option(`${file} (${count})`, file));
  form.addEventListener("input", () => sift(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.unfold.addEventListener("click", () => {
    const opens = form.unfold.textContent === "Unfold all";
    for (const card of cards) card.open = opens;
    form.unfold.textContent = opens ? "Fold all" : "Unfold all";
  });
  form.hidden = false;
}

document.addEventListener("keydown", (event) => {
  const isTyping = document.activeElement?.matches("select, [type=search]");
  if (event.key === "Escape" && form) {
    form.reset();
    sift(form);
  } else if (isTyping || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  } else if (event.key === "j" || event.key === "k") {
    step(event.key === "j" ? 1 : -1);
  } else if (event.key === "/" && form?.hidden === false) {
    event.preventDefault();
    form.words.focus();
  }
});
window.addEventListener("hashchange", reveal);
reveal();
