import bz2

from benchmarks.reading import rows


def test_both_formats_are_timed_and_agree_with_their_peers(tmp_path):
    (tmp_path / "tiny.bz2").write_bytes(bz2.compress(b"1 1:0.5 3:2\n-1 2:1\n"))
    found = rows(tmp_path, "tiny", 1, tmp_path)
    assert [(row[1], row[-1]) for row in found] == [("LIBSVM", "yes"), ("CSV", "yes")]
