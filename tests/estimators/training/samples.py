"""Seeded data of several classes. Workers import this too."""

import os
from dataclasses import dataclass

import numpy as np

from svmopt.estimators.training.recipes import Sample


def clouds(classes=3, rows=90, features=4, apart=1.5, seed=0):
    """Overlapping Gaussian classes of unequal size, in no order."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % (classes + 1) % classes)
    return rng.normal(size=(rows, features)) + apart * rng.normal(size=(classes, features))[y], y


@dataclass(frozen=True, eq=False)
class Counted(Sample):
    """Notes in the file `log` each process in which it arrives."""

    log: str = ""

    def __setstate__(self, state):
        vars(self).update(state)
        with open(self.log, "a") as file:
            print(os.getpid(), file=file)


def process_id(data, task):
    return os.getpid()


def die(home, task):
    """As a worker does that runs out of memory."""
    assert os.getpid() != home
    os._exit(1)
