// Draws every .plot: a Plotly figure from the JSON inside it, or from the address in data-src.
// Figures name their colours as "var(--name)", so that they follow the page's theme.
const figures = new WeakMap();
const plotlyLoaded = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
const narrow = matchMedia("(max-width: 46rem)");

function colour(variable) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = variable;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function themed(figure) {
  const axis = {
    gridcolor: "var(--sunken)", linecolor: "var(--line)", tickcolor: "var(--line)", showline: true,
    zeroline: false, ticks: "outside", automargin: true, exponentformat: "power", title: { standoff: 8 },
  };
  const layout = {
    paper_bgcolor: "var(--card)", plot_bgcolor: "var(--card)", xaxis: axis, yaxis: axis,
    font: { color: "var(--text)", family: getComputedStyle(document.body).fontFamily, size: 12 },
    margin: { l: 8, r: 8, t: 28, b: 8 },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom" },
    modebar: { bgcolor: "var(--card)", color: "var(--muted)", activecolor: "var(--accent)" },
  };
  // A figure may bring another arrangement for narrow screens.
  const own = { ...figure.layout, ...(narrow.matches ? figure.narrow : {}) };
  const whole = JSON.stringify({ data: figure.data, layout: { template: { layout }, ...own } });
  const colours = {};
  return JSON.parse(whole.replace(/"(var\(--\w+\))"/g, (_, name) => `"${(colours[name] ??= colour(name))}"`));
}

async function draw(plot) {
  const { data, layout } = themed(figures.get(plot));
  plot.style.height = layout.height ? `${layout.height}px` : "";
  await Plotly.react(plot, data, layout, {
    responsive: true,
    displaylogo: false,
    // Named one by one: Plotly's own set has a button that uploads the figure to its cloud.
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  });
  // A point whose customdata is an address on this site opens it.
  plot.removeAllListeners("plotly_click");
  plot.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (typeof customdata === "string" && customdata.startsWith("/")) location.assign(customdata);
  });
}

async function load(plot) {
  const { src } = plot.dataset;
  if (!("live" in plot.dataset)) plot.ariaBusy = "true";
  try {
    const figure = src
      ? await (await fetch(src)).json()
      : JSON.parse(plot.querySelector("script").textContent);
    await plotlyLoaded;
    if (src !== plot.dataset.src) return; // a later choice overtook this one
    if (figure.unavailable) return say(plot, figure.unavailable);
    if (plot.classList.contains("unavailable")) plot.replaceChildren();
    plot.classList.remove("unavailable");
    figures.set(plot, figure);
    await draw(plot);
  } catch (error) {
    await plotlyLoaded;
    say(plot, `This figure could not be loaded (${error.message}).`);
  }
  plot.ariaBusy = "false";
}

function say(plot, text) {
  Plotly.purge(plot);
  figures.delete(plot);
  plot.classList.add("unavailable");
  Object.assign(plot, { textContent: text, ariaBusy: "false" });
}

const plotsIn = (element) => [...element.querySelectorAll(".plot")];
const redraw = () => plotsIn(document).filter((plot) => figures.has(plot)).forEach(draw);

plotsIn(document).forEach(load);
document.addEventListener("themechange", redraw);
narrow.addEventListener("change", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

// Whenever htmx has changed the page, new plots are drawn and those marked data-live are fetched again.
document.addEventListener("htmx:afterSettle", ({ target }) => {
  new Set([...plotsIn(target), ...document.querySelectorAll(".plot[data-live]")]).forEach(load);
});
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => figures.has(target) && Plotly.purge(target));

// A button with data-src gives the plot that it controls another figure.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-src]");
  if (!button) return;
  for (const other of button.parentElement.children) other.ariaPressed = String(other === button);
  const plot = document.getElementById(button.getAttribute("aria-controls"));
  plot.dataset.src = button.dataset.src;
  load(plot);
});
