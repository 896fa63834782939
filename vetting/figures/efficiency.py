"""Efficiency against amplitude, and the limits on the event rate that follow from it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from searches.figures.common import ACCENT, MUTED, PALETTE, TEXT, Figure, axis, figure, plain, unavailable

if TYPE_CHECKING:
    from workers.injections.efficiency import Curve

AXIS_TITLES = {"hrss": "hrss (1/√Hz)", "snr": "Network SNR", "distance": "Distance (kpc)"}
CRITERION_STYLES = {
    "far": (ACCENT, "circle"),
    "compared": (PALETTE[1], "circle-open"),
    "gram": (PALETTE[6], "square"),
    "density": (PALETTE[4], "diamond"),
    "none_of_the_above": (PALETTE[2], "triangle-up"),
}
DASHES = ("solid", "dash", "dot", "dashdot")
Limits = Sequence[tuple[float, float]]  # hrss, and events a year


def log_axis(title: str, values: Sequence[float]) -> dict[str, Any]:
    """Ticks at 1, 2 and 5 in full: Plotly's own would shorten 2e-22 to a bare 2."""
    positive = [value for value in values if value > 0] or [1.0]
    low, high = np.log10([min(positive), max(positive)])
    steps = (1,) if high - low > 2.5 else (1, 2, 5) if high - low > 0.7 else (1, 1.5, 2, 3, 4, 5, 7)
    ticks = [(step, power) for power in range(int(low) - 2, int(high) + 2) for step in steps]
    return axis(
        title,
        type="log",
        range=[low - 0.04 * (high - low) - 0.06, high + 0.04 * (high - low) + 0.06],
        tickvals=[step * 10.0**power for step, power in ticks],
        ticktext=[_tick(step, power) for step, power in ticks],
        tickangle=0,
    )


def _tick(step: float, power: int) -> str:
    if -3 <= power < 5:
        return f"{step * 10.0**power:g}"
    return f"{f'{step}×' if step != 1 else ''}10<sup>{power}</sup>"  # noqa: RUF001


def _traces(name: str, curve: "Curve", colour: str, symbol: str, dash: str = "solid") -> list[dict[str, Any]]:
    points, label = curve.points, plain(name)
    amplitudes = [point.amplitude for point in points]
    common = {"name": label, "legendgroup": label}
    measured = {
        **{"x": amplitudes, "y": [point.efficiency for point in points], "mode": "markers"},
        "marker": {"color": colour, "symbol": symbol, "size": 6},
        "error_y": {
            "array": [point.high - point.efficiency for point in points],
            "arrayminus": [point.efficiency - point.low for point in points],
            **{"color": colour, "thickness": 1, "width": 0},
        },
        "text": [f"{point.found} of {point.total}" for point in points],
        "hovertemplate": f"{label}<br>%{{text}} at %{{x:.3g}}<extra></extra>",
    }
    if not curve.fit:
        return [measured | common]
    grid = np.geomspace(min(amplitudes), max(amplitudes), 60)
    fitted = {
        **{"x": grid.tolist(), "y": np.round(curve.fit(grid), 4).tolist(), "mode": "lines"},
        **{"line": {"color": colour, "width": 1.5, "dash": dash}, "showlegend": False, "hoverinfo": "skip"},
    }
    return [measured | common, fitted | common]


def _efficiency_figure(traces: list[dict[str, Any]], along: str, simulated: bool, **layout: Any) -> Figure:
    half = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5, "layer": "below"}
    return figure(
        traces,
        simulated=simulated,
        injected=True,
        showlegend=True,
        shapes=[half | {"line": {"color": MUTED, "width": 1, "dash": "dot"}}],
        xaxis=log_axis(AXIS_TITLES[along], [x for trace in traces for x in trace["x"]]),
        yaxis=axis("Found", tickformat=".0%", range=[-0.03, 1.12], dtick=0.25),
        **layout,
    )


def criteria_figure(
    curves: Mapping[str, tuple[str, "Curve"]], along: str, *, published: float | None, simulated: bool
) -> Figure:
    """One waveform: a name and a curve for each key of `CRITERION_STYLES`, and the paper's 50% point."""
    traces = [trace for key, named in curves.items() for trace in _traces(*named, *CRITERION_STYLES[key])]
    if published:
        star = {"symbol": "star", "size": 11, "color": TEXT}
        traces.append({"x": [published], "y": [0.5], "mode": "markers", "name": "Published", "marker": star})
    return _efficiency_figure(traces, along, simulated, legend={"font": {"size": 11}})


def waveforms_figure(curves: Mapping[str, "Curve"], along: str, *, simulated: bool) -> Figure:
    """Every waveform's curve by its label."""
    traces = []
    for index, (label, curve) in enumerate(curves.items()):
        turn, shade = divmod(index, len(PALETTE))
        symbol = ("circle", "diamond", "square", "cross")[turn % len(DASHES)]
        traces += _traces(label, curve, PALETTE[shade], symbol, DASHES[turn % len(DASHES)])
    legend = {"font": {"size": 11}, "yanchor": "top", "tracegroupgap": 0}
    beside = legend | {"orientation": "v", "x": 1.01, "y": 1}
    return _efficiency_figure(traces, along, simulated, legend=beside, height=420) | {
        "narrow": {"legend": legend | {"y": -0.25}, "height": 560}
    }


def limits_figure(limits: Mapping[str, tuple[str, Limits]], *, simulated: bool) -> Figure:
    """One waveform: a name and the limits for each key of `CRITERION_STYLES`."""
    traces: list[dict[str, Any]] = [
        {
            **{"x": [hrss for hrss, _ in points], "y": [rate for _, rate in points]},
            **{"name": plain(name), "mode": "lines" if len(points) > 20 else "lines+markers"},
            "line": {"color": CRITERION_STYLES[key][0], "width": 2},
            "hovertemplate": "under %{y:.3~g} a year at %{x:.3g}<extra></extra>",
        }
        for key, (name, points) in limits.items()
        if points
    ]
    if not traces:
        return unavailable("Too few were found to limit the rate.")
    return figure(
        traces,
        simulated=simulated,
        injected=True,
        showlegend=True,
        xaxis=log_axis(AXIS_TITLES["hrss"], [x for trace in traces for x in trace["x"]]),
        yaxis=log_axis("Events a year, 90% upper limit", [y for trace in traces for y in trace["y"]]),
    )
