"""Injections one by one: found and missed, on the map, and recovered against injected. A click opens one."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from searches import wording
from searches.figures.common import ACCENT, MUTED, Figure, axis, class_label, figure, plain, unavailable
from searches.figures.training import map_density
from searches.models import Injection
from vetting.figures.efficiency import AXIS_TITLES, log_axis
from workers.networks.bundle import MapPicture

Place = Callable[[Injection], list[tuple[float | None, float | None]]]

MARKERS = {
    "Found": {"color": ACCENT, "symbol": "circle", "size": 6, "opacity": 0.8},
    "Pair of higher FAR": {"color": "var(--warn)", "symbol": "circle-open", "size": 6},
    "No pair": {"color": "var(--bad)", "symbol": "x", "size": 6, "opacity": 0.8},
}


@dataclass(frozen=True)
class Shown:
    """Some injections of one waveform, judged at a false-alarm rate in Hz."""

    injections: Sequence[Injection]
    far: float
    url: Callable[[int], str]  # of the injection with this number
    simulated: bool

    def outcome(self, injection: Injection) -> str:
        found, weak, unpaired = MARKERS
        return unpaired if injection.far is None else found if injection.far <= self.far else weak

    def traces(self, place: Place) -> list[dict[str, Any]]:
        """Found ones first, so that a missed one among them lies on top."""
        points: dict[str, list[tuple[Any, ...]]] = {name: [] for name in MARKERS}
        for each in self.injections:
            text = f"Injection {each.number}, SNR {each.snr:.1f}<br>GPS {each.time:.1f}"
            if each.far is not None:
                text += f"<br>IFAR {plain(wording.ifar_text(each.far, each.far_is_upper_limit))}"
            points[self.outcome(each)] += [
                (x, y, text, self.url(each.number)) for x, y in place(each) if None not in (x, y)
            ]
        return [
            dict(zip(("x", "y", "text", "customdata"), zip(*own, strict=True), strict=True))
            | {"name": name, "mode": "markers", "marker": MARKERS[name], "hoverinfo": "text"}
            for name, own in points.items()
            if own
        ]

    def figure(self, traces: list[dict[str, Any]], **layout: Any) -> Figure:
        drawn = figure(traces, simulated=self.simulated, injected=True, showlegend=True, **layout)
        # At the top, the mark would hide the loudest injections.
        drawn["layout"]["annotations"][-1] |= {"y": 0, "yanchor": "bottom", "bgcolor": None}
        return drawn


def _values(traces: Sequence[dict[str, Any]], name: str) -> list[float]:
    return [value for trace in traces for value in trace[name]]


def in_time(shown: Shown, along: str, scans: Iterable[tuple[Any, ...]]) -> Figure:
    """The search's `scans` (id, start, end) stand side by side: a search may span years and hold minutes."""
    origins, passed = {}, 0
    for pk, start, end in scans:
        origins[pk], passed = start - passed, passed + end - start
    traces = shown.traces(lambda each: [(round(each.time - origins[each.scan_id], 1), getattr(each, along))])
    return shown.figure(
        traces,
        xaxis=axis("Time into the searched stretches (s)", exponentformat="none"),
        yaxis=log_axis(AXIS_TITLES[along], _values(traces, "y")),
    )


def in_detectors(shown: Shown) -> Figure:
    """A pair needs two detectors, so the second loudest explains most misses."""
    traces = shown.traces(lambda each: [(each.snr, sorted([0, 0, *each.snrs.values()])[-2])])
    return shown.figure(
        traces,
        xaxis=log_axis("Injected network SNR", _values(traces, "x")),
        yaxis=log_axis("In the second loudest detector", _values(traces, "y")),
    )


def on_map(shown: Shown, picture: MapPicture) -> Figure:
    traces = shown.traces(
        lambda each: [(round(v.map_x, 2), round(v.map_y, 2)) for v in each.observations.all()]
    )
    centres = {
        name: np.median(points, axis=0).tolist() for name, points in picture.points.items() if len(points)
    }
    names = {
        **{"x": [x for x, _ in centres.values()], "y": [y for _, y in centres.values()]},
        **{"text": list(map(class_label, centres)), "mode": "text", "textposition": "top center"},
        **{"name": "Training classes", "textfont": {"size": 10, "color": MUTED}, "hoverinfo": "skip"},
    }
    return shown.figure(
        [map_density(picture) | {"hoverinfo": "skip", "hovertemplate": None}, names, *traces],
        height=520,
        xaxis=axis("Map x", showgrid=False),
        yaxis=axis("Map y", showgrid=False),
    )


def _arrivals(each: Injection) -> list[float]:
    """In the pair's detectors."""
    return [each.arrivals[ifo] for ifo in (each.pair or {})["ifos"].split(",")]


def _timing(each: Injection) -> tuple[float, float]:
    return each.snr, 1000 * ((each.recovered_time or 0) - _arrivals(each)[0])


def _delays(each: Injection) -> tuple[float, float | None]:
    (first, second), delay = _arrivals(each), (each.pair or {})["delay"]
    return 1000 * (second - first), delay and 1000 * delay


def _hrss(each: Injection) -> tuple[float, float | None]:
    return each.hrss, math.hypot(*(view.hrss or 0 for view in each.observations.all())) or None


@dataclass(frozen=True)
class Parameter:
    """Axis titles, each with whether it is logarithmic, and an injection's place on them."""

    title: str
    x: tuple[str, bool]
    y: tuple[str, bool]
    place: Callable[[Injection], tuple[float | None, float | None]]
    has_diagonal: bool = True


PARAMETERS = {
    "snr": Parameter(
        "SNR",
        ("Injected network SNR", True),
        ("Recovered SNR", True),
        lambda each: (each.snr, each.recovered_snr),
    ),
    "hrss": Parameter(
        "hrss", ("Injected hrss, at the Earth", True), ("Recorded hrss, detectors in quadrature", True), _hrss
    ),
    "delay": Parameter("Delay", ("Injected delay (ms)", False), ("Recovered delay (ms)", False), _delays),
    "time": Parameter(
        "Time", ("Injected network SNR", True), ("Recovered time less the peak's (ms)", False), _timing, False
    ),
    "frequency": Parameter(
        "Frequency",
        ("Injected network SNR", True),
        ("Recovered frequency (Hz)", False),
        lambda each: (each.snr, each.recovered_frequency),
        False,
    ),
}


def recovered(shown: Shown, name: str) -> Figure:
    parameter = PARAMETERS[name]
    traces = shown.traces(lambda each: [parameter.place(each)] if each.pair else [])
    if not traces:
        return unavailable("No injection of this waveform gave a pair.")
    axes = {
        f"{key}axis": log_axis(title, _values(traces, key)) if is_log else axis(title)
        for key, (title, is_log) in (("x", parameter.x), ("y", parameter.y))
    }
    guide = {"mode": "lines", "line": {"color": MUTED, "dash": "dash", "width": 1}, "hoverinfo": "skip"}
    ends = [min(_values(traces, "x")), max(_values(traces, "x"))]
    if parameter.has_diagonal:
        traces.insert(0, guide | {"x": ends, "y": ends, "name": "Equal"})
    elif name == "frequency":
        for index, frequency in enumerate(_injected_frequencies(shown.injections)):
            traces.insert(
                0, guide | {"x": ends, "y": [frequency] * 2, "name": "Injected", "showlegend": not index}
            )
    return shown.figure(traces, **axes)


def _injected_frequencies(injections: Sequence[Injection]) -> list[float]:
    """The frequency or the band's edges (Hz), for the families that keep to one."""
    waveform, *others = (each.drawn["waveform"] for each in injections)
    if any(other != waveform for other in others):
        return []
    if waveform["family"] == "white_noise":
        return [waveform["f_low"], waveform["f_low"] + waveform["bandwidth"]]
    return [waveform["frequency"]] if waveform["family"] in ("sine_gaussian", "ring_down") else []
