"""`svmopt fit`."""

import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import svmopt as so
from svmopt.cli.confusion import Confusion, require_known_labels
from svmopt.cli.data_options import DataOptions
from svmopt.cli.errors import ExitCode
from svmopt.cli.fit_options import ModelOptions, SolveOptions
from svmopt.cli.options import (
    AsJson,
    DataPath,
    ModelOutput,
    check_inputs,
    check_output,
    takes_options,
)
from svmopt.cli.output import note, print_facts, print_json, warn
from svmopt.cli.progress import closing_gap, stages
from svmopt.cli.saved_models import save_model
from svmopt.estimators.training import folding
from svmopt.estimators.training.recipes import Recipe, Sample, sample_of
from svmopt.estimators.training.scaling import scaling_for, unevenness
from svmopt.io.data.data_file import DataFile
from svmopt.io.files import name_of
from svmopt.models.classifier import replaced, scaled

if TYPE_CHECKING:
    from svmopt.estimators.training.pairs import Effort, PairFit
    from svmopt.estimators.training.tuning import Search

UNEVEN = 20  # past this, one feature drowns the others, and no setting makes up for it

TestPath = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Report the accuracy and a confusion table on these rows."),
]


@takes_options
def fit(
    data: DataPath,
    options: ModelOptions,
    reading: DataOptions,
    solving: SolveOptions,
    test: TestPath = None,
    output: ModelOutput = None,
    as_json: AsJson = False,
) -> None:
    """Train a classifier, and certify the gap to the optimum."""
    check_inputs({"DATA": data, "--test": test})
    check_output(output, data, test)
    from svmopt.cli.fit_report import Training  # these load the solvers
    from svmopt.estimators.training.pairs import complaint

    effort = solving.effort()
    with solving.workplace():
        rows = reading.read(data, fair=options.fair)
        sample = sample_of(rows.X, rows.labels)
        blank = _untrained(sample, rows)
        test_rows = None
        if test is not None:
            test_rows = reading.read_for(blank, test)
            require_known_labels(test_rows, sample.classes, name_of(test))
        scaling = scaling_for(sample.X) if options.scale else None
        if scaling is not None:
            sample = replace(sample, X=scaled(sample.X, scaling))
        constraints = options.constraints_on(rows, scaling)
        sample = replace(sample, groups=constraints.groups)
        recipe = options.recipe_for(sample.X, constraints)
        with constraints.explaining_conflicts(options.radius):
            search = _search(sample, recipe, options, solving.jobs) if options.tune else None
            recipe = recipe if search is None else search.best.recipe
            fits = _solve(sample, recipe, effort, solving.jobs)
    if len(fits) == 1 and search is None and (solving.scheduler or solving.jobs not in (None, 1)):
        warn("Two classes without --tune are one problem, so it was solved in this process.")
    if text := complaint(fits, effort.tol):
        warnings.warn(text, so.ConvergenceWarning, stacklevel=1)
    classifier = replaced(blank, pairs=[fit.model for fit in fits], scaling=scaling)
    save_model(classifier, output)
    confusion = None if test_rows is None else Confusion.of(classifier, test_rows)
    training = Training(
        sample, recipe, constraints, classifier, fits, search, solving.method_name, effort.tol
    )
    if as_json:
        print_json(training.report() | {"test": confusion and confusion.report()})
    else:
        print_facts(training.facts() | {"accuracy": confusion and confusion.score, "saved": output})
        if confusion is not None:
            print("", *confusion.table(), sep="\n")
    if text:
        raise typer.Exit(ExitCode.NOT_OPTIMAL)


def _untrained(sample: Sample, rows: DataFile) -> so.Classifier:
    """It knows the columns and the classes, so a test file can be checked before the work."""
    nothing = so.Model(so.Linear(), sample.X[:1], [0.0])
    return so.Classifier(
        [nothing] * len(sample.pairs),
        sample.classes,
        feature_names=rows.feature_names,
        index_base=rows.index_base,
    )


def _search(sample: Sample, recipe: Recipe, options: ModelOptions, jobs: int | None) -> "Search":
    from svmopt.estimators.training.tuning import tune

    if not options.scale and (times := unevenness(sample.X)) > UNEVEN:
        note(f"svmopt: One feature is {times:,.0f} times as wide as the median. Consider --scale.")
    part = folding.folded(
        sample,
        options.folds or folding.FOLDS,
        options.tune_rows or folding.MOST_ROWS,
        options.tune_classes or folding.MOST_CLASSES,
        options.seed or 0,
    )
    with stages() as show:
        return tune(
            part,
            recipe,
            vary_C=options.seeks_C,
            vary_gamma=options.seeks_gamma,
            n_jobs=jobs,
            progress=partial(show, "Tuning"),
        )


def _solve(sample: Sample, recipe: Recipe, effort: "Effort", jobs: int | None) -> "list[PairFit]":
    from svmopt.estimators.training.pairs import fit_pair, fit_pairs

    if len(sample.classes) == 2:
        with closing_gap("Solving", effort.tol) as callback:
            return [fit_pair(recipe, effort, sample, (0, 1), callback=callback)]
    with stages() as show:
        return fit_pairs(sample, recipe, effort, jobs, partial(show, "Solving pairs"))
