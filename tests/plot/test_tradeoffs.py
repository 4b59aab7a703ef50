import pytest

import svmopt as so
from svmopt import plot
from svmopt.compression.distillation.report import Compressed

ALWAYS, NEVER = (so.Model(so.RBF(1), [[0]], [0], bias) for bias in (1, -1))
RESULTS = [
    Compressed(ALWAYS, 8, 90, 100, 1, 0.05, 1, 0, None),
    Compressed(NEVER, 2, 90, 100, 9, 0.15, 1, 0, None),
]
TEST = [[0], [1], [2], [3]], [1, 1, 1, -1]


def curves(ax):
    return [list(line.get_ydata()) for line in ax.lines]


def test_disagreement_and_its_bound_in_order_of_size(ax):
    assert curves(plot.tradeoff(RESULTS, ax=ax)) == [[0.09, 0.01], [0.15, 0.05]]
    assert list(ax.lines[0].get_xdata()) == [2, 8]
    ax.figure.draw_without_rendering()


def test_test_errors_beside_the_teachers(ax):
    plot.tradeoff(RESULTS, *TEST, teacher=ALWAYS, ax=ax)
    assert curves(ax) == [[0.75, 0.25], [0.25, 0.25]]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([RESULTS[0]], {}, "list from compress_path"),
        ([RESULTS, TEST[0]], {}, "both X and y"),
        ([RESULTS], {"teacher": ALWAYS}, "both X and y"),
        ([RESULTS, TEST[0], list("abab")], {}, "none of the model's classes"),
        ([[Compressed(ALWAYS, 1, 5, 0, 0, 1, 1, 0, None)]], {}, "too few rows"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(so.InvalidProblem, match=message):
        plot.tradeoff(*arguments, **options)
