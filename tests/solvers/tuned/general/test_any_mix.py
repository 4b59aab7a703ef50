"""The tuned engine on any mix of terms: known answers, random mixes, prices, paths and limits."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer

import svmopt as so
from svmopt import terms
from svmopt.solvers.tuned.general import engine
from svmopt.terms import L1, Ball, Bounds, Hinge, LinearConstraint, Logistic, ScoreConstraint
from tests.mixes import by_the_textbook, random_mix

X = np.array([[0, 1], [2, 0], [3, 3], [5, 1], [1, 4], [4, 5]])
Y = [-1, 1, -1, 1, -1, 1]
NO_GRAM_MATRIX = so.Tuned(cache_mb=0.5)  # for the 160 rows of `cloud`


def soft(**options):
    return so.SoftMargin(X, Y, **options)


def cloud(rows=160, features=5):
    """Rows, labels, and the weights of a difference between two groups' means."""
    rng = np.random.default_rng(0)
    data = rng.normal(size=(rows, features))
    labels = np.sign(data[:, 0] - data[:, 1] / 2 + rng.normal(size=rows) / 2)
    group = data[:, 0] > 0.3
    return data, labels, np.where(group, 1 / group.sum(), -1 / (~group).sum())


@pytest.fixture
def by_decomposition(monkeypatch):
    monkeypatch.setattr(engine, "MATRICES_HELD", np.inf)


KNOWN = {
    "huber hinge": (soft(C=0.25, loss=terms.HuberHinge(0.5)), "47/80"),
    "pinball": (soft(loss=terms.Pinball(0.5)), "136/45"),
    "two hinges": (soft(C=0.25, loss=Hinge() + 2 * Hinge(0)), "40/49"),
    "logistic": (soft(loss=Logistic()), 2.6588675),
    "l1": (soft(C=0.375, penalty=L1()), "8/5"),
    "twin columns": (so.SoftMargin(X[:, [0, 1, 0]], Y, penalty=L1()), "3"),
    "hard l1": (so.HardMargin(X, Y, penalty=L1()), "14"),
    "elastic net": (soft(penalty=terms.ElasticNet(0.5)), "377/144"),
    "ball": (soft(penalty=Ball(0.5)), 2.7350889),
    "non-negative": (soft(constraints=[Bounds(0)]), "26/9"),
    "sum to one": (soft(constraints=[LinearConstraint([[1, 1]], 1, 1)]), "13/4"),
    "equal means": (soft(constraints=[ScoreConstraint(X[[3, 0]], -1, 1, [1, -1])]), "39/10"),
    "positive": (soft(constraints=[ScoreConstraint([[3, 3]], 1)]), "118/49"),
    "ball that holds a separator": (soft(penalty=Ball(100)), "0"),
    "no data": (so.SoftMargin(0 * X, Y, penalty=L1()), "6"),
    "bound on an empty column": (so.SoftMargin(0 * X, Y, constraints=[Bounds(2)]), "10"),
}


@pytest.mark.parametrize(("problem", "optimum"), KNOWN.values(), ids=KNOWN)
def test_known_optima(problem, optimum):
    solution = so.solve(problem, tol=1e-11)
    assert solution.status == "optimal"
    if isinstance(optimum, str):
        assert solution.certificate.lower <= Fraction(optimum) <= solution.certificate.upper
    else:
        assert solution.objective == pytest.approx(optimum, abs=1e-7)


@pytest.mark.parametrize(
    "problem",
    [
        so.HardMargin([[0], [1]], [1, -1], constraints=[Bounds(0)]),
        soft(constraints=[Bounds(0), LinearConstraint([[1, 1]], -2, -1)]),
    ],
)
def test_it_ends_where_no_model_is_feasible(problem):
    with pytest.raises(so.Infeasible):
        so.solve(problem)
    with np.errstate(all="ignore"):
        uppers = [iterate.upper for iterate in engine.run(problem, 1e-6, None, None)]
    assert len(uppers) < 150
    assert min(uppers) == np.inf


@pytest.mark.parametrize("seed", range(40))
def test_random_mixes_agree_with_the_textbook(seed):
    solution = so.solve(problem := random_mix(seed), tol=1e-9)
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(by_the_textbook(problem)[0], rel=1e-6)


@pytest.mark.usefixtures("by_decomposition")
def test_decomposition_solves_random_mixes():
    problems = [p for p in map(random_mix, range(70)) if not p.kernel.is_linear]
    assert {so.solve(problem).status for problem in problems} == {"optimal"}


@pytest.mark.parametrize("loss", ["hinge", terms.HuberHinge(0.5), Logistic(), None])
@pytest.mark.parametrize("penalty", ["norm", L1(), terms.ElasticNet(0.5)])
def test_unscaled_data(loss, penalty):
    data, labels = load_breast_cancer(return_X_y=True)
    options = {"penalty": penalty, "constraints": [LinearConstraint(np.ones(30), upper=-1)]}
    if loss is None:  # its weights are in the thousands, far from where the steps start
        problem = so.HardMargin(data, labels, penalty=penalty)
    else:
        problem = so.SoftMargin(data, labels, C=100, loss=loss, **options)
    assert so.solve(problem).status == "optimal"


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-10])
@pytest.mark.parametrize("shape", [(60, 12), (20, 60)], ids=["tall", "wide"])
def test_weights_and_multipliers_rest_exactly(shape, tol):
    data, labels, _ = cloud(*shape)
    problem = so.SoftMargin(data, labels, C=0.5, penalty=L1(), constraints=[Bounds(-0.1, 0.3)])
    solution, textbook = so.solve(problem, tol=tol), by_the_textbook(problem)[1]
    for value in (0.0, -0.1, 0.3):
        resting = np.abs(textbook.w - value) < 1e-6
        assert resting.any()
        assert np.array_equal(solution.model.w == value, resting)
    assert not solution.dual[labels * textbook.decision_function(data) > 1.001].any()


def test_a_kernel_model_is_a_sum_over_its_support():
    data, labels, _ = cloud()
    solution = so.solve(so.SoftMargin(data, labels, kernel=so.RBF(0.1), penalty=Ball(6)))
    assert solution.model.size == len(solution.support) < 120


def _constraint(kind, shift):
    data, _, contrast = cloud()
    return {
        "lower bound": Bounds([-np.inf, shift, -np.inf, -np.inf, -np.inf]),
        "upper bound": Bounds(upper=[0.4 + shift, 9, 9, 9, 9]),
        "inequality": LinearConstraint([[1, -1, 0, 0, 0]], upper=0.5 + shift),
        "equality": LinearConstraint(np.ones(5), 3 + shift, 3 + shift),
        "fairness": ScoreConstraint(data, -0.2, 0.2 + shift, contrast),
        "score": ScoreConstraint([[-1, 1, 0, 0, 0]], lower=0.5 + shift),
        "fixed score": ScoreConstraint([[1, -1, 0, 0, 0]], shift, shift),
    }[kind]


ON_SCORES = ["fairness", "score", "fixed score"]
ON_WEIGHTS = ["lower bound", "upper bound", "inequality", "equality"]


@pytest.mark.parametrize(
    ("kind", "kernel", "method"),
    [(kind, so.Linear(), None) for kind in ON_WEIGHTS + ON_SCORES]
    + [(kind, so.RBF(0.2), method) for kind in ON_SCORES for method in (None, NO_GRAM_MATRIX)],
)
@pytest.mark.parametrize(("loss", "penalty"), [("hinge", "squared"), (Logistic(), Ball(2))])
def test_a_price_is_the_slope_of_the_optimum(kind, kernel, method, loss, penalty):
    def solved(shift):
        options = {"loss": loss, "penalty": penalty, "constraints": [_constraint(kind, shift)]}
        return so.solve(so.SoftMargin(*cloud()[:2], kernel=kernel, **options), method, tol=1e-9)

    slope = (solved(1e-5).objective - solved(-1e-5).objective) / 2e-5
    assert abs(slope) > 1
    assert solved(0.0).prices[0].sum() == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("precomputed", [False, True])
def test_decomposition_with_repeated_rows_and_weights(precomputed):
    data, labels, contrast = (np.concatenate([part, part[:60]]) for part in cloud())
    gram = np.exp(-cdist(data, data, "sqeuclidean") / 5)
    data, kernel = (gram, so.Precomputed()) if precomputed else (data, so.RBF(0.2))
    problem = so.SoftMargin(
        data,
        labels,
        kernel=kernel,
        loss=terms.HuberHinge(0.5) + Hinge(0),
        sample_weight=np.arange(220) % 3,
        constraints=[ScoreConstraint(data, -1, 0.1, contrast), ScoreConstraint(data[:9], 0.2)],
    )
    lean, whole = so.solve(problem, NO_GRAM_MATRIX), so.solve(problem)
    assert lean.status == whole.status == "optimal"
    assert lean.objective == pytest.approx(whole.objective, rel=1e-6)


def test_an_l1_path_lets_features_in():
    data, labels, _ = cloud(80, 10)
    problem, Cs = so.SoftMargin(data, labels, loss=Logistic(), penalty=L1()), [30, 0.01, 0.05, 0.4]
    path = so.solve_path(problem, Cs)
    assert [(s.problem.C, s.status) for s in path] == [(C, "optimal") for C in Cs]
    counts = [np.count_nonzero(solution.model.w) for solution in path]
    assert 0 == counts[1] < counts[2] < counts[3] < counts[0] == 10


@pytest.mark.parametrize("method", [None, NO_GRAM_MATRIX])
@pytest.mark.parametrize("penalty", ["squared", "norm"])
def test_a_path_with_a_constraint_matches_single_solves(method, penalty):
    options = {"kernel": so.RBF(0.2), "penalty": penalty, "loss": Logistic()}
    problem = so.SoftMargin(*cloud()[:2], constraints=[_constraint("fairness", 0)], **options)
    for solution in so.solve_path(problem, [0.5, 1, 2], method):
        assert solution.objective == pytest.approx(so.solve(solution.problem).objective, rel=1e-6)


def test_a_start_saves_work():
    fair = [_constraint("fairness", 0)]
    problem = so.SoftMargin(*cloud()[:2], kernel=so.RBF(0.2), loss=Logistic(), constraints=fair)
    cold, rough = (so.solve(problem, NO_GRAM_MATRIX, tol=tol) for tol in (1e-6, 1e-4))
    assert so.solve(problem, NO_GRAM_MATRIX, start=rough).iterations < cold.iterations
    assert so.solve(problem, start=cold).iterations == 1
    assert so.solve(problem, start=rough.model).status == "optimal"


@pytest.mark.parametrize("method", [None, NO_GRAM_MATRIX])
def test_the_callback_and_the_budget(method):
    problem, steps = so.SoftMargin(*cloud()[:2], kernel=so.RBF(0.2), loss=Logistic()), []
    solution = so.solve(problem, method, callback=steps.append)
    assert [step.iteration for step in steps] == list(range(1, solution.iterations + 1))
    assert so.certify(problem, steps[-1].model, steps[-1].dual).gap <= 1e-6
    with pytest.warns(so.ConvergenceWarning):
        early = so.solve(problem, method, max_iter=3)
    assert (early.status, early.iterations) == ("iteration_limit", 3)
    assert early.certificate.lower <= solution.objective <= early.certificate.upper < np.inf


def test_problems_past_the_limits_are_refused():
    data, labels, _ = cloud(600)
    many = [ScoreConstraint(data, upper=2)]
    with pytest.raises(so.SolverFailed, match="Raise cache_mb"):
        so.solve(so.SoftMargin(data, labels, kernel=so.RBF(1), constraints=many), NO_GRAM_MATRIX)
    huge = so.SoftMargin(sparse.eye_array(10_002), [-1, 1] * 5001, penalty="norm", loss=Logistic())
    with pytest.raises(so.SolverFailed, match="10,000 rows"):
        so.solve(huge)
