import math

import numpy as np
import pytest
from scipy.stats import binom

import svmopt as so
from svmopt import losses, theory


def test_the_compression_bound_by_hand():
    bound = theory.compression_bound(0.1, k=10, n=10_000, delta=0.01)
    assert bound.value == pytest.approx(0.35328, abs=1e-5)  # t = 42 ln 10/10⁴
    assert "vacuous" not in repr(bound)


def test_an_observed_count_pays_for_every_count():
    observed = theory.compression_bound(0.1, k=10, n=1000, delta=0.11, observed=True)
    fixed = theory.compression_bound(0.1, k=10, n=1000, delta=0.001)
    assert observed.value == pytest.approx(fixed.value)
    assert observed.vacuous
    assert "vacuous" in repr(observed)


def test_the_compression_bound_covers_sparsified_models():
    """Some points are rare, so the training loss alone is too hopeful more often than δ allows."""
    world = theory.OrthonormalDistribution(12, 0.02, frequencies=0.5 ** np.arange(12))
    naive, bounded, rng = [], [], np.random.default_rng(0)
    for _ in range(40):
        X, y = world.sample(4000, seed=rng)
        sparse = so.sparsify(so.NormConstrained(X, y, world.reference, radius=math.inf))
        training = theory.RandomizedClassifier(sparse.model).error(X, y)
        k = sparse.compression_size
        bound = theory.compression_bound(training, k=k, n=4000, delta=0.1, observed=True)
        assert bound.value < 0.5  # better than a coin
        truth = world.expected(losses.slant, sparse.model)
        naive.append(truth > training)
        bounded.append(truth > bound.value)
    assert np.mean(bounded) <= 0.1 < np.mean(naive)


def test_the_sample_size_by_hand():
    n = theory.hinge_sample_size(0.15, norm=2, eps=0.05, delta=0.05, reach=2)
    assert n == math.ceil(800 * math.log(20))


def test_the_sample_size_covers_and_a_tenth_of_it_does_not():
    world, rng = theory.OrthonormalDistribution(1, 0.2), np.random.default_rng(0)
    n = theory.hinge_sample_size(0.2, norm=1, eps=0.1, delta=0.05)

    def failures(rows):
        samples = (world.sample(rows, seed=rng) for _ in range(400))
        means = [losses.hinge(theory.heights(world.reference, *s)).mean() for s in samples]
        return np.mean(np.array(means) > 0.3)

    assert failures(n) <= 0.05 < failures(n // 10)


def test_the_papers_sample_size_fails_where_ours_holds():
    """With u = x = 1, the hinge is 2 on a flipped label and 0 otherwise: a binomial."""
    L, eps, delta = 0.1, 0.01, 0.001
    printed = math.ceil(2 * (L + eps) * math.log(1 / delta) / eps**2)
    ours = theory.hinge_sample_size(L, norm=1, eps=eps, delta=delta)
    chances = [binom.sf(n * (L + eps) / 2, n, L / 2) for n in (printed, ours)]
    assert chances[0] == pytest.approx(2.7e-3, abs=1e-4)
    assert chances[0] > delta > chances[1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.compression_bound(1.2, k=1, n=9, delta=0.1), "loss in"),
        (lambda: theory.compression_bound(0.2, k=5, n=9, delta=0.1), "n ≥ 2k"),
        (lambda: theory.compression_bound(0.2, k=1, n=9, delta=1), "delta"),
        (lambda: theory.hinge_sample_size(-1, norm=1, eps=1, delta=0.1), "at least 0"),
        (lambda: theory.hinge_sample_size(3, norm=1, eps=1, delta=0.1), "cannot be 3"),
        (lambda: theory.hinge_sample_size(1, norm=1, eps=1e-200, delta=0.1), "Raise eps"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(so.InvalidProblem, match=message):
        call()
