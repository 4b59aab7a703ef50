"""Reading plain text: LIBSVM's format beside scikit-learn, and CSV beside NumPy."""

from __future__ import annotations

import bz2
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file

import svmopt as so
from benchmarks.datasets import arguments
from benchmarks.measuring import interleaved, print_table
from svmopt.support.arrays import dense

MOST_CELLS = 5_000_000  # wider sets are not kept as CSV


def rows(folder: Path, name: str, runs: int, scratch: Path) -> list[list[object]]:
    path = scratch / name
    path.write_bytes(bz2.decompress((folder / f"{name}.bz2").read_bytes()))
    found = [row(name, "LIBSVM", path, load_svmlight_file, so.read, runs)]
    X, y = so.read(path)
    if X.shape[0] * X.shape[1] <= MOST_CELLS:
        np.savetxt(path, np.column_stack([dense(X), y]), "%.15g", ",")
        found.append(row(name, "CSV", path, _loadtxt, partial(so.read, label=-1), runs))
    return found


def row(
    name: str, kind: str, path: Path, peer: Callable[..., Any], read: Callable[..., Any], runs: int
) -> list[object]:
    theirs, ours = interleaved([partial(peer, path), partial(read, path)], runs)
    (X, y), (peer_X, peer_y) = ours.answer, theirs.answer
    same = X.shape == peer_X.shape and (peer_X != X).sum() == 0 and (y == peer_y).all()
    return [
        name,
        kind,
        f"{path.stat().st_size / 1e6:.1f}",
        f"{theirs.seconds:.3f}",
        f"{ours.seconds:.3f}",
        f"{theirs.seconds / ours.seconds:.2f}",
        "yes" if same else "no",
    ]


def _loadtxt(path: Path) -> tuple[Any, Any]:
    table = np.loadtxt(path, delimiter=",")
    return table[:, :-1], table[:, -1]


if __name__ == "__main__":
    options = arguments(__doc__, ["a9a", "w8a", "ijcnn1", "reuters"]).parse_args()
    with TemporaryDirectory() as scratch:
        print_table(
            ["Set", "Format", "MB", "Peer", "svmopt", "Speed", "Same rows"],
            (
                found
                for name in options.sets
                for found in rows(options.folder, name, options.runs, Path(scratch))
            ),
        )
