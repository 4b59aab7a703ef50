"""Any mix of terms on data chosen to hurt, with perturbed and wild answers, judged by FLINT.

python -m tests.certificate.hurting_terms [CASES [FIRST_SEED]]
"""

import sys
import warnings
from collections import Counter

import numpy as np
from flint import arb

import svmopt as so
from svmopt import terms
from svmopt.certificate import check
from svmopt.problems import Multipliers, form_of
from tests import mixes, oracle
from tests.certificate import hurting


def drawn(seed):
    """A problem, a model and perhaps multipliers; or None if the data is refused."""
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    shape, name = pick(hurting.SHAPES), pick(["linear", "linear", *hurting.KERNELS])
    case = hurting.Case(shape, name, "hinge", rng.integers(2, 7), pick([True, False]), 0, seed)
    (X, kernel), y = case.rows_and_kernel(), rng.permutation(np.arange(case.rows) % 2)
    options = {"kernel": kernel, "fit_bias": bool(rng.random() < 0.7)}
    weights = np.where(np.arange(case.rows) < 2, 1, rng.choice([0, 1e-320, 0.3, 1, 1], case.rows))
    weights[[np.argmax(y), np.argmin(y)]] = 1
    soft = {"C": 10 ** rng.uniform(-2, 4), "sample_weight": pick([None, weights])}
    if X.shape[1] > 300:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", so.ConvergenceWarning)
            plain = so.solve(so.SoftMargin(X, y, **options, **soft), max_iter=30)
        offered = _constraints(rng, X, plain.model)
        options["constraints"] = [pick(offered) for _ in range(rng.integers(4))]
        options["penalty"] = pick(mixes.PENALTIES if kernel.is_linear else mixes.ON_ANY_KERNEL)
        if loss := pick(mixes.LOSSES):
            problem = so.SoftMargin(X, y, loss=loss, **options, **soft)
        else:
            problem = so.HardMargin(X, y, **options)
    except so.InvalidProblem:
        return None

    def shaken(values):
        how = pick(["not", "a little", "a little", "a little", "wildly"])
        noise = rng.normal(size=np.shape(values))
        if how == "wildly":
            return noise * 10 ** rng.uniform(-300, 300, pick([None, np.shape(values)]))
        return values * (1 + (how != "not") * 10 ** rng.uniform(-16, 0) * noise)

    model, form = plain.model, form_of(problem)
    model = so.Model(kernel, model.centers, shaken(model.coef), float(shaken(model.bias)))
    if kernel.is_linear and rng.random() < 0.5:
        model = so.Model.linear(shaken(plain.model.w), model.bias)
    alpha = shaken(plain.dual[form.row] * pick([1, 0.5, 1e-3]))
    prices = shaken(rng.normal(size=len(form.limits)) * plain.dual.max() * pick([1e-9, 1e-3, 1]))
    dual = Multipliers(alpha, prices) if form.is_general else form.by_row(alpha)
    return problem, model, pick([dual, dual, None]), pick([1e-6, 1e-15])


def _constraints(rng, X, model):
    """The model meets each of them to within rounding, or nearly so."""
    scores, few = model.decision_function(X), X[[0, 1]]
    weights = rng.normal(size=len(scores)) * rng.choice([1, 1, 1e-200, 1e80])
    contrast = weights - weights.mean()
    found = [
        terms.ScoreConstraint(X, lower=weights @ scores, weights=weights),
        terms.ScoreConstraint(X, contrast @ scores, contrast @ scores, contrast),
        terms.ScoreConstraint(few, upper=scores[:2]),
        terms.ScoreConstraint(few, scores[:2] - 0.1, scores[:2] + 1e-9),
    ]
    if model.kernel.is_linear:
        w, A = model.w, rng.normal(size=(2, X.shape[1]))
        found += [
            terms.Bounds(lower=np.minimum(w, 0), upper=np.where(w > 0, np.inf, 0)),
            terms.Bounds(lower=w / 2 - np.abs(w) / 2),
            terms.Bounds(upper=w),
            terms.LinearConstraint(A, lower=A @ w),
            terms.LinearConstraint(A[0], A[0] @ w, A[0] @ w),
        ]
    return found


def _norm(kernel, points, centers, coef):
    if isinstance(kernel, so.Precomputed):
        points = points[centers]
    sums = oracle.times(oracle.kernel_matrix(kernel, points, centers), coef)
    return max(arb(0), _dot(coef, sums).mid()).sqrt().mid()


def _dot(a, b):
    return sum((arb(x) * z for x, z in zip(a, b, strict=True)), arb(0))


@oracle.precisely
def objective(problem, model):
    """From the definitions of the pieces, whatever the constraints say."""
    form, kernel = form_of(problem), problem.kernel
    centers, coef = (model.w[None, :], [1.0]) if kernel.is_linear else (model.centers, model.coef)
    coef = np.asarray(coef).tolist()
    scores = oracle.times(oracle.kernel_matrix(kernel, form.X, centers), coef)
    norm = _norm(kernel, form.X if kernel.is_precomputed else centers, centers, coef)
    paid = norm if form.penalty.degree == 1 else arb(0)
    if (r := form.penalty.l1_share) is not None:
        paid = (1 - arb(r)) * norm * norm / 2
        paid += r * sum(abs(arb(x)) for x in model.w.tolist()) if r else 0
    for j in np.flatnonzero((form.weight > 0) & ~form.is_constraint):
        e = (form.target[j] - float(form.sign[j]) * (scores[form.row[j]] + model.bias)).mid()
        curvature, ceiling = float(form.unit_curvature[j]), arb(form.unit_ceiling[j])
        if form.logistic[j]:
            paid += _cost(form, j) * (max(e, arb(0)) + (-min(abs(e), arb(1e4))).exp().log1p())
        elif e > 0:
            slope = min((e / curvature).mid(), ceiling) if curvature else ceiling
            paid += _cost(form, j) * slope * (e - curvature * slope / 2)
    return paid.mid()


def _cost(form, j):
    return arb(form.C * form.weight[j]) * float(form.multiple[j])


@oracle.precisely
def dual_objective(problem, checked):
    """That of the checker's multipliers, once they meet their boxes and equality exactly."""
    form, limits, count = form_of(problem), form_of(problem).limits, len(form_of(problem).row)
    alpha, prices = checked.multipliers or (form.by_piece(checked.dual), np.empty(0))
    alpha = [
        min(arb(a), (_cost(form, j) * form.unit_ceiling[j]).mid()) if a > 0 else arb(0)
        for j, a in enumerate(alpha.tolist())
    ]
    both, bias = alpha + list(map(arb, prices.tolist())), list(map(arb, form.sign.tolist()))
    for k, has_bias in enumerate(limits.has_bias):
        bias.append(
            sum(map(arb, limits.weight[limits.owner == k].tolist()), arb(0)) * int(has_bias)
        )
    if form.fit_bias:
        pulls = [(m * c).mid() for m, c in zip(both, bias, strict=True)]
        up, down = (sum((abs(p) for p in pulls if s * p > 0), arb(0)).mid() for s in (1, -1))
        both = [
            (m * min(up, down) / (up if p > 0 else down)).mid() if p != 0 else m
            for m, p in zip(both, pulls, strict=True)
        ]
    coef = [arb(0)] * limits.points.shape[0]
    for j, m in enumerate(both[:count]):
        coef[form.row[j]] += m * float(form.sign[j])
    for k, point, weight in zip(limits.owner, limits.point, limits.weight.tolist(), strict=True):
        coef[point] += both[count + k] * weight
    gain = _side_gain(both[count:], limits.lower, limits.upper)
    if form.kernel.is_linear:
        v = [_dot(column, coef) for column in oracle.dense(limits.points).T.tolist()]
        if limits.has_bounds:
            pairs = zip(problem.constraints, checked.prices, strict=True)
            mu = sum(p for c, p in pairs if isinstance(c, terms.Bounds)).tolist()
            gain += _side_gain(mu, limits.w_lower, limits.w_upper)
            v = [x + m for x, m in zip(v, mu, strict=True)]
        v = [abs(x.mid()) for x in v]
        norm = _dot(v, v).sqrt().mid()
    else:
        everyone = np.arange(len(coef)) if form.kernel.is_precomputed else limits.points
        v, norm = [], _norm(form.kernel, limits.points, everyone, coef)
    r, excess, price = form.penalty.l1_share, arb(1), arb(0)
    if r == 1 or form.penalty.degree == 1:
        excess = max(excess, *(v if r else [norm]))
    elif r is None:
        price = form.radius * norm
    else:
        over = [max((x - r).mid(), arb(0)) for x in v] if r else [norm]
        price = _dot(over, over) / (2 * (1 - arb(r)))
    gain /= excess
    for j, a in enumerate((m / excess).mid() for m in both[:count]):
        if a > 0:
            gain += a * form.target[j] - a * a * form.unit_curvature[j] / _cost(form, j) / 2
            if form.logistic[j] and 0 < (p := (a / _cost(form, j)).mid()) < 1:
                gain -= _cost(form, j) * (p * p.log() + (1 - p) * (-p).log1p())
    return max(arb(0), (gain - price).mid())


def _side_gain(prices, lower, upper):
    sides = zip(prices, lower.tolist(), upper.tolist(), strict=True)
    return sum((arb(p) * (low if p > 0 else high) for p, low, high in sides if p != 0), arb(0))


def outcome(seed):
    if (case := drawn(seed)) is None:
        return "refused"
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        checked = check(*case)
    problem, bounds = case[0], checked.certificate
    if not bounds.lower <= bounds.upper or bounds.lower < 0:
        return "MISS: the bounds cross"
    if form_of(problem).is_separation:  # which hurting.py covers
        return "refused"
    if bounds.lower > 0 and not dual_objective(problem, checked) >= bounds.lower:
        return "MISS: the multipliers do not attain the lower bound"
    if bounds.upper < np.inf and not objective(problem, checked.model) <= bounds.upper:
        return "MISS: the model does not attain the upper bound"
    return (
        f"lower {'>' if bounds.lower else '='} 0, upper {'<' if bounds.upper < np.inf else '='} ∞"
    )


if __name__ == "__main__":
    count, start = map(int, [*sys.argv[1:], *["10000", "0"][len(sys.argv) - 1 :]])
    counts = Counter()
    for seed in range(start, start + count):
        counts.update([found := outcome(seed)])
        if "MISS" in found:
            print(found, seed, flush=True)
    for name in sorted(counts):
        print(f"{counts[name]:>8,}  {name}")
    sys.exit(any("MISS" in name for name in counts))
