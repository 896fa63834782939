"""Figures of a model: how it trained, what it confuses, and its map."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from plotly.colors import hex_to_rgb, sequential

from searches.figures.common import (
    ACCENT,
    PALETTE,
    SYMBOLS,
    Figure,
    axis,
    class_label,
    figure,
    packed,
    unavailable,
)
from workers.networks.bundle import MapPicture
from workers.networks.manifest import Evaluation
from workers.networks.settings import Epoch
from workers.spectrograms.settings import ENERGY_CLIP

POINTS_PER_CLASS = 150


def training_curves(history: Sequence[Epoch]) -> Figure:
    """Loss and accuracy by epoch, side by side."""
    if not history:
        return unavailable("The curves appear after the first epoch.")
    epochs = [point.epoch for point in history]
    traces = [
        {
            "x": epochs,
            "y": [getattr(point, prefix + measure) for point in history],
            **{"xaxis": f"x{panel}", "yaxis": f"y{panel}", "mode": "lines+markers"},
            **{"name": name, "legendgroup": name, "showlegend": not panel, "line": {"color": colour}},
        }
        for measure, panel in (("loss", ""), ("accuracy", "2"))
        for prefix, name, colour in (("", "Training", PALETTE[1]), ("validation_", "Validation", ACCENT))
    ]
    whole_epochs = {"dtick": max(1, len(epochs) // 5), "tick0": 0}
    return figure(
        traces,
        grid={"rows": 1, "columns": 2, "pattern": "independent", "xgap": 0.25},
        xaxis=axis("Epoch", **whole_epochs),
        xaxis2=axis("Epoch", **whole_epochs),
        yaxis=axis("Loss", rangemode="tozero"),
        yaxis2=axis("Accuracy", tickformat=".0%"),
    )


def confusion_matrix(evaluation: Evaluation, *, simulated: bool) -> Figure:
    """Events by label and prediction, shaded by their share of the label."""
    counts = np.array(evaluation.confusion)
    names = np.array([class_label(name) for name in evaluation.classes])
    labelled = counts.any(axis=1)
    shown = labelled | counts.any(axis=0)
    counts = counts[labelled][:, shown]
    heatmap = {
        "type": "heatmap",
        "x": names[shown].tolist(),
        "y": names[labelled].tolist(),
        "z": (counts / counts.sum(axis=1, keepdims=True)).round(3).tolist(),
        "text": [[str(count or "") for count in row] for row in counts],
        "texttemplate": "%{text}",
        "textfont": {"size": 10},
        "hovertemplate": "%{y} called %{x}: %{z:.1%}<extra></extra>",
        "colorscale": [[0, "var(--sunken)"], [1, ACCENT]],
        **{"zmin": 0, "zmax": 1, "showscale": False, "xgap": 1, "ygap": 1},
    }
    names_axis = {"type": "category", "dtick": 1, "showgrid": False, "tickfont": {"size": 10}, "ticks": ""}
    return figure(
        [heatmap],
        simulated=simulated,
        height=220 + 18 * len(counts),
        xaxis=axis("Predicted class", tickangle=-60, **names_axis),
        yaxis=axis("Label", autorange="reversed", **names_axis),
    )


def map_density(picture: MapPicture) -> dict[str, Any]:
    top = float(picture.log_density.max())
    return {
        "type": "heatmap",
        **{"x": packed(picture.x), "y": packed(picture.y), "z": packed(picture.log_density)},
        "colorscale": [[0, "var(--card)"], [1, "var(--line)"]],
        **{"zmin": top - 12, "zmax": top, "zsmooth": "fast", "showscale": False},
        "hovertemplate": "log density %{z:.1f}<extra></extra>",
    }


def training_map(picture: MapPicture) -> Figure:
    """The training classes on the map, over their density."""
    classes = [
        {
            **{"x": packed(points[:POINTS_PER_CLASS, 0]), "y": packed(points[:POINTS_PER_CLASS, 1])},
            **{"mode": "markers", "name": class_label(name), "hoverinfo": "name"},
            "hoverlabel": {"namelength": -1},
            "marker": {
                "size": 5,
                "color": PALETTE[index % len(PALETTE)],
                "symbol": SYMBOLS[index // len(PALETTE) % len(SYMBOLS)],
            },
        }
        for index, (name, points) in enumerate(picture.points.items())
    ]
    legend = {"itemsizing": "constant", "font": {"size": 11}, "yanchor": "top"}
    return figure(
        [map_density(picture), *classes],
        xaxis=axis("Map x", showgrid=False),
        yaxis=axis("Map y", showgrid=False),
        legend=legend | {"orientation": "v", "x": 1.01, "y": 1},
    ) | {"narrow": {"legend": legend | {"y": -0.15}}}


def picture_png(energy: NDArray[np.float32]) -> bytes:
    """A view (row 0 at the lowest frequency) as a picture in the spectrograms' colours."""
    stops = np.array([hex_to_rgb(colour) for colour in sequential.Viridis])
    levels = energy[::-1] / ENERGY_CLIP * (len(stops) - 1)
    channels = [np.interp(levels, np.arange(len(stops)), channel) for channel in stops.T]
    stream = io.BytesIO()
    Image.fromarray(np.stack(channels, axis=-1).astype(np.uint8)).save(stream, "png")
    return stream.getvalue()
