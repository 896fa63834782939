import numpy as np
import pytest

from workers.errors import InputError
from workers.strain.vetoes import read_segment_list

A, B, C, D = 1126259446, 1126259450.5, 1126260000, 1126260010


@pytest.mark.parametrize(
    "text",
    [
        f"{A} {B}\n{C} {D}",
        f"{C} {D} 10\r\n\r\n  {A}   {B}  4.5\r\n",
        f"# seg\tstart\tstop\tduration\n0\t{A}\t{B}\t4.5\n1\t{C}\t{D}\t10\n",
        f"1 {A} {B}\n2 {C} {D}",
        f'\ufeffVetoes for O1\n\n"Start","End"\n"{A}","{B}"\n,\n{C},{D}\n',
        f"GPS start;GPS end\n{A};1126259450,5\n{C};{D}",
        f"snr,stop,start\n7,{B},{A}\n8,{D},{C}",
        f"start,duration (s)\n{A},4.5\n{C},10",
        f"GPS start  GPS end\n{A} {B} # wind, 30 km/h\n{C}\t{D} airplane",
        f"H1 {A} {B}\nH1 {C} {D}\n",
        f"[{A}, {B})\n[{C}, {D})",
        f"{A:.18e} {B:.18e}\n{C} {C + 6}\n{C + 5},{D}",
        f'start,end\n"{A:,}","{B:,}"\n"{C:,}","{D:,}"',
        "start,end\n2015-09-14 09:50:29,2015-09-14 09:50:33.5\n2015-09-14 09:59:43,2015-09-14 09:59:53",
    ],
)
def test_lists_as_people_save_them(text):
    assert read_segment_list(text) == [(A, B), (C, D)]


@pytest.mark.parametrize("text", ["# seg start stop duration\n", "start,end\n"])
def test_a_list_with_headings_alone_is_empty(text):
    assert read_segment_list(text) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no segments"),
        ("<html><body>Not found</body></html>", "no segments"),
        (f"{A}\n{C}", "line 1 is not a segment"),
        (f"{A} {B}\noops\n{C} {D}", "line 2 is not a segment"),
        (f"112625944O {B}\n{C} {D}", "line 1 is not a segment"),
        (f"{A} nan", "line 1 is not a segment"),
        (f"# start end\n{A} 10", "line 2: the end, 10, is before the start"),
        (f"{A} {B} 100", "the duration, 100, is not the end minus the start"),
        (f"{A},{B}\n#REF!,{D}", "line 2 is not a segment"),
        (f"1,,{B}", "is an index"),
        ("1.12626E+09,1.12626E+09", "lost digits"),
        (f"H1 {A} {B}\nL1 {C} {D}", "mixes H1 and L1"),
        (f"{A} {B}".encode("utf-16").decode(errors="replace"), "not plain text"),
    ],
)
def test_unclear_lists_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_segment_list(text)


def test_a_list_written_by_gwpy(tmp_path):
    from gwpy.segments import Segment, SegmentList

    SegmentList([Segment(A, B), Segment(C, D)]).write(tmp_path / "vetoes.txt", format="segwizard")
    assert read_segment_list((tmp_path / "vetoes.txt").read_text()) == [(A, B), (C, D)]


def test_gwosc_segment_lists(shared_data):
    for path in (shared_data / "segments").glob("*.dat"):
        segments = read_segment_list(path.read_text())
        assert sum(end - start for start, end in segments) == np.loadtxt(path)[:, 2].sum() > 0
