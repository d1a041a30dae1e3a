"use strict";
// Every page works without this script. It adds keys, a filter and folding.
const queryAll = (selector) => [...document.querySelectorAll(selector)];
const claims = queryAll("details.claim");
const filter = document.getElementById("filter");

function moveFocus(step) {
  const rows = queryAll("main summary, main a[data-row]").filter((row) => row.checkVisibility());
  const index = rows.indexOf(document.activeElement);
  rows[index < 0 ? 0 : index + step]?.focus();
}

function revealClaim(claim) {
  for (; claim; claim = claim.parentElement.closest("details")) {
    claim.hidden = false;
    claim.open = true;
  }
}

function setExpanded(details, open) {
  if (details.open !== open) details.open = open;
  else if (open) moveFocus(1);
  else details.parentElement.closest("details")?.firstElementChild.focus();
}

// Prefer the pager of the focused list.
function followPageLink(rel) {
  const link = `a[rel=${rel}]`;
  (document.activeElement.closest("section")?.querySelector(link) ?? document.querySelector(link))?.click();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const onRow = target.matches("summary, a[data-row]");
  if (target === filter) {
    if (key !== "Enter" && key !== "ArrowDown") return;
    moveFocus(1);
  } else if (key === "j" || (onRow && key === "ArrowDown")) moveFocus(1);
  else if (key === "k" || (onRow && key === "ArrowUp")) moveFocus(-1);
  else if (target.matches("summary") && (key === "ArrowLeft" || key === "ArrowRight")) setExpanded(target.parentElement, key === "ArrowRight");
  else if (key === "/" && filter) filter.focus();
  else if (key === "e") document.getElementById("explain")?.click();
  else if (key === "n") followPageLink("next");
  else if (key === "p") followPageLink("prev");
  else if (/^[1-9]$/.test(key)) queryAll(".top nav a")[key - 1]?.click();
  else return;
  event.preventDefault();
});

for (const tool of queryAll(".tools [hidden]")) tool.hidden = false;
for (const button of queryAll("[data-fold]")) {
  button.onclick = () => claims.forEach((claim) => (claim.open = button.dataset.fold === "open"));
}

const initiallyOpen = claims.map((claim) => claim.open);
filter?.addEventListener("input", () => {
  const word = filter.value.trim().toLowerCase();
  const matches = claims.filter((claim) => claim.querySelector(".name").textContent.toLowerCase().includes(word));
  claims.forEach((claim, i) => {
    claim.hidden = word !== "";
    claim.open = initiallyOpen[i];
  });
  for (const claim of word ? matches : []) {
    for (const shown of [claim, ...claim.querySelectorAll("details.claim")]) shown.hidden = false;
    revealClaim(claim.parentElement.closest("details"));
  }
  document.getElementById("unmatched").hidden = matches.length > 0;
});

for (const link of queryAll("a[data-claim]")) {
  const claim = claims.find((claim) => claim.id === link.dataset.claim);
  if (!claim) continue;
  link.onclick = (event) => {
    event.preventDefault();
    revealClaim(claim);
    claim.scrollIntoView();
    claim.firstElementChild.focus({ focusVisible: true });
  };
}

// Remove the evaluation's id from the URL, so that a reload starts a new evaluation.
const address = new URL(location);
if (address.searchParams.has("at") && document.querySelector(".verdict")) {
  address.searchParams.delete("at");
  history.replaceState(null, "", address);
}
