"""A picture of the plane that takes clicks. Its other half is board.js."""

from __future__ import annotations

from pathlib import Path

from anywidget import AnyWidget
from traitlets import Dict, Int, List, Unicode

from svmopt.playground.figures import BOARD_INCHES, FRAME
from svmopt.playground.points import MOST_POINTS, REACH


class Board(AnyWidget):
    """The browser edits `points`, giving a new one the class `label`. Python sets `picture`."""

    _esm = Path(__file__).with_name("board.js").read_text(encoding="utf-8")

    points: List[list[float]] = List().tag(sync=True)
    label = Int(1).tag(sync=True)
    picture = Unicode().tag(sync=True)
    geometry = Dict(
        {"size": BOARD_INCHES, "frame": FRAME, "reach": REACH, "most": MOST_POINTS}
    ).tag(sync=True)
