"use strict";
// The page is whole without this. It adds sorting, the other contexts, picking a step and zoom.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const levels = all("#legend [data-level]");
const collator = new Intl.Collator("en", { numeric: true });

function sort(header, order) {
  const table = header.closest("table");
  const sign = order === "ascending" ? 1 : -1;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return [cell.dataset.key ?? cell.textContent, row];
  });
  const number = (text) => parseFloat(text) || 0; // a dash stands for no value
  const compare = header.matches(".text") ? collator.compare : (a, b) => number(a) - number(b);
  keyed.sort(([a], [b]) => sign * compare(a, b));
  const shown = table.parentNode.nextElementSibling?.dataset.rows ?? Infinity;
  table.tBodies[0].replaceChildren();
  keyed.forEach(([, row], index) => {
    row.hidden = index >= shown;
    table.tBodies[0].append(row);
  });
  all("th", table).forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", order);
}

function showContext(index) {
  all("#studies span").forEach((study, n) => (study.hidden = n !== index));
  for (const element of all("[data-ranks]")) {
    const rank = element.dataset.ranks[index];
    if (element.dataset.level === levels[rank].dataset.level) continue;
    element.dataset.level = levels[rank].dataset.level;
    const cell = element.querySelector(".level");
    if (cell) [cell.textContent, cell.dataset.key] = [levels[rank].textContent, rank];
  }
  for (const cell of all("[data-counts]")) cell.textContent = cell.dataset.counts.split(" ")[index];
  for (const header of all("th[aria-sort]")) {
    const cell = header.closest("table").tBodies[0].rows[0].cells[header.cellIndex];
    if (cell.matches(".level, [data-counts]")) sort(header, header.getAttribute("aria-sort"));
  }
}

function showPart(section, index) {
  all(".part", section).forEach((part, n) => (part.hidden = n !== index));
  all(".strip .bar", section).forEach((bar, n) => bar.classList.toggle("picked", n === index));
  all("select", section).forEach((choice) => (choice.selectedIndex = index));
  zoom(section);
}

// Closes in on the picked step, or else on the worst, which is drawn last.
function zoom(section) {
  const plan = section.querySelector(".part:not([hidden]) .plan");
  const [svg, scale] = plan.children;
  svg.dataset.whole ??= svg.getAttribute("viewBox");
  const [left, top, width, height] = svg.dataset.whole.split(" ").map(Number);
  const share = 2 ** -section.querySelector("input").value;
  const foot = plan.querySelector(".picked") ?? all("use", plan).at(-1);
  const { a, b, e, f } = foot?.transform.baseVal.getItem(0).matrix ?? {};
  const [x, y] = foot ? [e + 0.8 * a, f + 0.8 * b] : [left + width / 2, top + height / 2];
  const from = (at, low, size) =>
    Math.min(Math.max(at - (size * share) / 2, low), low + size * (1 - share));
  const box = [from(x, left, width), from(y, top, height), width * share, height * share];
  svg.setAttribute("viewBox", box.join(" "));
  const power = 10 ** Math.floor(Math.log10(box[2] / 5));
  const length = power * ([5, 2].find((n) => n * power <= box[2] / 5) ?? 1);
  scale.textContent = length >= 1000 ? `${length / 1000} m` : `${length} mm`;
  scale.style.width = `${(100 * length) / box[2]}%`;
}

function pick(section, step) {
  all("[data-step].picked", section).forEach((element) => element.classList.remove("picked"));
  all(`[data-step="${step}"]`, section).forEach((element) => element.classList.add("picked"));
  for (const foot of all("use.picked", section)) foot.parentNode.querySelector(".trail").before(foot);
  section.querySelector("output").textContent = section.querySelector(".lane .picked").title;
  const holding = all(".part", section).map((part) => part.querySelector(".picked") && part);
  const part = holding.find((part) => part && !part.hidden) ?? holding.find(Boolean);
  showPart(section, holding.indexOf(part));
  part.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const [section, header, step] = ["section", "th", "[data-step]"].map((s) => target.closest(s));
  if (header) {
    const reversed = { ascending: "descending", descending: "ascending" };
    sort(header, reversed[header.getAttribute("aria-sort")] ?? header.dataset.first);
  } else if (step) {
    pick(section, step.dataset.step);
  } else if (target.matches(".strip .bar")) {
    showPart(section, [...target.parentNode.children].indexOf(target));
  } else if (target.matches(".unfold button")) {
    const folded = all("tr[hidden]", section);
    folded.forEach((row) => (row.hidden = false));
    folded[0].querySelector("button").focus();
    target.parentNode.remove();
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "context") showContext(target.selectedIndex);
  else if (target.matches("select")) showPart(target.closest("section"), target.selectedIndex);
  else zoom(target.closest("section"));
});
