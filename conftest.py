"""The doctests in svmopt/. This file is here, and not there, so that no wheel holds it."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent / "tests"

collect_ignore = ["svmopt/cli/test_solver.py"]  # a command, whose name looks like a test's


def pytest_ignore_collect(collection_path):
    """The tests' helpers have no doctests, and some import what may not be installed."""
    is_helper = collection_path.suffix == ".py" and not collection_path.name.startswith("test_")
    return True if is_helper and collection_path.is_relative_to(TESTS) else None


@pytest.fixture(autouse=True)
def _doctest_surroundings(request):
    """A doctest may write files and draw figures, and leaves neither behind."""
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    from matplotlib import pyplot

    pyplot.switch_backend("Agg")
    request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    yield
    pyplot.close("all")
