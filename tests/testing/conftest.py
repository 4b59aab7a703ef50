from functools import cache

import pytest

from svmopt.testing import search, worker

_drawn_once = cache(search.examples)


@pytest.fixture(autouse=True)
def _share_the_examples(monkeypatch):
    """Most tests ask for the same ones, and drawing them costs as much as the test."""
    monkeypatch.setattr(search, "examples", _drawn_once)


@pytest.fixture
def no_warm_up(monkeypatch):
    """A solver that truly hangs would sit through the whole allowance for a cold start."""
    monkeypatch.setattr(worker, "WARM_UP", 0.5)
