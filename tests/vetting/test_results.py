import numpy as np
import pytest
from scipy.stats import poisson

from searches.models import Campaign, Candidate, HardwareInjection
from searches.results import GlitchCount
from tests.campaigns import SIMULATION, candidates_of, searched
from tests.pages import filled_campaign, words
from vetting.figures.glitches import MOST_BINS, class_figure, time_figure
from vetting.figures.significance import TAILS, Pair, band_edges, ifar_figure
from workers.strain.simulated import hidden_signals
from workers.strain.simulated_spec import SimulatedSpec


@pytest.fixture
def client(client, member):
    client.force_login(member)
    return client


def trace(figure, name):
    return next(each for each in figure["data"] if each.get("name") == name)


def test_results_lead_to_the_hidden_signals_and_their_pictures(client, member):
    campaign = searched(member)
    page = client.get(f"/campaigns/{campaign.pk}/results/")
    assert page.context["coincident_time"] == 62  # 64 s less a filter edge at each end
    assert "Skipped: filter edge 2 s" in words(page)
    assert "loudest tile above SNR 7.5" in words(page)
    opened = trace(page.context["ifar_figure"], "Zero lag")["customdata"][:2]
    best = [client.get(url).context["candidate"] for url in opened]
    signals = [signal.gps for signal in hidden_signals(SimulatedSpec(**SIMULATION))]
    assert sorted(candidate.time for candidate in best) == pytest.approx(signals, abs=0.2)

    loudest = max(best[0].observations.all(), key=lambda each: each.snr)
    for duration in (0.5, 4):
        reply = client.get(f"/api/v1/candidates/{best[0].pk}/spectrograms/?duration={duration}").json()
        times, energy = (np.array(reply["detectors"][loudest.ifo][name]) for name in ("times", "energy"))
        assert np.ptp(times) == pytest.approx(duration, rel=0.01)
        assert energy[:, abs(times) < 0.05].max() > 20
    slid = f"/candidates/{candidates_of(campaign).slid()[0].pk}/"
    assert "It cannot be one signal" in words(client.get(slid))
    assert [each["name"] for each in client.get(f"{slid}spectrograms/").json()["data"]] == ["H1", "L1"]
    assert client.get(f"{opened[0]}spectrograms/?duration=3").status_code == 400


@pytest.mark.parametrize(
    ("ifos", "said"), [(["H1", "L1"], "two detectors had data was vetoed"), (["H1"], "No two detectors")]
)
def test_results_say_why_there_is_no_coincident_time(client, member, ifos, said):
    simulation = {**SIMULATION, "ifos": ifos, "duration": 16, "signals": 0}
    everything = f"{SIMULATION['start']} {SIMULATION['start'] + 16}"
    campaign = searched(member, simulation=simulation, vetoes=[{"text": everything}])
    assert said in words(client.get(f"/campaigns/{campaign.pk}/results/"))


def test_a_candidate_whose_strain_has_gone_says_so(client, member, monkeypatch):
    filled_campaign(member, 1)
    monkeypatch.setattr("vetting.spectrograms.candidate_snippet", lambda *_: None)
    pk = Candidate.objects.get().pk
    assert "no longer" in client.get(f"/candidates/{pk}/spectrograms/").json()["unavailable"]
    assert set(client.get(f"/api/v1/candidates/{pk}/spectrograms/").json()["detectors"].values()) == {None}


def test_three_detectors_count_their_shared_time_once(client, member):
    campaign = searched(
        member, simulation={**SIMULATION, "ifos": ["H1", "L1", "V1"], "duration": 32, "signals": 1}
    )
    page = client.get(f"/campaigns/{campaign.pk}/results/")
    assert len(page.context["backgrounds"]) == 3
    expected = trace(page.context["ifar_figure"], "Expected from noise")
    assert np.multiply(expected["x"], expected["y"]) == pytest.approx(30)
    best = f"/candidates/{candidates_of(campaign)[0].pk}/"
    assert "not ranked" in words(client.get(best))
    figure = client.get(f"{best}spectrograms/").json()
    assert [each["name"] for each in figure["data"]] == ["H1", "L1", "V1"]


def test_a_limit_is_shown_as_a_limit_beside_the_training_overlap(client, member):
    campaign = filled_campaign(member, 30)
    Campaign.objects.update(training_overlap=600)
    limit = Candidate.objects.filter(kind="coincident", far=1e-9).first()
    Candidate.objects.filter(pk=limit.pk).update(rank=99, p_value=6.2e-8)
    HardwareInjection.objects.create(
        campaign=campaign, kind="BURST", ifos="H1", start=1e9, end=1e9 + 5, outcome="missed"
    )
    pages = [
        f"/campaigns/{campaign.pk}/results/",
        f"/candidates/?campaign={campaign.pk}",
        f"/candidates/{limit.pk}/",
    ]
    for address in pages:
        text = words(client.get(address))
        for expected in ("> 31.7 yr", "< 1.0×10⁻⁹ Hz", "< 6.2×10⁻⁸", "10.0 min of detector time"):  # noqa: RUF001
            assert expected in text, address
    assert "Missed" in words(client.get(pages[0]))
    assert "Overlaps training" in words(client.get("/candidates/"))
    measured = Candidate.objects.filter(kind="coincident", far=1e-5).first()
    assert "about once in 27.8 h" in words(client.get(f"/candidates/{measured.pk}/"))


@pytest.mark.parametrize("tail", TAILS)
def test_the_bands_are_poisson_quantiles(tail):
    counts, early, late = band_edges(500, tail)
    assert poisson.sf(counts - 1, early) == pytest.approx(tail)
    assert poisson.sf(counts - 1, late) == pytest.approx(1 - tail)


def test_the_ifar_plot_counts_from_the_best_and_marks_limits():
    pairs = [Pair("/b/", "<b>", "g", 5, 1e-2, False), Pair("/a/", "a", "g", 9, 1e-4, True)]
    found = trace(ifar_figure(pairs, live_time=100, slid_time=1e4), "Zero lag")
    assert (found["x"], found["y"], found["customdata"]) == ([1e4, 100], [1, 2], ["/a/", "/b/"])
    assert found["marker"]["symbol"] == ["triangle-right", "circle"]
    assert found["text"][1].startswith("&lt;b&gt;")


def test_glitch_rates_are_per_hour_of_each_detector_however_they_are_binned():
    counts = [
        GlitchCount(
            10**9 + 4096 * index, 10**9 + 4096 * (index + 1), ifo, seconds, {"Blip": 3, "Koi_Fish": 1}
        )
        for index in range(4 * MOST_BINS)
        for ifo, seconds in (("H1", 3600), ("L1", 1800), ("V1", 0))
    ]
    assert [bars["y"] for bars in class_figure(counts)["data"]] == [[3, 1], [6, 2]]
    blips = [bars["y"] for bars in time_figure(counts)["data"] if bars["name"] == "Blip"]
    assert blips == [[3] * MOST_BINS, [6] * MOST_BINS]
