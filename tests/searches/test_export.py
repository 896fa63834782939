import io
import json

import h5py
import numpy as np
import pandas as pd
from gwpy.table import EventTable
from gwpy.time import from_gps

from searches.export import write_table
from searches.models import Candidate
from tests.campaigns import candidates_of, searched

PROMISED = (
    "time utc ifos frequency bandwidth duration snr rank far far_is_upper_limit flags delay correlation"
)
PER_DETECTOR = ("snr", "hrss", "class", "density", "gram")


def written(candidates, table_format, campaign):
    file = io.BytesIO()
    write_table(candidates, file, table_format, campaigns=[campaign])
    file.seek(0)
    return file


def test_every_format_holds_the_same_table_and_says_where_it_came_from(member, tmp_path):
    campaign = searched(member, gram_threshold=-1)
    candidates = candidates_of(campaign).zero_lag()
    table = pd.read_csv(written(candidates, "csv", campaign))
    document = json.load(written(candidates, "json", campaign))
    path = tmp_path / "table.hdf5"
    path.write_bytes(written(candidates, "hdf5", campaign).read())
    events = EventTable.read(path)

    assert {*PROMISED.split(), *(f"{ifo}_{name}" for ifo in ("H1", "L1") for name in PER_DETECTOR)} <= set(
        table
    )
    assert list(table) == events.colnames == list(document["candidates"][0])
    times = [candidate.time for candidate in candidates]
    assert (
        list(table.time) == list(events["time"]) == [row["time"] for row in document["candidates"]] == times
    )
    np.testing.assert_array_equal(table.far, events["far"])
    assert abs(pd.Timestamp(table.utc[0]).tz_localize("UTC") - from_gps(times[0])) < pd.Timedelta("1ms")

    pairs, singles = table[table.ifos == "H1,L1"], table[table.ifos != "H1,L1"]
    assert pairs.index.max() < singles.index.min()
    assert pairs["rank"].is_monotonic_decreasing
    assert singles.far.isna().all()

    assert table.simulated.all()
    assert set(table.model) == {campaign.bundle.sha256}
    assert document["simulated"] is True
    assert document["provenance"][0]["seed"] == 3
    assert json.loads(events.meta["provenance"]) == document["provenance"]


def test_supplied_text_is_no_formula_and_an_empty_table_is_still_a_table(member):
    campaign = searched(member)
    Candidate.objects.update(known_event="=1+1")
    assert set(pd.read_csv(written(candidates_of(campaign), "csv", campaign)).known_event) == {"'=1+1"}
    nothing = Candidate.objects.none()
    assert pd.read_csv(written(nothing, "csv", campaign)).empty
    assert json.load(written(nothing, "json", campaign))["candidates"] == []
    assert h5py.File(written(nothing, "hdf5", campaign))["candidates"].shape == (0,)
