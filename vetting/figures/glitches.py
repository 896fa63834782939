"""How often each detector glitched, by class and by time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from searches import wording
from searches.figures.common import MUTED, PALETTE, Figure, axis, class_label, figure, plain
from searches.results import GlitchCount

MOST_BINS = 150
NAMED_CLASSES = 7


def _commonest_first(counts: Sequence[GlitchCount]) -> list[str]:
    totals: Counter[str] = Counter()
    for count in counts:
        totals.update(count.counts)
    return sorted((name for name in totals if totals[name]), key=lambda name: (-totals[name], name))


def _pooled(counts: Sequence[GlitchCount]) -> GlitchCount:
    """One detector's units as one."""
    totals: Counter[str] = Counter()
    for count in counts:
        totals.update(count.counts)
    return GlitchCount(counts[0].start, counts[-1].end, counts[0].ifo, sum(c.seconds for c in counts), totals)


def _by_detector(counts: Sequence[GlitchCount]) -> dict[str, list[GlitchCount]]:
    grouped = defaultdict(list)
    for count in sorted(counts, key=lambda count: (count.ifo, count.start)):
        if count.seconds > 0:
            grouped[count.ifo].append(count)
    return grouped


def _slots(bars: int) -> dict[str, Any]:
    """An axis range in which one or two bars do not fill the figure."""
    return {"range": [-0.5, max(bars, 4) - 0.5]}


def class_figure(counts: Sequence[GlitchCount], *, simulated: bool = False) -> Figure:
    """Each detector's transients an hour, by class."""
    names = _commonest_first(counts)
    traces = [
        {
            "type": "bar",
            "name": f"{ifo}: {sum(whole.counts.values()):,} in {wording.span(whole.seconds)}",
            "x": [class_label(name) for name in names],
            "y": [whole.counts.get(name, 0) * wording.HOUR / whole.seconds for name in names],
            "customdata": [whole.counts.get(name, 0) for name in names],
            "marker": {"color": f"var(--{ifo})"},
            "hovertemplate": f"%{{customdata}} %{{x}} in {ifo}, %{{y:.3~r}} an hour<extra></extra>",
        }
        for ifo, units in _by_detector(counts).items()
        for whole in [_pooled(units)]
    ]
    return figure(
        traces,
        simulated=simulated,
        showlegend=True,
        xaxis={"type": "category", "dtick": 1, "tickangle": -45, "tickfont": {"size": 11}}
        | _slots(len(names)),
        yaxis=axis("Transients an hour"),
    )


def time_figure(counts: Sequence[GlitchCount], *, simulated: bool = False) -> Figure:
    """One panel a detector. Stretches stand side by side: a campaign may span years and hold minutes."""
    starts = sorted({count.start for count in counts})
    size = -(-len(starts) // MOST_BINS)
    bin_of = {start: index // size for index, start in enumerate(starts)}
    named = _commonest_first(counts)[:NAMED_CLASSES]
    detectors = _by_detector(counts)
    traces: list[dict[str, Any]] = []
    axes: dict[str, Any] = {}
    for row, (ifo, units) in enumerate(detectors.items()):
        panel = str(row + 1) if row else ""
        binned = defaultdict(list)
        for unit in units:
            binned[bin_of[unit.start]].append(unit)
        bins = {index: _pooled(alike) for index, alike in binned.items()}
        stretches = [
            plain(f"GPS {b.start}, {wording.utc(b.start)}, {wording.span(b.seconds)}") for b in bins.values()
        ]
        for name, colour in (*zip(named, PALETTE, strict=False), (None, MUTED)):
            found = [
                b.counts.get(name, 0)
                if name
                else sum(n for other, n in b.counts.items() if other not in named)
                for b in bins.values()
            ]
            label = class_label(name or "Other classes")
            traces.append(
                {
                    **{"type": "bar", "x": list(bins), "yaxis": f"y{panel}", "marker": {"color": colour}},
                    "y": [n * wording.HOUR / b.seconds for n, b in zip(found, bins.values(), strict=True)],
                    **{"name": label, "legendgroup": label, "showlegend": not row, "hovertext": stretches},
                    "hovertemplate": f"{label}: %{{y:.3~r}} an hour<br>%{{hovertext}}<extra></extra>",
                }
            )
        axes[f"yaxis{panel}"] = {"title": {"text": f"<b>{ifo}</b>", "font": {"color": f"var(--{ifo})"}}}
    ticks = list(range(0, len(starts), size))[:: -(-len(starts) // size // 3) or 1]
    return figure(
        traces,
        simulated=simulated,
        height=150 + 100 * max(2, len(detectors)),
        barmode="stack",
        bargap=0.08,
        grid={"rows": len(detectors), "columns": 1, "pattern": "coupled", "ygap": 0.12},
        legend={"traceorder": "normal", "font": {"size": 11}},
        xaxis=axis(
            "Start of stretch (UTC, GPS)",
            tickvals=[index // size for index in ticks],
            ticktext=[f"{wording.utc(starts[index])[:16]}<br>{starts[index]}" for index in ticks],
            tickfont={"size": 10},
            **_slots(max(bin_of.values()) + 1),
        ),
        **axes,
    ) | {"narrow": {"height": 260 + 100 * len(detectors)}}
