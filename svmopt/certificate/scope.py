"""What the checker knows. It refuses all else, since a bound for another problem would be false."""

from __future__ import annotations

from svmopt.errors import InvalidProblem, SvmoptError
from svmopt.kernels import RBF, Linear, Polynomial, Precomputed
from svmopt.problems import StandardForm
from svmopt.terms import Ball, Norm, SquaredNorm


def require_known(form: StandardForm, error: type[SvmoptError] = InvalidProblem) -> None:
    """The checker evaluates kernels and penalties itself, so it takes no one's word for either."""
    if not isinstance(form.kernel, Linear | RBF | Polynomial | Precomputed):
        raise error(f"The checker does not know the kernel {form.kernel}.")
    if form.is_minimax:
        penalties: tuple[type, ...] = (Ball,)
    elif form.is_separation or (form.is_penalised and form.boxes_only):
        penalties = (SquaredNorm, Norm)
    elif form.is_penalised:
        penalties = (SquaredNorm,)
    else:
        raise error("The checker does not know this problem's loss or constraints.")
    if type(form.penalty) not in penalties:
        raise error(f"The checker does not know the penalty {form.penalty} in such a problem.")
