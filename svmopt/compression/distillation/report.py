"""What `compress` and `compress_path` return."""

from __future__ import annotations

import math
from dataclasses import dataclass

from svmopt.compression.distillation.fidelity import CONFIDENCE
from svmopt.models.classifier import Classifier
from svmopt.models.model import Model
from svmopt.results import Report
from svmopt.support.rounding import rounded_up

FRESH_ROWS = "for new rows like those held out; if the teacher trained on those, it may be too low"


@dataclass(frozen=True, eq=False, repr=False)
class Compressed(Report):
    """A small model, and what it lost.

    Attributes
    ----------
    model : Model or Classifier
        It takes rows as the teacher does.
    size, teacher_size : int
        The number of distinct centres in each.
    held_out, disagreements : int
        Of `held_out` distinct rows that it was not fitted to, it gave another label than the
        teacher on `disagreements`.
    disagreement_bound : float
        With 95% confidence, it disagrees on at most this share of such rows.
    distance, bias_difference : float
        For every input x and every pair of classes, the two decision values differ by at most
        `distance`·√K(x, x) + `bias_difference`. With the RBF kernel, K(x, x) is 1.
    violation : float or None
        An upper bound on the paper's f over all the rows, or None without labels.
    """

    model: Model | Classifier
    size: int
    teacher_size: int
    held_out: int
    disagreements: int
    disagreement_bound: float
    distance: float
    bias_difference: float
    violation: float | None

    @property
    def disagreement(self) -> float:
        """The share of the held-out rows whose label changed, or NaN if there are none."""
        return self.disagreements / self.held_out if self.held_out else math.nan

    @property
    def guaranteed(self) -> bool:
        """Whether f ≤ ½ was shown, which is the condition of the paper's guarantee."""
        return self.violation is not None and self.violation <= 0.5

    def _facts(self) -> dict[str, object]:
        facts: dict[str, object] = {
            "size": f"{self.size:,}; the teacher's is {self.teacher_size:,}"
        }
        if self.size == self.teacher_size:
            facts["lost"] = "nothing: this is the teacher itself"
        else:
            facts |= self._on_held_out_rows()
            facts["any input"] = f"the decision values differ by at most {self._difference()}"
        if self.violation is None:
            return facts | {"f": "not measured, as no labels were given"}
        verdict = "holds" if self.guaranteed else "is not claimed"
        return facts | {"f": f"{_up(self.violation)}; the paper's guarantee, f ≤ ½, {verdict}"}

    def _on_held_out_rows(self) -> dict[str, object]:
        if not self.held_out:
            return {"disagreement": "unknown: there were too few distinct rows to hold any out"}
        return {
            "disagreement": f"{self.disagreement:.2%}: {self.disagreements:,} of "
            f"{self.held_out:,} held-out rows",
            f"{CONFIDENCE:.0%} bound": f"{_up(100 * self.disagreement_bound)}%, {FRESH_ROWS}",
        }

    def _difference(self) -> str:
        pair = self.model.pairs[0] if isinstance(self.model, Classifier) else self.model
        if pair.kernel.is_radial:
            return _up(self.distance + self.bias_difference)
        return f"{_up(self.distance)}·√K(x, x) + {_up(self.bias_difference)}"


def _up(bound: float) -> str:
    return rounded_up(bound, digits=3)
