"""Parse many lines of LIBSVM's format at once, if nothing about them is out of the ordinary."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from svmopt.support.arrays import Floats, Indices

_COMMENT, _QUERY = re.compile("#.*"), re.compile(r"(?m)^([ \t]*+[^\s:]++)[ \t]++qid:[0-9]++(?=\s)")
_ALLOWED = b"0123456789.eE+-: \t\n"
_COLON, _BLANK, _NEWLINE, _ZERO = b": \n0"


def parsed(block: str) -> tuple[Floats, Indices, Floats, Indices] | None:
    """The labels, indices, values and each row's number of pairs. None leaves it to a closer look.

    The ranges of the numbers are the caller's to check.
    """
    block = f"\n{block}\n"
    if "#" in block:
        block = _COMMENT.sub("", block)
    if "q" in block:
        block = _QUERY.sub(r"\1", block)
    if not block.isascii() or block.isspace() or (text := block.encode()).translate(None, _ALLOWED):
        return None
    letters = np.frombuffer(text, np.uint8)
    is_colon = letters == _COLON
    inside = (letters > _BLANK) & ~is_colon
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    is_index, is_value = is_colon[ends], is_colon[starts - 1]
    line_starts = np.searchsorted(starts, np.flatnonzero(letters == _NEWLINE))
    is_label = np.zeros(len(starts), dtype=bool)
    is_label[line_starts[line_starts < len(starts)]] = True
    # Every word has one role, and every colon has a word on each side.
    if (is_label.astype(np.int8) + is_index + is_value != 1).any() or not (
        np.count_nonzero(is_index) == np.count_nonzero(is_value) == np.count_nonzero(is_colon)
    ):
        return None
    others = np.where(inside, letters, np.uint8(_BLANK))
    if (indices := _take_integers(others, starts[is_index], ends[is_index])) is None:
        return None
    try:  # of these letters, NumPy takes just what the format does
        numbers = np.loadtxt([others.tobytes().decode()], ndmin=1)
    except ValueError:
        return None
    is_label = is_label[~is_index]
    counts = np.diff(np.flatnonzero(is_label), append=len(is_label)) - 1
    return numbers[is_label], indices, numbers[~is_label], counts


def _take_integers(letters: NDArray[np.uint8], starts: Indices, ends: Indices) -> Indices | None:
    """Read these words and blank them out: all at once, digit by digit from the right."""
    values = np.zeros(len(starts), dtype=np.intp)
    if (longest := int((ends - starts).max(initial=0))) > 9:
        return None
    for power in range(longest):
        places = np.maximum(ends - 1 - power, starts - 1)  # a short word stays on its blank
        digits = (letters[places] - np.uint8(_ZERO)) * (places >= starts)
        if digits.max() > 9:
            return None
        values += digits.astype(np.intp) * 10**power
        letters[places] = _BLANK
    return values
