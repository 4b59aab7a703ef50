import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import sparse

import svmopt as so
from svmopt import plot
from tests.plot.reading import artist, legend, level, points


def test_boundary_margins_and_support_vectors_are_where_they_should_be(square, ax):
    X, y = square
    assert plot.boundary(so.solve(so.HardMargin(X, y)), ax=ax) is ax
    for height in (-1, 0, 1):
        assert level(ax, height)[:, 0] == pytest.approx(1 + height, abs=1e-4)
    assert points(ax, "class no").tolist() == X[:2].tolist()
    assert points(ax, "class yes").tolist() == X[2:].tolist()
    assert points(ax, "support vector").tolist() == X[[0, 2]].tolist()
    assert "slack" not in legend(ax)
    assert pyplot.get_fignums() == []


def test_a_linear_slack_is_as_long_as_slack_over_norm(blobs, ax):
    X, y = blobs
    model = so.solve(so.SoftMargin(X, y)).model
    starts, ends = np.array(
        artist(plot.boundary(model, X, y, ax=ax), "slack").get_segments()
    ).swapaxes(0, 1)
    slack = 1 - y * model.decision_function(X)
    assert starts.tolist() == X[slack > 1e-3].tolist()
    assert np.linalg.norm(ends - starts, axis=1) == pytest.approx(slack[slack > 1e-3] / model.norm)
    assert len(points(ax, "not past its margin")) == np.sum(slack > -1e-3)


def test_a_kernel_slack_ends_on_its_own_margin(moons, ax):
    X, y = moons
    solution = so.solve(so.SoftMargin(X, y, kernel=so.RBF(1)))
    g = solution.model.decision_function
    segments = np.array(artist(plot.boundary(solution.model, X, y, ax=ax), "slack").get_segments())
    signs = [2 * y[(start == X).all(axis=1)][0] - 1 for start in segments[:, 0]]
    assert g(segments[:, 1]) == pytest.approx(signs, abs=0.01)
    assert g(level(ax, 0)) == pytest.approx(0, abs=0.01)
    assert points(ax, "support vector").tolist() == X[solution.support].tolist()


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.2)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [1, 5])
def test_other_widths_are_drawn_against_the_score(kernel, form, width, ax):
    y = np.repeat([-1, 1], 20)
    X = np.random.default_rng(0).normal(size=(40, width)) + 0.5 * y[:, None]
    solution = so.solve(so.SoftMargin(form(X), y, kernel=kernel))
    plot.boundary(solution, ax=ax)
    drawn = np.vstack([points(ax, "class -1"), points(ax, "class 1")])
    assert drawn[:, 0] == pytest.approx(solution.model.decision_function(X))
    assert level(ax, 1)[:, 0] == pytest.approx(1)
    assert drawn[:, 1].std() > 0.5


def test_the_side_view_spreads_rows_along_the_boundary(ax):
    X = np.random.default_rng(0).normal(size=(50, 3)) * [50, 5, 0.1]
    plot.boundary(so.Model.linear([1, 0, 0]), X, np.ones(50), ax=ax)
    assert abs(np.corrcoef(points(ax, "class 1")[:, 1], X[:, 1])[0, 1]) > 0.999
    assert ax.get_xscale() == "symlog"
    assert "logarithmic" in ax.get_xlabel()


def test_a_precomputed_kernel_is_drawn_by_row(blobs, ax):
    X, y = blobs
    plot.boundary(so.solve(so.SoftMargin(X @ X.T, y, kernel=so.Precomputed())), ax=ax)
    assert points(ax, "class 1")[:, 1].tolist() == list(range(15, 30))


def test_a_classifier_that_scales_is_drawn_in_raw_units(square, ax):
    model = so.Model.linear([1, 0], classes=("no", "yes"))
    scaled = so.Classifier([model], model.classes, scaling=([0.5, 1], [-0.5, 0]))
    plot.boundary(scaled, *square, ax=ax)
    assert level(ax, 0)[:, 0] == pytest.approx(1)
    assert [ends[1][0] for ends in artist(ax, "slack").get_segments()] == pytest.approx([-1, 3])


def test_a_constant_function_has_no_boundary(square, ax):
    plot.boundary(so.Model.linear([0, 0], 0.5), *square, ax=ax)
    assert not [label for label in legend(ax) if "g =" in label]


def test_a_crowd_keeps_its_rows_but_not_its_rings_and_slacks(ax):
    X = np.random.default_rng(0).uniform(-0.5, 0.5, (700, 2))
    plot.boundary(so.Model.linear([1, 0]), X, np.ones(700), ax=ax)
    assert len(points(ax, "class 1")) == 700
    assert legend(ax)[-1] == "not past its margin: 700 rows, not ringed"
    assert "slack" not in legend(ax)


def test_the_callers_limits_are_kept(square, ax):
    ax.set(xlim=(-9, 9), ylim=(-7, 7))
    plot.boundary(so.solve(so.HardMargin(*square)), ax=ax)
    assert (ax.get_xlim(), ax.get_ylim()) == ((-9, 9), (-7, 7))
    assert level(ax, 0)[:, 1].max() == pytest.approx(7)


def test_labels_and_names_stay_text(square, ax):
    X = pd.DataFrame(square[0], columns=[r"$\frac$", "a\nb"])
    plot.boundary(so.Model.linear([1, 0]), X, ["$_$", "$_$", "_x", "_x"], ax=ax)
    ax.figure.draw_without_rendering()  # as mathematics, these would not even parse
    assert legend(ax)[:2] == [r"class \$_\$", "class _x"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$\frac\$", r"a\nb")


def test_classes_differ_in_shape_and_the_legend_hides_nothing(blobs):
    ax = plot.boundary(so.solve(so.SoftMargin(*blobs)))
    shapes = [len(artist(ax, name).get_paths()[0].vertices) for name in ("class -1", "class 1")]
    assert shapes[0] != shapes[1]
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert 0 <= box.y0 < box.y1 <= ax.xaxis.label.get_window_extent().y0


@pytest.mark.parametrize("precomputed", [False, True])
def test_a_teacher_beside_its_sparse_model(moons, precomputed):
    X, y = moons
    gram = np.exp(-((X[:, None] - X) ** 2).sum(axis=2))
    rows, kernel = (gram, so.Precomputed()) if precomputed else (X, so.RBF(1))
    teacher = so.solve(so.SoftMargin(rows, y, kernel=kernel)).model
    problem = so.NormConstrained(rows, y, teacher)
    model = so.sparsify(problem).model
    for ax, shown in zip(plot.imitation(problem, model), (teacher, model), strict=True):
        assert len(points(ax, "vector")) == shown.size
        assert f"{shown.size} vectors, {np.mean(shown.predict(rows) != y):.1%}" in ax.get_title()
    assert ("teacher's boundary" in legend(ax)) != precomputed


def test_bad_input_is_refused_before_a_figure_opens(square):
    X, y = square
    line = so.Model.linear([1, 0], classes=("no", "yes"))
    three = so.Classifier([so.Model.linear([1, 0])] * 3, [1, 2, 3])
    imitated = so.NormConstrained(X, y, line)
    for message, call in {
        "Pass X and y too": lambda: plot.boundary(line),
        "together": lambda: plot.boundary(line, X),
        "not str": lambda: plot.boundary("model", X, y),
        "label 'a'": lambda: plot.boundary(line, X, list("aabb")),
        "3 features": lambda: plot.boundary(line, np.ones((4, 3)), y),
        "no rows": lambda: plot.boundary(line, X[:0], y[:0]),
        "dual must": lambda: plot.boundary(line, X, y, dual=[1]),
        "has 3": lambda: plot.boundary(three, X, y),
        "one Matplotlib Axes": lambda: plot.boundary(line, X, y, ax=[]),
        "not HardMargin": lambda: plot.imitation(so.HardMargin(X, y), line),
        "not Sparsified": lambda: plot.imitation(imitated, so.sparsify(imitated)),
        "two Matplotlib Axes": lambda: plot.imitation(imitated, line, axes=3),
    }.items():
        with pytest.raises(so.InvalidProblem, match=message):
            call()
    assert pyplot.get_fignums() == []
