"""The preview of a waveform: its strain, and its picture in noise."""

from searches.figures.common import ACCENT, PALETTE, Figure, axis, figure, packed, unavailable
from vetting.figures.spectrograms import spectrogram_figure
from vetting.injections.preview import Example


def waveform_figure(example: Example) -> Figure:
    lines = (("h<sub>×</sub>", example.cross, PALETTE[1]), ("h<sub>+</sub>", example.plus, ACCENT))  # noqa: RUF001
    traces = [
        {
            **{"x": packed(example.times), "y": packed(strain), "name": name},
            **{"mode": "lines", "line": {"color": colour, "width": 1.2}},
        }
        for name, strain, colour in lines
    ]
    return figure(
        traces,
        legend={"traceorder": "reversed"},
        xaxis=axis("Time from the peak (s)", exponentformat="none"),
        yaxis=axis("Strain / peak"),
    )


def noise_figure(example: Example) -> Figure:
    if not example.spectrogram:
        return unavailable("This waveform has next to no power in the searched band, so nothing would show.")
    drawn = spectrogram_figure({example.ifo: example.spectrogram}, origin="the peak", simulated=True)
    drawn["layout"]["height"] = drawn["narrow"]["height"] = 250
    return drawn
