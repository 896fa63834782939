"""Plotly figures are plain dictionaries: building them through ``plotly.graph_objects`` is far slower.

A colour written ``var(--name)`` is taken from the page's theme in the browser.
"""

import base64
import html
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from searches.wording import class_name

Figure = dict[str, Any]

ACCENT, MUTED, TEXT, BAND, SUNKEN = (
    f"var(--{name})" for name in ("accent", "muted", "text", "band", "sunken")
)
# Mid tones that show on both themes; with the symbols they tell 72 classes apart.
PALETTE = (
    *("#4e79a7", "#f28e2b", "#e15759", "#3fa9a1", "#59a14f", "#d9b420"),
    *("#b07aa1", "#ff8fa0", "#9c755f", "#8f8f8f", "#7a6ff0", "#9ccc3c"),
)
SYMBOLS = ("circle", "diamond", "square", "cross", "triangle-up", "x")


def plain(text: str) -> str:
    """Text that Plotly shows as typed, instead of reading tags and ``%{}`` fields in it."""
    return html.escape(text, quote=False).replace("%", "&#37;")


def class_label(name: str) -> str:
    return plain(class_name(name))


def packed(values: ArrayLike) -> dict[str, str]:
    """An array in Plotly's binary form, as float32: not for GPS times."""
    array = np.ascontiguousarray(values, dtype="<f4")
    return {
        "dtype": "f4",
        "bdata": base64.b64encode(array.tobytes()).decode(),
        "shape": ",".join(map(str, array.shape)),
    }


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **options}


def figure(
    data: list[dict[str, Any]], *, simulated: bool = False, injected: bool = False, **layout: Any
) -> Figure:
    """A figure. One of simulated data or signals says so itself, because it can be saved as a picture."""
    if marks := ["software injection"] * injected + ["simulated data"] * simulated:
        mark = {
            "text": " in ".join(marks),
            **{"xref": "paper", "yref": "paper", "x": 1, "y": 1, "xanchor": "right", "yanchor": "top"},
            **{
                "showarrow": False,
                "font": {"color": "var(--simulated)", "size": 11},
                "bgcolor": "var(--card)",
            },
        }
        layout["annotations"] = [*layout.get("annotations", ()), mark]
    return {"data": data, "layout": layout}


def unavailable(reason: str) -> Figure:
    """Shown in place of a figure."""
    return {"unavailable": reason}
