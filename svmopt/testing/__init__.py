"""Find the smallest problem on which a solver, a CVXPY model or a sparsifier is wrong."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if find_spec("hypothesis") is None:
    raise ModuleNotFoundError(
        'The testing kit needs Hypothesis. From a clone of svmopt: pip install ".[testing]"',
        name="hypothesis",
    )

from svmopt.testing.answers import Answer
from svmopt.testing.checks import check_formulation, check_solver, check_sparsifier
from svmopt.testing.claims import Problems
from svmopt.testing.planting import planted
from svmopt.testing.reports import Counterexample

if TYPE_CHECKING:
    from svmopt.testing.suite import SolverSuite

__all__ = [
    "Answer",
    "Counterexample",
    "Problems",
    "SolverSuite",
    "check_formulation",
    "check_solver",
    "check_sparsifier",
    "planted",
]


def __getattr__(name: str) -> Any:
    if name != "SolverSuite":
        raise AttributeError(f"module 'svmopt.testing' has no attribute {name!r}")
    if find_spec("pytest") is None:
        raise ModuleNotFoundError(
            'SolverSuite needs pytest. From a clone of svmopt: pip install ".[testing]"',
            name="pytest",
        )
    from svmopt.testing.suite import SolverSuite

    return SolverSuite
