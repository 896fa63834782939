"""The detectors' spectrograms on linked axes: side by side, or stacked on a narrow screen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from searches.figures.common import MUTED, SUNKEN, Figure, axis, figure, packed, unavailable
from searches.models import Candidate
from vetting.spectrograms import Spectrogram
from workers.spectrograms.settings import ENERGY_CLIP

OCTAVES = [2**power for power in range(4, 12)]
GONE = "the strain is no longer where the search read it"


def candidate_figure(candidate: Candidate, views: Mapping[str, Spectrogram | None]) -> Figure:
    if not any(views.values()):
        return unavailable(f"No picture was kept for this candidate, and {GONE}.")
    origin = "its trigger" if candidate.kind == Candidate.Kind.SLID else f"GPS {candidate.time:.3f}"
    return spectrogram_figure(views, origin=origin, simulated=candidate.campaign.simulated)


def spectrogram_figure(
    views: Mapping[str, Spectrogram | None], *, origin: str, simulated: bool, injected: bool = False
) -> Figure:
    time_title = f"Time from {origin} (s)"
    traces, titles, axes, narrow_axes = [], [], {}, {}
    for index, (ifo, view) in enumerate(views.items()):
        panel = str(index + 1) if index else ""
        traces.append({"xaxis": f"x{panel}", "yaxis": f"y{panel}", **_heatmap(view)})
        note = f"Q = {view.q:.1f}" if view else "no picture: the strain has gone"
        titles.append(
            {
                "text": f"<b>{ifo}</b>  {note}",
                "font": {"color": f"var(--{ifo})" if view else MUTED, "size": 13},
                **{"xref": f"x{panel} domain", "yref": f"y{panel} domain", "x": 0, "y": 1},
                **{"xanchor": "left", "yanchor": "bottom", "showarrow": False},
            }
        )
        x = {"showgrid": False, "matches": "x" if index else None}
        y = {"showgrid": False, "matches": "y" if index else None, "type": "log", "tickvals": OCTAVES}
        axes[f"xaxis{panel}"] = axis(time_title, **x)
        axes[f"yaxis{panel}"] = axis("" if index else "Frequency (Hz)", showticklabels=not index, **y)
        narrow_axes[f"xaxis{panel}"] = axis(time_title if index == len(views) - 1 else "", **x)
        narrow_axes[f"yaxis{panel}"] = axis("Frequency (Hz)", **y)
    colours = {"colorscale": "Viridis", "cmin": 0, "cmax": ENERGY_CLIP}
    bar = {"thickness": 12, "outlinewidth": 0, "title": {"text": "Normalised energy", "side": "right"}}
    return figure(
        traces,
        simulated=simulated,
        injected=injected,
        grid={"rows": 1, "columns": len(views), "pattern": "independent", "xgap": 0.04},
        coloraxis=colours | {"colorbar": bar | {"x": 1}},
        annotations=titles,
        height=400,
        plot_bgcolor=SUNKEN,
        **axes,
    ) | {
        "narrow": {
            "grid": {"rows": len(views), "columns": 1, "pattern": "independent", "ygap": 0.22},
            "coloraxis": colours | {"colorbar": bar | {"x": 1, "xpad": 2, "thickness": 8}},
            "height": 60 + 230 * len(views),
            **narrow_axes,
        }
    }


def _heatmap(view: Spectrogram | None) -> dict[str, Any]:
    if not view:
        return {"type": "scatter", "x": [], "y": [], "showlegend": False}
    # Beyond the data's band or span there is no energy to show, which is not the same as little.
    has_data = np.outer(view.energy.any(axis=1), view.energy.any(axis=0))
    energy = np.where(has_data, view.energy, np.nan)
    return {
        "type": "heatmap",
        "hoverongaps": False,
        "name": view.ifo,
        **{"x": packed(view.times), "y": packed(view.frequencies), "z": packed(energy)},
        "coloraxis": "coloraxis",
        "hovertemplate": "%{x:.3f} s, %{y:.0f} Hz<br>energy %{z:.1f}<extra></extra>",
    }
