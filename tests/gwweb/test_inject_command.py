from tests.campaigns import results_in
from tests.injection_campaigns import BURST

OPTIONS = ("--waveform", BURST, "--snr", "adaptive", "--count", 90, "--seed", 5)


def test_the_same_seed_gives_the_same_table_on_one_process_and_two(installation):
    first = installation.gwweb("inject", "--simulate", 48, "--rate", 2048, *OPTIONS, "--out", "one.csv")
    installation.gwweb("inject", 1, *OPTIONS, "--processes", 2, "--out", "two.csv")
    one, two = (results_in((installation.folder / name).read_text()) for name in ("one.csv", "two.csv"))
    assert len(one) == 90
    assert one == two
    assert "90 injections in 3 rounds" in first.stderr
    assert "Against network SNR" in first.stdout
    assert first.stdout.startswith(installation.gwweb("show", 2).stdout)
    assert (
        "support a false-alarm rate down to"
        in installation.gwweb("show", 2, "--far", "1/year", check=False).stderr
    )
