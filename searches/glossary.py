"""The terms that pages explain in place: each key gives a label and its meaning."""

from django.utils.html import format_html
from django.utils.safestring import SafeString

TERMS = {
    "gps": ("GPS time", "Seconds since 6 January 1980, without leap seconds. UTC is given beside it."),
    "snr": ("SNR", "Signal-to-noise ratio of the excess power; for a pair, both detectors in quadrature."),
    "rank": (
        "Rank",
        "The detection statistic. A pair ranks high when its two waveforms agree and each detector rarely "
        "makes that shape alone. Single detectors rank below 0: the rarer their shape, the nearer to it.",
    ),
    "far": (
        "FAR",
        "False-alarm rate: how often noise alone gives a pair that ranks this high, counted in time slides. "
        "A value with < is an upper limit, because no slid pair ranks as high.",
    ),
    "ifar": (
        "IFAR",
        "Inverse false-alarm rate: the mean wait for a false alarm that ranks this high. A value with > is a "
        "lower limit. Public burst alerts start at 1 year, and papers ask for 100 years.",
    ),
    "exclusive": (
        "Without louder signals",
        "A loud signal raises the background through its own slides. This figure leaves out the slides of "
        "confident candidates that rank higher.",
    ),
    "p_value": ("p-value", "The chance that noise gives at least one pair this high in the whole campaign."),
    "glitches": (
        "Distinct glitches",
        "How many single-detector transients the louder slid pairs are made of. A FAR that rests on a few "
        "glitches, slid many times, is uncertain however long the background is. For common ranks the "
        "count is a minimum, since only the loudest slid pairs are kept one by one.",
    ),
    "trials": ("Trials", "Detector pairs that were searched at this time. The FAR is multiplied by it."),
    "slide": (
        "Slid pair",
        "Two transients that coincide only after one detector is shifted by far more than the light travel "
        "time. They cannot be one signal, so they show what noise does.",
    ),
    "zero_lag": ("Zero lag", "The data as it was recorded, with no time slide: the foreground."),
    "live_time": ("Live time", "Time that was analysed in the detectors named, less the vetoes."),
    "background": ("Background", "The live time of all time slides together. It sets the lowest FAR."),
    "delay": (
        "Delay",
        "Arrival in the second detector minus arrival in the first. Light takes up to 10 ms between H1 and "
        "L1, and 27 ms to V1.",
    ),
    "correlation": (
        "Correlation",
        "How well the two whitened waveforms agree at the best delay and phase. 1 is a perfect match.",
    ),
    "hrss": ("hrss", "Root-sum-square strain that the detector recorded, within the searched band."),
    "class": ("Class", "The Gravity Spy class that the network finds likeliest for this 2 s picture."),
    "density": (
        "Density",
        "Log density of the training pictures round this one in the network's features. Low is unusual.",
    ),
    "map_density": ("Map density", "Log density of the training pictures on the map alone, as in the paper."),
    "gram": (
        "Gram score",
        "How far the correlations between the network's channels lie outside the range seen in training "
        "for this class. High is unusual.",
    ),
    "percentile": (
        "Percentile",
        "The share of this detector's 2 s windows in this campaign that are less unusual by this score.",
    ),
    "energy": (
        "Normalised energy",
        "Energy of a Q-transform tile over the median at its frequency, clipped at 25.5 as in Gravity Spy.",
    ),
    "blind": (
        "Closed box",
        "A blind campaign shows no candidates, real or slid, until its owner opens the box.",
    ),
    "injection": ("Hardware injection", "A test signal made by pushing the mirrors. It is no background."),
    "software_injection": (
        "Injection",
        "A simulated signal that was added to a copy of the strain. It is never among a search's candidates.",
    ),
    "injected_hrss": (
        "hrss",
        "Root-sum-square strain of the wave at the Earth, before the antenna patterns.",
    ),
    "optimal_snr": (
        "Network SNR",
        "What a filter matched to this waveform would give in the searched band, detectors in quadrature.",
    ),
    "threshold": (
        "Found at a FAR of",
        "An injection is found if it gives a pair with this false-alarm rate or less, against the search's "
        "own time slides. Only rates that those slides support are offered.",
    ),
    "half": (
        "50% found",
        "Where a sigmoid in log amplitude, with a fitted plateau, passes this share; below it, its 68% "
        "interval. A dash means that the injections do not bracket the point.",
    ),
    "criteria": (
        "The paper's criteria",
        "Flagged in both detectors by this score alone, as in Marianer, Poznanski and Prochaska (2021), but "
        "with this campaign's model and thresholds. No false-alarm rate goes with them.",
    ),
    "published": (
        "Published",
        "The 50% point in the paper's Table 4 or 5. The paper used real noise and no false-alarm rate.",
    ),
    "recall": ("Recall", "The share of this class's events that the model gives this class."),
    "precision": ("Precision", "The share of the events given this class that belong to it."),
    "macro_accuracy": ("Mean over classes", "The mean recall: a rare class counts as much as a common one."),
    "map": ("Map", "The network's 100 features in two dimensions. Pictures that look alike lie close."),
}


def term(key: str, label: str = "", *, focusable: bool = True) -> SafeString:
    """A label that shows its meaning on hover, tap or keyboard focus."""
    usual_label, meaning = TERMS[key]
    return format_html(
        '<span data-explain="{0}" aria-description="{0}" tabindex="{1}">{2}</span>',
        meaning,
        0 if focusable else -1,
        label or usual_label,
    )
