// Loaded before the page is drawn, so that a chosen theme never flashes.
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = next;
  if (next === system) localStorage.removeItem("theme");
  else localStorage.theme = next;
  document.dispatchEvent(new Event("themechange"));
}

// One floating box serves every term: a box inside a scrolling table would be clipped.
function explain(event) {
  const box = document.getElementById("explanation");
  const term = event.key === "Escape" ? null : event.target.closest?.("[data-explain]");
  if (!box) return;
  box.hidden = !term;
  if (!term) return;
  box.textContent = term.dataset.explain;
  const { left, top, bottom } = term.getBoundingClientRect();
  const fitsBelow = bottom + box.offsetHeight + 12 < innerHeight;
  box.style.left = `${Math.max(8, Math.min(left, root.clientWidth - box.offsetWidth - 8))}px`;
  box.style.top = `${fitsBelow ? bottom + 6 : top - box.offsetHeight - 6}px`;
}

// A fieldset with data-when="name=value" belongs to that choice. Disabled fields are not sent.
function showChosenFields() {
  for (const fieldset of document.querySelectorAll("fieldset[data-when]")) {
    const [name, value] = fieldset.dataset.when.split("=");
    fieldset.hidden = fieldset.disabled = !value.split(",").includes(fieldset.form.elements[name].value);
  }
}

for (const name of ["pointerover", "focusin", "keyup"]) document.addEventListener(name, explain);
addEventListener("scroll", explain, true);
document.addEventListener("change", showChosenFields);
document.addEventListener("DOMContentLoaded", showChosenFields);

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-switch-theme]")) switchTheme();
});

// A button with data-key answers to that key, unless the reader is typing.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea")) return;
  document.querySelector(`[data-key="${CSS.escape(event.key)}"]`)?.click();
});

// A form marked data-eager is sent as soon as a choice in it changes.
document.addEventListener("change", ({ target }) => target.form?.matches("[data-eager]") && target.form.requestSubmit());

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector?.(".sending progress");
  if (bar && detail.loaded < detail.total) bar.value = detail.loaded / detail.total;
  else bar?.removeAttribute("value");
});

// A redirect in answer to htmx means that the session has ended.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).searchParams.has("next")) {
    detail.shouldSwap = false;
    location.reload();
  }
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.matches(".outcome")) target.scrollIntoView({ block: "nearest" });
});

function reportFailure({ target, detail: { xhr } }) {
  const outcome = (target.closest("form") ?? target).querySelector(".outcome");
  if (!outcome) return;
  const refusal = new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector("main p");
  const textContent = refusal?.textContent ?? `The server did not take this (${xhr.statusText || "no answer"}).`;
  outcome.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", role: "alert", textContent }));
}
for (const name of ["htmx:responseError", "htmx:sendError"]) document.addEventListener(name, reportFailure);

// Filters live in the address: leave the empty ones out of it.
document.addEventListener("formdata", ({ target: form, formData }) => {
  if (form.method !== "get") return;
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);
