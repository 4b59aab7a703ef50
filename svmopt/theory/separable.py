"""The notes' own problem: rows that a plane through the origin separates."""

from __future__ import annotations

from svmopt.errors import NotSeparable
from svmopt.problems import HardMargin
from svmopt.results.proof import Proof
from svmopt.solvers.proving import prove


def widest_margin(problem: HardMargin) -> Proof:
    """The exact least ½‖w‖², for a problem without a bias. The margin is 1/‖w‖."""
    try:
        return prove(problem)
    except NotSeparable as error:
        raise NotSeparable(
            "No plane through the origin separates these rows, and the notes have no bias. "
            "Centre X, or add a column of ones to it.",
            error.witness,
        ) from None
