"""Axes that need no screen, and small data."""

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.datasets import make_moons

matplotlib.use("agg")


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def square():
    """Its widest boundary is x₁ = 1, held by rows 0 and 2; w = (1, 0) and b = −1."""
    return np.array([[0, 0], [-1, 2], [2, 0], [3, 2.0]]), np.array(["no", "no", "yes", "yes"])


@pytest.fixture
def blobs():
    y = np.repeat([-1, 1], 15)
    return np.random.default_rng(1).normal(size=(30, 2)) + np.outer(y, [1, 0.6]), y


@pytest.fixture
def moons():
    return make_moons(80, noise=0.25, random_state=0)
