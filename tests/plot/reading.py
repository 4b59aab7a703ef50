"""Read back what a figure shows."""

import numpy as np
from matplotlib.contour import ContourSet


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def artist(ax, label):
    (found,) = [
        child for child in [*ax.lines, *ax.collections] if child.get_label().startswith(label)
    ]
    return found


def points(ax, label):
    return np.asarray(artist(ax, label).get_offsets())


def curve(ax, label):
    return artist(ax, label).get_xydata().T


def level(ax, height):
    """The vertices of the contour at that height."""
    contours = [c for c in ax.collections if isinstance(c, ContourSet) and not c.filled]
    (found,) = [c for c in contours if list(c.levels) == [height]]
    return np.concatenate(found.allsegs[0])
