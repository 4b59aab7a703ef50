"""Parse many lines of LIBSVM's format at once, if nothing about them is out of the ordinary."""

from __future__ import annotations

import re

import numpy as np

from svmopt.arrays import Floats, Indices

_COMMENT, _QUERY = re.compile("#.*"), re.compile(r"(?m)^([ \t]*+[^\s:]++)[ \t]++qid:[0-9]++(?=\s)")
_BLANKED = bytes.maketrans(b":", b" ")


def parsed(block: str) -> tuple[Floats, Indices, Floats, Indices] | None:
    """The labels, indices, values and each row's number of pairs. None leaves it to a closer look.

    The ranges of the numbers are the caller's to check.
    """
    block = _COMMENT.sub("", block + "\n") if "#" in block else block + "\n"
    if "q" in block:
        block = _QUERY.sub(r"\1", block)
    if not block.isascii() or (text := f"\n{block}".encode()).translate(
        None, b"0123456789.eE+-: \t\n"
    ):
        return None
    letters = np.frombuffer(text, np.uint8)
    inside = (letters > ord(" ")) & (letters != ord(":"))
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    is_index, is_value = letters[ends] == ord(":"), letters[starts - 1] == ord(":")
    is_label = np.zeros(len(starts) + 1, dtype=bool)
    is_label[np.searchsorted(starts, np.flatnonzero(letters == ord("\n")))] = True
    is_label = is_label[:-1]
    roles = is_label.view(np.int8) + is_index.view(np.int8) + is_value.view(np.int8)
    # Every word has one role, and every colon has a word on each side.
    if (roles != 1).any() or not is_index.sum() == is_value.sum() == text.count(b":"):
        return None
    indices = _integers(letters, starts[is_index], ends[is_index])
    if indices is None:
        return None
    words = np.compress(~is_index, np.array(text.translate(_BLANKED).split(), dtype=object))
    try:  # of these letters, float takes just what the format does
        numbers = np.fromiter(map(float, words), float, len(words))
    except ValueError:
        return None
    is_label = is_label[~is_index]
    counts = np.diff(np.flatnonzero(is_label), append=len(is_label)) - 1
    return numbers[is_label], indices, numbers[~is_label], counts


def _integers(letters: np.ndarray, starts: Indices, ends: Indices) -> Indices | None:
    """Digit by digit from the right, for all the words at once."""
    lengths, values = ends - starts, np.zeros(len(starts), dtype=np.intp)
    if (longest := int(lengths.max(initial=0))) > 9:
        return None
    for place in range(longest):
        digits = (letters[ends - 1 - place] - np.uint8(ord("0"))) * (lengths > place)
        if digits.max() > 9:
            return None
        values += digits.astype(np.intp) * 10**place
    return values
