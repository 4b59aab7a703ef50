"""The options that turn rows into a margin problem. Any command can take them all:

@takes_options
def command(data: DataPath, options: ProblemOptions, reading: DataOptions) -> None:
    rows = reading.read(data)
    problem = options.problem(rows.X, rows.labels)
"""

import dataclasses
import math
from typing import Annotated, Any, Literal

import typer

from svmopt.cli.constraint_options import ConstraintOptions
from svmopt.cli.errors import UsageError
from svmopt.cli.options import positive, refuse
from svmopt.cli.term_options import TermOptions
from svmopt.errors import InvalidProblem
from svmopt.estimators.training.scaling import variance_of
from svmopt.io.models.kernel_names import kernel_entry
from svmopt.kernels import RBF, Kernel, Linear, Polynomial
from svmopt.problems import HardMargin, MarginProblem, Problem, SoftMargin
from svmopt.results.recorded_terms import term_entry
from svmopt.support.arrays import Rows

KernelName = Annotated[
    Literal["linear", "rbf", "polynomial"] | None,
    typer.Option(help="The kernel. By default, linear."),
]
Gamma = Annotated[
    float | None,
    typer.Option(
        callback=positive, help="For rbf and polynomial. By default, 1/(features * variance)."
    ),
]
Degree = Annotated[
    int | None, typer.Option(min=1, metavar="<int>", help="For polynomial. By default, 3.")
]
Coef0 = Annotated[
    float | None, typer.Option(min=0, metavar="<float>", help="For polynomial. By default, 0.")
]
Cost = Annotated[
    float | None, typer.Option("-C", callback=positive, help="The cost of slack. By default, 1.")
]
Hard = Annotated[bool, typer.Option("--hard", help="Allow no slack: the hard margin.")]
NoBias = Annotated[bool, typer.Option("--no-bias", help="Fix the bias at 0.")]


@dataclasses.dataclass(frozen=True)
class KernelOptions:
    kernel: KernelName = None
    gamma: Gamma = None
    degree: Degree = None
    coef0: Coef0 = None
    cost: Cost = None
    hard: Hard = False
    no_bias: NoBias = False


@dataclasses.dataclass(frozen=True)
class ProblemOptions(ConstraintOptions, TermOptions, KernelOptions):  # --help has them in reverse
    """None stands for an option that was left out, so that one given in vain can be refused."""

    def __post_init__(self) -> None:
        TermOptions.__post_init__(self)
        ConstraintOptions.__post_init__(self)
        if self.kernel in (None, "linear"):
            refuse({"--gamma": self.gamma}, "needs --kernel rbf or --kernel polynomial")
        elif self.needs_features:
            flag = f"--penalty {self.penalty}" if self.prices_features else "A bound"
            raise UsageError(
                f"{flag} is about the weights of single features, which need --kernel linear."
            )
        if self.kernel != "polynomial":
            refuse({"--degree": self.degree, "--coef0": self.coef0}, "needs --kernel polynomial")
        if self.hard:
            refuse({"-C": self.cost, "--loss": self.loss}, "prices slack, and --hard allows none")
            if self.penalty == "ball":
                raise UsageError("--hard with --penalty ball leaves nothing to minimise.")

    @property
    def needs_features(self) -> bool:
        return self.prices_features or self.has_bounds

    def problem(self, X: Rows, y: Any, constraints: Any = ()) -> MarginProblem:
        """The problem on rows of two classes."""
        shared: dict[str, Any] = {
            "kernel": self.kernel_for(X),
            "fit_bias": not self.no_bias,
            "penalty": self.penalty_term() or "squared",
            "constraints": constraints,
        }
        if self.hard:
            return HardMargin(X, y, **shared)
        return SoftMargin(X, y, C=self.cost or 1.0, loss=self.loss_term() or "hinge", **shared)

    def kernel_for(self, X: Rows) -> Kernel:
        """The kernel, whose default gamma depends on the rows."""
        if self.kernel in (None, "linear"):
            return Linear()
        gamma = self.gamma or _scale_gamma(X)
        if self.kernel == "rbf":
            return RBF(gamma)
        return Polynomial(self.degree or 3, gamma, self.coef0 or 0.0)


def describe(problem: Problem) -> dict[str, object]:
    """The problem for a JSON report, with the defaults filled in."""
    C, loss, penalty = (getattr(problem, name, None) for name in ("C", "loss", "penalty"))
    return {
        "problem": "hard" if C is None else "soft",
        "rows": problem.X.shape[0],
        "features": problem.X.shape[1],
        "classes": problem.classes,
        "kernel": kernel_entry(problem.kernel),
        "C": C,
        "loss": term_entry(loss),
        "penalty": term_entry(penalty),
        "fit_bias": problem.fit_bias,
    }


def _scale_gamma(X: Rows) -> float:
    """scikit-learn's "scale", but data that never varies is an error."""
    variance = variance_of(X)
    gamma = 1 / (X.shape[1] * variance) if variance else math.inf
    if not 0 < gamma < math.inf:
        raise InvalidProblem(
            f"The data's variance is {variance:g}, which gives no default for gamma. "
            "Scale the data, or pass --gamma."
        )
    return gamma
