"""The check plots of a search: its pairs against what its time slides lead one to expect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from searches import wording
from searches.figures.common import ACCENT, BAND, MUTED, PALETTE, Figure, axis, figure, plain
from searches.results import Background

# The chance of lying beyond one, two and three standard deviations, on one side.
TAILS = (0.158655, 0.0227501, 0.00134990)
FEWEST = 0.3  # the foot of the count axis
TIME_TICKS = {
    **{"1 s": 1, "10 s": 10, "1 min": wording.MINUTE, "10 min": 10 * wording.MINUTE, "1 h": wording.HOUR},
    **{"6 h": 6 * wording.HOUR, "1 d": wording.DAY, "1 week": 7 * wording.DAY, "30 d": 30 * wording.DAY},
    **{f"{10**power:,} yr": 10**power * wording.YEAR for power in range(7)},
}


@dataclass(frozen=True)
class Pair:
    """A zero-lag candidate with a false-alarm rate."""

    url: str
    label: str
    group: str
    rank: float
    far: float  # Hz
    is_limit: bool


def band_edges(most: int, tail: float) -> tuple[NDArray, NDArray, NDArray]:
    """Counts n up to `most`, and the expected counts at which N >= n has the chance `tail` and 1 - `tail`."""
    from scipy.special import gammaincinv

    counts = np.unique(np.r_[np.arange(1, min(most, 30) + 1), np.geomspace(1, most, 120).round()])
    return counts, gammaincinv(counts, tail), gammaincinv(counts, 1 - tail)


def _band(live_time: float, most: int, tail: float) -> dict[str, Any]:
    counts, early, late = band_edges(most, tail)
    steps = np.column_stack([np.r_[FEWEST, counts[:-1]], counts]).ravel()
    return {
        "x": (live_time / np.r_[early.repeat(2), late.repeat(2)[::-1]]).tolist(),
        "y": np.r_[steps, steps[::-1]].tolist(),
        **{"mode": "none", "fill": "toself", "fillcolor": BAND, "hoverinfo": "skip"},
        **{"name": "Poisson 1, 2, 3σ", "legendgroup": "bands", "showlegend": tail == TAILS[0]},  # noqa: RUF001
    }


def _foreground(pairs: Sequence[Pair], x: Sequence[float], name: str, colour: str) -> dict[str, Any]:
    """Pairs, best first, as steps of a cumulative count. A click opens one."""
    return {
        "x": list(x),
        "y": list(range(1, len(pairs) + 1)),
        "text": [
            f"{plain(pair.label)}<br>IFAR {plain(wording.ifar_text(pair.far, pair.is_limit))}"
            for pair in pairs
        ],
        "customdata": [pair.url for pair in pairs],
        **{"name": name, "mode": "lines+markers", "hovertemplate": "%{text}<extra></extra>"},
        "line": {"shape": "hv", "color": colour, "width": 1.5},
        "marker": {"color": colour, "size": 6, "line": {"width": 0}},
    }


def ifar_figure(
    pairs: Sequence[Pair], *, live_time: float, slid_time: float, simulated: bool = False
) -> Figure:
    """Pairs at or above each IFAR, against the `live_time` / IFAR that noise gives. Times are in seconds."""
    pairs = sorted(pairs, key=lambda pair: (pair.far, -pair.rank))
    ifars = [1 / pair.far for pair in pairs]
    most = max(30, 2 * len(pairs))
    shortest = min([live_time / most, *ifars]) / 1.5
    longest = max([slid_time, 10 * live_time, *ifars]) * 2
    expected = {
        "x": [shortest, longest],
        "y": [live_time / shortest, live_time / longest],
        **{"name": "Expected from noise", "mode": "lines", "hoverinfo": "skip"},
        "line": {"color": MUTED, "dash": "dash", "width": 1.5},
    }
    traces = [*(_band(live_time, 2 * most, tail) for tail in TAILS), expected]
    if pairs:
        found = _foreground(pairs, ifars, "Zero lag", ACCENT)
        found["marker"] |= {
            "symbol": ["triangle-right" if pair.is_limit else "circle" for pair in pairs],
            "size": [11 if pair.is_limit else 6 for pair in pairs],
        }
        traces.append(found)
    return figure(
        traces,
        simulated=simulated,
        xaxis=axis(
            "Inverse false-alarm rate",
            type="log",
            range=np.log10([shortest, longest]).tolist(),
            tickvals=list(TIME_TICKS.values()),
            ticktext=list(TIME_TICKS),
        ),
        yaxis=axis(
            "Pairs at or above this IFAR", type="log", dtick=1, range=np.log10([FEWEST, most]).tolist()
        ),
    )


def rank_figure(
    backgrounds: Sequence[Background], pairs: Sequence[Pair], *, simulated: bool = False
) -> Figure:
    """Pairs at or above each rank: zero lag, and the slides scaled to the same live time."""
    traces = []
    for index, background in enumerate(backgrounds):
        several = len(backgrounds) > 1
        colour = PALETTE[index % len(PALETTE)] if several else ACCENT
        curves = [("Background", background.ranks, background.fars, "solid")]
        if (
            background.exclusive_ranks
            and background.exclusive_fars
            and background.exclusive_fars != background.fars
        ):
            curves.append(
                ("Without confident signals", background.exclusive_ranks, background.exclusive_fars, "dot")
            )
        own: list[dict[str, Any]] = [
            {
                "x": ranks,
                "y": [far * background.live_time for far in fars],
                **{"name": name, "mode": "lines"},
                "line": {"color": colour if several else MUTED, "dash": dash, "width": 1.5},
                "hovertemplate": "%{y:.2g} expected at or above rank %{x:.1f}<extra></extra>",
            }
            for name, ranks, fars, dash in curves
        ]
        found = sorted(
            (pair for pair in pairs if pair.group == background.group), key=lambda pair: -pair.rank
        )
        if found:
            own.append(_foreground(found, [pair.rank for pair in found], "Zero lag", colour))
        if several:  # one legend entry switches a whole group
            name = plain(background.group)
            own = [each | {"name": name, "legendgroup": name, "showlegend": each is own[0]} for each in own]
        traces += own
    ranks = [rank for trace in traces for rank in trace["x"]]
    is_wide = bool(ranks) and min(ranks) > 0 and max(ranks) > 10 * min(ranks)
    return figure(
        traces,
        simulated=simulated,
        showlegend=True,
        xaxis=axis("Rank", type="log" if is_wide else "linear"),
        yaxis=axis("Pairs at or above this rank", type="log", dtick=1),
    )
