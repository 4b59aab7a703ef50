"""A loss as plain data, which a proof can state and a file can hold."""

from __future__ import annotations

from dataclasses import dataclass

from svmopt.terms.base import Loss, Piece


@dataclass(frozen=True, repr=False)
class ListedLoss(Loss):
    """All that is kept of a user's own loss: the name of its class, and its pieces."""

    name: str
    listed: tuple[Piece, ...]

    def pieces(self) -> list[Piece]:
        return list(self.listed)

    def __repr__(self) -> str:
        return f"<{self.name!a}, of {len(self.listed)} piece{'s' * (len(self.listed) > 1)}>"
