import json
import math
import os
from contextlib import suppress

import pytest

from svmopt.cli.progress import share_closed


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_sees_the_gap_and_stdout_stays_clean(start):
    ours, theirs = os.openpty()
    process = start("fit train --json", stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert b"gap " in shown
    assert json.loads(process.communicate()[0])["status"] == "optimal"


def test_a_log_file_sees_nothing_even_with_forced_colour(run, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert run("fit train").err == ""


@pytest.mark.parametrize(
    ("gap", "tol", "share"),
    [(math.inf, 1e-6, 0), (math.nan, 1e-6, 0), (1e-3, 1e-6, 0.5), (-1e-9, 1e-6, 1), (0.5, 1, 1)],
)
def test_the_bar_counts_digits_and_is_never_full(gap, tol, share):
    assert share_closed(gap, tol) == pytest.approx(share, abs=0.011)
    assert share_closed(gap, tol) < 1
