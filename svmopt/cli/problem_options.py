"""The options that turn a data file into a margin problem. Any command can take them all:

@takes_problem_options
def command(data: DataPath, options: ProblemOptions) -> None:
    problem, index_base = options.read_problem(data)
"""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer

from svmopt.arrays import Rows
from svmopt.cli.errors import UsageError
from svmopt.cli.options import positive, refuse
from svmopt.cli.progress import working
from svmopt.errors import InvalidProblem
from svmopt.io.kernel_names import kernel_entry
from svmopt.io.libsvm_data import read_data
from svmopt.kernels import RBF, Kernel, Linear, Polynomial
from svmopt.problems import HardMargin, MarginProblem, SoftMargin

KernelName = Annotated[Literal["linear", "rbf", "polynomial"], typer.Option(help="The kernel.")]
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
Penalty = Annotated[
    Literal["squared", "norm"], typer.Option(help="Half the squared norm of w, or its norm.")
]
Loss = Annotated[
    Literal["hinge", "squared_hinge"] | None,
    typer.Option(help="How slack is charged. By default, hinge."),
]
IndexBase = Annotated[
    int | None,
    typer.Option(
        min=0, max=1, metavar="0|1", help="The first index. By default 1, unless the file has a 0."
    ),
]


@dataclasses.dataclass(frozen=True)
class ProblemOptions:
    """None stands for an option that was left out, so that one given in vain can be refused."""

    kernel: KernelName = "linear"
    gamma: Gamma = None
    degree: Degree = None
    coef0: Coef0 = None
    cost: Cost = None
    hard: Hard = False
    no_bias: NoBias = False
    penalty: Penalty = "squared"
    loss: Loss = None
    index_base: IndexBase = None

    def __post_init__(self) -> None:
        if self.kernel == "linear":
            refuse({"--gamma": self.gamma}, "needs --kernel rbf or --kernel polynomial")
        if self.kernel != "polynomial":
            refuse({"--degree": self.degree, "--coef0": self.coef0}, "needs --kernel polynomial")
        if self.hard:
            refuse({"-C": self.cost, "--loss": self.loss}, "prices slack, and --hard allows none")
        if (self.penalty, self.loss) == ("norm", "squared_hinge"):
            raise UsageError("--loss squared_hinge needs --penalty squared.")

    def read_problem(self, path: Path) -> tuple[MarginProblem, int]:
        """The problem on the rows of a file, and the index base with which they were read."""
        with working("Reading"):
            data = read_data(path, self.index_base)
        if data.X.nnz == 0:
            raise InvalidProblem(f"{path} holds labels, but no index:value pairs to learn from.")
        shared: dict[str, Any] = {
            "kernel": self._kernel(data.X),
            "fit_bias": not self.no_bias,
            "penalty": self.penalty,
        }
        if self.hard:
            return HardMargin(data.X, data.y, **shared), data.index_base
        soft = SoftMargin(data.X, data.y, C=self.cost or 1.0, loss=self.loss or "hinge", **shared)
        return soft, data.index_base

    def _kernel(self, X: Rows) -> Kernel:
        if self.kernel == "linear":
            return Linear()
        gamma = self.gamma or _scale_gamma(X)
        if self.kernel == "rbf":
            return RBF(gamma)
        return Polynomial(self.degree or 3, gamma, self.coef0 or 0.0)


def takes_problem_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of ProblemOptions in place of the command's parameter `options`."""
    own = inspect.signature(command, eval_str=True).parameters
    fields = inspect.signature(ProblemOptions).parameters

    @functools.wraps(command)
    def gathering(**values: Any) -> None:
        options = ProblemOptions(**{name: values.pop(name) for name in fields})
        command(options=options, **values)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (fields.values() if name == "options" else [own[name]])
    ]
    vars(gathering)["__signature__"] = inspect.Signature(parameters)
    gathering.__annotations__ = {p.name: p.annotation for p in parameters}
    return gathering


def describe(problem: MarginProblem) -> dict[str, object]:
    """The problem for a JSON report, with the defaults filled in."""
    soft = problem if isinstance(problem, SoftMargin) else None
    return {
        "problem": "soft" if soft else "hard",
        "rows": problem.X.shape[0],
        "features": problem.X.shape[1],
        "classes": problem.classes,
        "kernel": kernel_entry(problem.kernel),
        "C": soft and soft.C,
        "loss": soft and soft.loss,
        "penalty": problem.penalty,
        "fit_bias": problem.fit_bias,
    }


@np.errstate(all="ignore")
def _scale_gamma(X: Rows) -> float:
    """scikit-learn's "scale": 1/(features · the variance of all entries, the zeros too)."""
    entries = math.prod(X.shape)
    mean = X.data.sum() / entries
    variance = (np.square(X.data - mean).sum() + (entries - X.nnz) * mean**2) / entries
    gamma = float(1 / (X.shape[1] * variance))
    if not 0 < gamma < math.inf:
        raise InvalidProblem(
            f"The data's variance is {variance:g}, which gives no default for gamma. "
            "Scale the data, or pass --gamma."
        )
    return gamma
