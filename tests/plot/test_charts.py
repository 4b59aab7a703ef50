import math

import numpy as np
import pytest

import svmopt as so
from svmopt import losses, plot
from tests.plot.reading import curve, legend


def test_bounds_draws_the_history_and_leaves_out_what_is_infinite(ax):
    history = so.results.History(*np.array([[1, 2, 3], [0, 0, 0], [0, 1, 2], [math.inf, 3, 2]]))
    plot.bounds(history, ax=ax)
    assert curve(ax, "lower").tolist() == [[1, 2, 3], [0, 1, 2]]
    assert curve(ax, "upper")[1] == pytest.approx([math.nan, 3, 2], nan_ok=True)


def test_bounds_end_at_the_certificate(blobs, ax):
    solution = so.solve(so.SoftMargin(*blobs, C=10), so.Subgradient())
    plot.bounds(solution, ax=ax)
    assert curve(ax, "lower")[1, -1] == solution.certificate.lower
    assert curve(ax, "upper")[1, -1] == solution.certificate.upper
    assert ax.get_xscale() == "log"


def with_teacher(kind):
    return lambda X, y, kernel: kind(X, y, so.solve(so.SoftMargin(X, y, kernel=kernel)).model)


RATED = {
    "hinge": so.SoftMargin,
    "squared hinge": lambda X, y, kernel: so.SoftMargin(X, y, kernel=kernel, loss="squared_hinge"),
    "hard": lambda X, y, kernel: so.HardMargin(X + 2 * y[:, None], y, kernel=kernel),
    "hard, as in the notes": lambda X, y, kernel: so.HardMargin(
        X + 2 * y[:, None], y, kernel=kernel, fit_bias=False, penalty="norm"
    ),
    "C.1": with_teacher(so.NormConstrained),
    "D.1": with_teacher(so.BiasOptimized),
}


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(1)], ids=repr)
@pytest.mark.parametrize("name", RATED)
def test_the_measured_gap_stays_under_the_proved_rate(name, kernel, blobs, ax):
    plot.rate(RATED[name](*blobs, kernel=kernel), tol=0.05, max_iter=1500, ax=ax)
    (steps, measured), (same, proved) = curve(ax, "measured"), curve(ax, "proved")
    assert steps.tolist() == same.tolist()
    assert (measured <= proved).all()
    assert measured[-1] < measured[0] / 2


def test_the_rate_in_a_ball_reaches_eps_at_the_papers_count(moons, ax):
    problem = with_teacher(so.NormConstrained)(*moons, so.RBF(1))
    steps, proved = curve(plot.rate(problem, tol=0.25, ax=ax), "proved")
    count = problem.radius**2 / 0.25**2
    assert proved == pytest.approx(0.25 * (1 + count / steps) / 2)


def test_no_rate_is_claimed_for_the_norm_penalty(blobs, ax):
    plot.rate(so.SoftMargin(*blobs, penalty="norm"), max_iter=50, ax=ax)
    assert legend(ax) == ["measured"]


def test_the_path_is_drawn_in_order_of_c(blobs):
    X, y = blobs
    Cs = [0.01, 1, 100]
    solutions = [so.solve(so.SoftMargin(X, y, C=C)) for C in Cs]
    drawn = {
        of: plot.path(solutions[::-1], of) for of in ("rows", "margin", "weights", "multipliers")
    }
    assert curve(drawn["rows"], "support").tolist() == [Cs, [len(s.support) for s in solutions]]
    wrong = [np.sum(s.model.predict(X) != y) for s in solutions]
    assert curve(drawn["rows"], "misclassified")[1].tolist() == wrong
    assert drawn["margin"].lines[0].get_ydata().tolist() == [1 / s.model.norm for s in solutions]
    assert curve(drawn["weights"], "$w_{2}")[1].tolist() == [s.model.w[1] for s in solutions]
    shares = np.array([line.get_ydata() for line in drawn["multipliers"].lines]).T
    assert shares * np.c_[Cs] == pytest.approx(np.array([s.dual for s in solutions]))


def test_only_the_largest_weights_are_named(ax):
    X = np.random.default_rng(0).normal(size=(30, 12))
    plot.path([so.solve(so.SoftMargin(X, X[:, 11] > 0, C=C)) for C in (1, 2)], "weights", ax=ax)
    assert (len(ax.lines), legend(ax)[-2:]) == (12, ["$w_{12}$", "the others"])


def test_losses_are_the_librarys_own_and_differ_in_their_dashes(ax):
    plot.losses("slant", "squared_hinge", "logistic", ax=ax)
    for label in legend(ax):
        z, drawn = curve(ax, label)
        assert drawn.tolist() == getattr(losses, label.replace(" ", "_"))(z).tolist()
    assert len({line.get_linestyle() for line in ax.lines}) == 3


@pytest.mark.parametrize(
    ("loss", "order"),
    [
        ("smooth", ["slant(z)", "smooth(z)", "slant(z − 1/6)", "hinge(z + 1/3)"]),
        ("phi", ["0/1(z)", "φ(z)", "hinge(z)"]),
    ],
)
def test_the_papers_figures_show_the_order_that_they_claim(loss, order, ax):
    plot.sandwich(loss, ax=ax)
    assert sorted(legend(ax)) == sorted(order)
    assert (np.diff([curve(ax, label)[1] for label in order], axis=0) >= -1e-12).all()


def test_bad_input_is_refused(blobs):
    X, y = blobs
    rbf = [so.solve(so.SoftMargin(X, y, C=C, kernel=so.RBF(1))) for C in (1, 2)]
    linear = so.solve(so.SoftMargin(X, y, C=3))
    for message, call in {
        "not Model": lambda: plot.bounds(linear.model),
        "not Solution": lambda: plot.rate(linear),
        "radius=inf": lambda: plot.rate(so.NormConstrained(X, y, linear.model, radius=math.inf)),
        "two values of C": lambda: plot.path(linear),
        "Every entry": lambda: plot.path([linear.model]),
        "share": lambda: plot.path([*rbf, linear]),
        "Only a linear": lambda: plot.path(rbf, "weights"),
        "of must be": lambda: plot.path(rbf, "C"),
        "not 'huber'": lambda: plot.losses("huber"),
        "not 'hinge'": lambda: plot.sandwich("hinge"),
    }.items():
        with pytest.raises(so.InvalidProblem, match=message):
            call()
