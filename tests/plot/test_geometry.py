import numpy as np
import pytest
from matplotlib.text import Annotation

import svmopt as so
from svmopt import plot
from tests.plot.reading import artist, curve, legend, points


def test_contours_are_labelled_with_their_height_and_the_arrow_is_w(ax):
    model = so.Model.linear([3, 4], -1)
    plot.contours(model, ax=ax)
    (arrow,) = [text for text in ax.texts if isinstance(text, Annotation)]
    labels = [text for text in ax.texts if text is not arrow]
    heights = [float(text.get_text()[4:].replace("−", "-")) for text in labels]
    assert 0 in heights
    places = [text.get_position() for text in labels]
    assert model.decision_function(places) == pytest.approx(heights, abs=1e-6)
    rise = np.diff(sorted(heights))[0]
    assert np.subtract(arrow.xy, arrow.xyann) == pytest.approx(rise * model.w / 25)
    assert legend(ax)[-1].endswith("= 5")


def test_contours_of_a_kernel_model_have_no_arrow(moons, ax):
    plot.contours(so.solve(so.SoftMargin(*moons, kernel=so.RBF(1))), ax=ax)
    assert legend(ax) == ["class 0", "class 1", "contours of $g$"]


def test_a_stem_rises_from_each_row_to_the_plane(square):
    ax = plot.plane(so.Model.linear([1, 0], -1), *square)
    ax.figure.draw_without_rendering()
    stems = [np.array(line.get_data_3d()).T for line in ax.lines if len(line.get_data_3d()[0])]
    assert [stem[1].tolist() for stem in stems] == [[a, b, a - 1] for a, b in square[0]]
    assert all(stem[0, 2] == 0 for stem in stems)


def test_hulls_that_are_apart_show_their_nearest_points(ax):
    plot.hulls([[0, -1], [0, 1], [-1, 0], [-0.5, 0], [2, 0], [3, 1]], [0, 0, 0, 0, 1, 1], ax=ax)
    corners = [set(map(tuple, patch.get_xy())) for patch in ax.patches]
    assert corners == [{(0, -1), (0, 1), (-1, 0)}, {(2, 0), (3, 1)}]
    assert curve(ax, "nearest points") == pytest.approx(np.array([[0, 2], [0, 0]]), abs=1e-3)
    assert artist(ax, "widest boundary").get_xy1() == pytest.approx((1, 0), abs=1e-3)
    assert ax.get_title().endswith("the margin is 1")


def test_hulls_that_meet_show_the_witness(ax):
    plot.hulls([[0, 0], [4, 4], [0, 2], [2, 0]], [0, 0, 1, 1], ax=ax)
    assert curve(ax, "witness").ravel() == pytest.approx([1, 1])
    assert len(points(ax, "row with weight")) == 4
    assert "widest boundary" not in legend(ax)


def test_figures_of_the_plane_refuse_other_data(ax):
    with pytest.raises(so.InvalidProblem, match="two features"):
        plot.hulls(np.eye(3), [0, 0, 1])
    with pytest.raises(so.InvalidProblem, match="two features"):
        plot.contours(so.Model.linear([1, 2, 3]))
    with pytest.raises(so.InvalidProblem, match="projection"):
        plot.plane(so.Model.linear([1, 2]), ax=ax)
