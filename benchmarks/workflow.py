"""`svmopt fit` on svmguide1 and letter, beside the published accuracies and scikit-learn's SVC.

scikit-learn is given the settings, the scaling and the grid that the command reports.
"""

from __future__ import annotations

import contextlib
import io
import json
from pathlib import Path
from typing import Any

from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from benchmarks.datasets import arguments, training_and_test
from benchmarks.measuring import interleaved, print_table
from svmopt.cli import main

CASES = [
    ("svmguide1", "--kernel rbf --gamma 0.25", "66.925%"),
    ("svmguide1", "--kernel rbf --gamma 0.25 --scale", "96.15%"),
    ("svmguide1", "--kernel rbf --gamma 2 -C 2 --scale", "96.875%"),
    ("svmguide1", "--scale --tune", ""),
    ("letter.scale", "--kernel rbf --gamma 4 -C 16", ""),
]


def ours(folder: Path, name: str, flags: str) -> dict[str, Any]:
    files = [str(folder / f"{name}.bz2"), "--test", str(folder / f"{name}.t.bz2")]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if main(["fit", *files, *flags.split(), "--json"]):
            raise SystemExit(f"fit {name} {flags} was not optimal")
    return json.loads(printed.getvalue())


def theirs(folder: Path, name: str, report: dict[str, Any]) -> float:
    (X, y), (Xt, yt) = training_and_test(folder, name)
    X, Xt = X.toarray(), Xt.toarray()
    if report["scaled"]:
        scaler = MinMaxScaler((-1, 1)).fit(X)
        X, Xt = scaler.transform(X), scaler.transform(Xt)
    model = SVC(C=report["C"], gamma=report["kernel"]["gamma"], cache_size=2000)
    if tuning := report["tuning"]:
        grid = [{"C": [point["C"]], "gamma": [point["gamma"]]} for point in tuning["grid"]]
        folds = StratifiedKFold(tuning["folds"], shuffle=True, random_state=0)
        model = GridSearchCV(model, grid, cv=folds)
    return model.fit(X, y).score(Xt, yt)


def row(folder: Path, name: str, flags: str, published: str, runs: int) -> list[object]:
    report = ours(folder, name, flags)  # which warms the compiled code too
    works = [lambda: ours(folder, name, flags), lambda: theirs(folder, name, report)]
    own, peer = interleaved(works, runs)
    return [
        name,
        f"`{flags}`",
        f"{report['test']['accuracy']:.3%}",
        published,
        f"{peer.answer:.3%}",
        f"{own.seconds:.1f}",
        f"{peer.seconds / own.seconds:.1f}",
    ]


if __name__ == "__main__":
    options = arguments(__doc__, ["svmguide1", "letter.scale"]).parse_args()
    print_table(
        ["Set", "Options", "Accuracy", "Published", "scikit-learn", "Seconds", "Speed"],
        (row(options.folder, *case, options.runs) for case in CASES if case[0] in options.sets),
    )
