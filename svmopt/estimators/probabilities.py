"""Fit Platt's sigmoid for each pair of classes. `models/calibration.py` applies them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from svmopt.estimators.training.folding import stratified_folds
from svmopt.estimators.training.pairs import Effort, fit_pair
from svmopt.estimators.training.recipes import Pair, Recipe, Sample
from svmopt.estimators.training.spreading import spreading
from svmopt.support.arrays import Floats, Mask

FOLDS = 5


def sigmoids(
    sample: Sample, recipe: Recipe, effort: Effort, seed: int, n_jobs: int | None
) -> Floats:
    """A and B for each pair, fitted to the values of rows that were held out."""
    folds = stratified_folds(sample.codes, FOLDS, np.random.default_rng(seed))
    sample = replace(sample, folds=folds)
    with spreading(sample, n_jobs) as spread:
        tasks = list(product(sample.pairs, range(FOLDS)))
        answers = spread(partial(_held_out, recipe, effort), tasks)
    by_pair = (answers[start : start + FOLDS] for start in range(0, len(tasks), FOLDS))
    return np.array([_platt(*map(np.concatenate, zip(*own, strict=True))) for own in by_pair]).T


def _held_out(
    recipe: Recipe, effort: Effort, sample: Sample, task: tuple[Pair, int]
) -> tuple[Floats, Mask]:
    """The values of one fold's rows, and which of them are of the lesser class."""
    pair, fold = task
    training = sample.rows_of(pair, fold)
    rows, taught = np.setdiff1d(sample.rows_of(pair), training), np.unique(sample.codes[training])
    if len(taught) < 2 or not len(rows):  # a class's only row is held out: the other one wins
        values = np.full(len(rows), float(pair[1] in taught) - float(pair[0] in taught))
    else:
        model = fit_pair(recipe, effort, sample, pair, without_fold=fold).model
        values = model.decision_function(sample.X[rows])
    return values, sample.codes[rows] == pair[0]


def _platt(values: Floats, lesser: Mask) -> tuple[float, float]:
    """Logistic regression, towards targets that stop short of 0 and 1 as Platt's do."""
    ups, downs = np.count_nonzero(lesser), np.count_nonzero(~lesser)
    targets = np.where(lesser, (ups + 1) / (ups + 2), 1 / (downs + 2))
    scale = float(np.abs(values).max()) or 1.0
    features = np.column_stack([values / scale, -np.ones(len(values))])

    def loss(weights: Floats) -> tuple[float, Floats]:
        z = features @ weights
        return float(np.sum(np.logaddexp(0, z) - targets * z)), (expit(z) - targets) @ features

    A, B = minimize(loss, np.zeros(2), jac=True, method="BFGS").x
    return A / scale, B
