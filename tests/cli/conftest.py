"""Every test runs in its own folder, which holds a generated `train` file."""

import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from svmopt.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(token):
            raise AssertionError(f"{token} is not JSON")

        return json.loads(self.out, parse_constant=refuse)

    @property
    def facts(self):
        return dict(line.split(maxsplit=1) for line in self.out.splitlines())

    def refusal(self, code=1):
        """The one line of a run that failed cleanly."""
        assert (self.code, self.out) == (code, "")
        (line,) = self.err.splitlines()
        assert line.startswith("svmopt: error: ")
        assert "bug" not in line
        return line


@pytest.fixture
def rows():
    """Two overlapping classes, labelled 2 and 5, with some zeros among the features."""
    rng = np.random.default_rng(0)
    y = np.tile([2, 5], 60)
    X = (rng.normal(size=(120, 3)) + 0.7 * np.sign(y - 3)[:, None]).round(3)
    X[1:][rng.random((119, 3)) < 0.2] = 0
    return X, y


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch, rows):
    monkeypatch.chdir(tmp_path)
    dump_svmlight_file(*rows, "train", zero_based=False)
    dump_svmlight_file(*rows, "train0", zero_based=True)


@pytest.fixture
def run(capfd):
    """`run("fit train -C 2")`. Further arguments are passed whole."""

    def run(line, *more):
        return Outcome(main([*line.split(), *more]), *capfd.readouterr())

    return run


@pytest.fixture
def start():
    """The same in a process of its own, which does not outlive the test."""
    processes = []

    def start(line, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, "-m", "svmopt", *line.split()]
        processes.append(subprocess.Popen(command, text=True, **streams))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
