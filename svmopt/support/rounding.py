"""Bounds in print. They are rounded outwards, so that they stay true."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context


def rounded_down(bound: float, digits: int = 12) -> str:
    """A lower bound that is still one as printed."""
    return _rounded(bound, digits, ROUND_FLOOR)


def rounded_up(bound: float, digits: int = 12) -> str:
    """An upper bound that is still one as printed."""
    return _rounded(bound, digits, ROUND_CEILING)


def _rounded(value: float, digits: int, direction: str) -> str:
    return f"{float(Context(digits, direction).create_decimal(value)):.{digits}g}"
