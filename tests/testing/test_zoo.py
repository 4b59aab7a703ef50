"""Every wrong solver is caught, shrunk, and caught again by the test that the kit prints."""

import numpy as np
import pytest

from svmopt.support.arrays import dense
from svmopt.testing import Counterexample, check_solver
from tests.testing import zoo
from tests.testing.zoo import ZOO

pytestmark = pytest.mark.usefixtures("no_warm_up")


def test_the_zoo_has_twenty_solvers():
    assert sum(member.check is check_solver for member in ZOO.values()) >= 20


@pytest.mark.parametrize("name", ZOO)
def test_it_is_caught_and_shrunk(name):
    with pytest.raises(Counterexample) as caught:
        ZOO[name].hunt()
    found, X = caught.value, dense(caught.value.problem.X)
    assert len(X) <= 6
    if name != "single_precision_kernel":  # whose fault needs digits
        assert np.abs(X).max() <= 9
        assert np.array_equal(X, X.round(1))
    pasted = {}
    exec(found.test, pasted)
    with pytest.raises(Counterexample) as again:
        pasted[f"test_{found.property}"]()
    assert again.value.test == found.test


@pytest.mark.parametrize("name", [name for name, member in ZOO.items() if member.shows_in])
def test_a_property_sees_its_mistake_alone(name):
    member = ZOO[name]
    with pytest.raises(Counterexample, match=f"^{member.shows_in} fails"):
        member.hunt(properties=member.shows_in)


def test_the_zoo_s_own_smo_is_right_when_it_is_left_alone():
    tally = check_solver(zoo.by_smo, max_examples=20)
    assert tally.judged["optimality", "gaussian"] == 2
