"""Losses and penalties, a file each."""

from svmopt.terms.ball import Ball
from svmopt.terms.base import Loss, Part, Penalty, Piece
from svmopt.terms.hinge import Hinge
from svmopt.terms.norm import Norm
from svmopt.terms.squared_hinge import SquaredHinge
from svmopt.terms.squared_norm import SquaredNorm

__all__ = [
    "LOSS_NAMED",
    "PENALTY_NAMED",
    "Ball",
    "Hinge",
    "Loss",
    "Norm",
    "Part",
    "Penalty",
    "Piece",
    "SquaredHinge",
    "SquaredNorm",
]

# What `loss=` and `penalty=` take.
LOSS_NAMED: dict[str, Loss] = {"hinge": Hinge(), "squared_hinge": SquaredHinge()}
PENALTY_NAMED: dict[str, Penalty] = {"squared": SquaredNorm(), "norm": Norm()}
