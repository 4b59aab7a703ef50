"""A rate has no constant, so only its slope on logarithmic axes can be tested."""

import math

import numpy as np
import pytest

import svmopt as so
from svmopt import losses, theory

SAMPLE_RATES = [theory.learner_sample_rate, theory.uniform_sample_rate]


def slope(xs, ys):
    return np.polyfit(np.log(np.array(xs, dtype=float)), np.log(ys), 1)[0]


def test_the_rates_by_hand():
    delta = math.exp(-4)
    assert theory.learner_sample_rate(0.4, norm=3, eps=0.1, delta=delta) == pytest.approx(50 * 49)
    assert theory.uniform_sample_rate(0.4, norm=3, eps=0.1, delta=delta) == pytest.approx(50 * 25)
    capacity = 9 * math.log(100) ** 3 / 100
    assert theory.excess_error_rate(0.25, norm=3, n=100, delta=delta) == pytest.approx(
        capacity**0.5 / 2 + 0.1 + capacity + 0.04
    )


def gaps(hinge_loss, sizes, repeats, gap):
    """The mean of |gap(world, X, y)| at each size. Each point is half as frequent as the last, so
    every sample misses some."""
    world = theory.OrthonormalDistribution(14, hinge_loss, frequencies=0.5 ** np.arange(14))
    rng = np.random.default_rng(0)

    def sample(n):
        X, y = world.sample(n, seed=rng)
        X[0], y[0] = -y[0] * X[0], -1  # the same margin, and a row of the other class
        X[1], y[1] = y[1] * X[1], 1
        return X, y

    return [np.mean([abs(gap(world, *sample(n))) for _ in range(repeats)]) for n in sizes]


def generalisation_gap(loss, model, world, X, y):
    return world.expected(loss, model) - loss(theory.heights(model, X, y)).mean()


@pytest.mark.parametrize(("hinge_loss", "power"), [(0, -1), (0.4, -0.5)])
def test_theorem_c_1_falls_as_fast_as_a_sparse_models_gap(hinge_loss, power):
    def gap(world, X, y):
        sparse = so.sparsify(so.NormConstrained(X, y, world.reference), 1 / 3).model
        return generalisation_gap(losses.smooth, sparse, world, X, y)

    sizes, huge = [64, 256, 1024], [10**60, 10**62]  # by then the logarithms hardly move
    rates = [theory.excess_error_rate(hinge_loss, norm=4, n=n, delta=0.1) for n in huge]
    assert slope(huge, rates) == pytest.approx(power, abs=0.03)
    assert slope(sizes, gaps(hinge_loss, sizes, 60, gap)) == pytest.approx(power, abs=0.15)


@pytest.mark.parametrize(("hinge_loss", "power"), [(0, -1), (0.4, -0.5)])
def test_lemmas_e_1_and_e_2_fall_as_fast_as_the_learners_gap(hinge_loss, power):
    def gap(world, X, y):
        learnt = theory.fit_in_ball(X, y, world.reference.norm).model
        return generalisation_gap(losses.phi, learnt, world, X, y)

    accuracies, sizes = [1e-3, 1e-4], [64, 256, 1024]
    for rate in SAMPLE_RATES:
        needed = [rate(hinge_loss, norm=4, eps=eps, delta=0.1) for eps in accuracies]
        assert slope(needed, accuracies) == pytest.approx(power, abs=0.01)
    assert slope(sizes, gaps(hinge_loss, sizes, 40, gap)) == pytest.approx(power, abs=0.2)


def test_the_rows_needed_grow_as_the_squared_norm():
    """The learner is right on the points that it has seen, so it needs most of the d = R²."""
    rng, norms, needed = np.random.default_rng(0), [4, 8, 16], []
    for norm in norms:
        world = theory.OrthonormalDistribution(norm**2)
        X, y = world.sample(6 * world.d, seed=rng)
        X[0], y[0] = -X[0], -1
        low, high = 2, len(y)
        while high - low > 1:
            n = (low + high) // 2
            error = world.expected(losses.slant, theory.fit_in_ball(X[:n], y[:n], norm).model)
            low, high = (low, n) if error <= 0.2 else (n, high)
        needed.append(high)
    assert slope(norms, needed) == pytest.approx(2, abs=0.25)
    for rate in SAMPLE_RATES:
        rates = [rate(0, norm=norm, eps=0.2, delta=0.1) for norm in (1e3, 1e4)]
        assert slope([1e3, 1e4], rates) == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("rate", SAMPLE_RATES)
def test_bad_input(rate):
    with pytest.raises(so.InvalidProblem, match="eps"):
        rate(0.1, norm=1, eps=0, delta=0.1)
