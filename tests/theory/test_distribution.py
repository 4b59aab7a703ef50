import numpy as np
import pytest

import svmopt as so
from svmopt import losses
from svmopt.theory import OrthonormalDistribution, heights


@pytest.mark.parametrize("label", [1, -1])
def test_the_reference_has_the_norm_and_the_loss_of_the_lemma(label):
    world = OrthonormalDistribution(16, 0.2, label=label)
    assert world.reference.norm == 4
    assert world.expected(losses.hinge, world.reference) == pytest.approx(0.2)
    assert world.expected(losses.zero_one, world.reference) == pytest.approx(0.1)


def test_samples_agree_with_expectations():
    world = OrthonormalDistribution(3, 0.5, label=-1, frequencies=[1, 2, 7])
    model = so.Model.linear([1, -0.2, -0.6], 0.1)
    mean = losses.hinge(heights(model, *world.sample(50_000, seed=0))).mean()
    assert mean == pytest.approx(world.expected(losses.hinge, model), abs=0.01)


@pytest.mark.parametrize("k", [0, 3, 7])
@pytest.mark.parametrize("guess", [0, 0.3, 0.5, 1])
def test_a_model_on_few_points_errs_whatever_it_guesses_elsewhere(k, guess):
    errors = []
    for label in 1, -1:
        world = OrthonormalDistribution(16, label=label)
        model = so.Model.linear(label * (np.arange(16) < k))
        wrong = 1 - guess if label == 1 else guess
        errors.append(world.expected(lambda z, wrong=wrong: np.heaviside(-z, wrong), model))
    assert max(errors) >= world.error_floor(k) > 1 / 4
    assert (max(errors) == world.error_floor(k)) == (guess == 0.5)


def test_a_bias_or_a_free_centre_escapes_the_lemma():
    world = OrthonormalDistribution(16)
    assert world.reference.size == 1
    for model in world.reference, so.Model.linear(np.zeros(16), 1):
        assert world.expected(losses.zero_one, model) == 0


def test_the_floor_leaves_out_the_rarest_points():
    world = OrthonormalDistribution(3, frequencies=[7, 1, 2])
    assert [world.error_floor(k) for k in range(5)] == pytest.approx([0.5, 0.15, 0.05, 0, 0])


@pytest.mark.parametrize(
    "options",
    [{"d": 2.5}, {"hinge_loss": 1.5}, {"label": 0}, {"frequencies": [0, 0]}, {"frequencies": [1]}],
)
def test_bad_input(options):
    with pytest.raises(so.InvalidProblem, match=next(iter(options))):
        OrthonormalDistribution(**{"d": 2} | options)
