"""Both bounds for any mix of terms, in one pass over the rows if the answer needs no repair."""

from __future__ import annotations

import numpy as np

from svmopt.certificate.conclusion import Checked, certificate_of
from svmopt.certificate.general import lower, repair
from svmopt.certificate.general.measuring import measure_all
from svmopt.certificate.general.recovery import guesses, shared_out
from svmopt.certificate.general.upper import upper_bound
from svmopt.certificate.general.zeros import provable_zeros
from svmopt.certificate.scope import require_general
from svmopt.models.model import Model
from svmopt.problems import Multipliers, StandardForm
from svmopt.support.arrays import Floats


@np.errstate(all="ignore")  # what overflows ends as an infinite bound
def check_general(
    form: StandardForm, model: Model, dual: Multipliers | Floats | None, *, careful: bool
) -> tuple[Checked, float]:
    """The check, and the most by which the model's margins may be off.

    `dual` may be one multiplier a row. Whatever is missing is guessed.
    """
    require_general(form)
    model, repairs = repair.within_bounds(form, model)
    if isinstance(dual, np.ndarray) and not len(form.limits):
        dual = Multipliers(shared_out(form, dual), np.empty(0))
    given = [lower.make_feasible(form, dual)] if isinstance(dual, Multipliers) else []
    (values,), sums = measure_all(form, [model], [point for point, _ in given], careful)
    if not isinstance(dual, Multipliers):
        guessed = guesses(form, model, values, None if dual is None else shared_out(form, dual))
        given = [(lower.make_feasible(form, guess)[0], ()) for guess in guessed]
        sums = measure_all(form, [], [point for point, _ in given], careful)[1]
    lowers = [lower.lower_bound(form, point, v) for (point, _), v in zip(given, sums, strict=True)]
    best = max(range(len(lowers)), key=lambda k: (lowers[k].bound, k))
    below, repaired = lowers[best], repair.make_feasible(form, model, values, careful)
    objective, upper = upper_bound(form, repaired)
    repairs += repaired.repairs + given[best][1] + below.repairs * isinstance(dual, Multipliers)
    # A lower bound of 0 may come from no multipliers at all, so it says nothing about these.
    zeros = provable_zeros(form, repaired, sums[best], upper - below.bound) if below.bound else ()
    certificate = certificate_of(
        form, (below.value, objective), (below.bound, upper), repairs, zeros
    )
    if upper == 0:  # then no multipliers are needed, and those at hand may be far from optimal
        nothing = Multipliers(*map(np.zeros_like, below.multipliers))
        below = below._replace(multipliers=nothing, bound_prices=np.zeros_like(below.bound_prices))
    alpha, prices = below.multipliers
    checked = Checked(
        repaired.model,
        objective,
        form.by_row(alpha),
        certificate,
        below.multipliers,
        form.limits.by_constraint(prices, below.bound_prices),
    )
    return checked, float(values.error[: len(form.row)].max())
