// The injection form. Its preview follows every change, and only what was previewed can be started.
const form = document.getElementById("injection-form");
const preview = document.getElementById("preview");
const start = form.querySelector("button.primary");
const RESENT_BYTES = 20 * 2 ** 20; // larger uploads are sent only when the member asks
let timer;
let isStale = false; // the form has changed since it was last sent

function changed({ target }) {
  start.disabled = isStale = true;
  preview.classList.add("stale");
  clearTimeout(timer);
  timer = setTimeout(() => {
    const files = [...new FormData(form).values()].filter((value) => value instanceof File);
    const isSmall = files.reduce((bytes, file) => bytes + file.size, 0) < RESENT_BYTES;
    if (isSmall || preview.contains(target)) htmx.trigger(preview, "refresh");
    else htmx.swap(preview, "<p>These uploads are large, so the preview waits for Refresh.</p>", { swapStyle: "innerHTML" });
  }, target.type === "text" || target.type === "textarea" ? 700 : 100);
}

form.addEventListener("input", (event) => event.target.name && changed(event));
form.addEventListener("click", (event) => {
  if (event.target.matches("[data-add]")) {
    const row = document.getElementById(`family-${document.getElementById("family").value}`).content.cloneNode(true);
    const first = row.querySelector("input[type=text]");
    document.getElementById("waveforms").append(row);
    first.focus();
  } else if (event.target.matches("[data-remove]")) event.target.closest("fieldset").remove();
  else if (event.target.matches("[data-refresh]")) return htmx.trigger(preview, "refresh");
  else return;
  changed(event);
});

preview.addEventListener("htmx:beforeRequest", () => (isStale = false));
preview.addEventListener("htmx:beforeSwap", ({ detail }) => (detail.shouldSwap &&= !isStale));
preview.addEventListener("htmx:afterSettle", ({ target }) => {
  if (isStale || target !== preview) return;
  form.querySelector(".outcome").replaceChildren();
  preview.classList.remove("stale");
  start.disabled = !preview.querySelector("[data-ready]");
});
start.disabled = true;
