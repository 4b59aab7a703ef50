"""The compression benchmark runs, at a tiny size. No time is asserted."""

import bz2
import json
import sys

import numpy as np
from sklearn.datasets import dump_svmlight_file

from benchmarks import compression


def test_it_prints_every_method_and_draws_the_figure(tmp_path, monkeypatch, capsys):
    rng, names = np.random.default_rng(0), ["a9a", "letter.scale"]
    for name, classes in zip(names, (2, 3), strict=True):
        for ending in ("bz2", "t.bz2"):
            y = np.arange(30) % classes
            with bz2.open(tmp_path / f"{name}.{ending}", "wb") as file:
                dump_svmlight_file(rng.normal(size=(30, 4)) + y[:, None], y, file, zero_based=False)
    figure, kept = tmp_path / "figure.svg", tmp_path / "points.json"
    words = [tmp_path, "--sets", *names, "--sizes", 2, "--figure", figure, "--json", kept]
    monkeypatch.setattr(sys, "argv", ["compression", *map(str, words)])
    compression.main()
    points = json.loads(kept.read_text())
    assert {point["method"][:8] for point in points} == {
        "teacher",
        "compress",
        "sparsify",
        "Nystroem",
    }
    assert points[-1]["size"] == points[-2]["size"] // 10
    assert capsys.readouterr().out.splitlines()[-1].startswith("| letter.scale | compress |")
    assert "Nystroem + linear SVM" in figure.read_text()
