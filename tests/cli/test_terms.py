"""Losses, penalties, bounds and fairness on the command line."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import svmopt as so
from svmopt import terms
from svmopt.estimators.training.fairness import contrast

RNG = np.random.default_rng(0)
SEX, KIND = np.array(["f", "m", "m"] * 30), RNG.integers(0, 3, 90)
X = (RNG.normal(size=(90, 3)) + np.c_[KIND + (SEX == "m"), -KIND, 0 * KIND]) * [100, 0.1, 1] + 5
TOWN = np.where(KIND == 2, "Ash", RNG.choice(["Ash", "Elm", "Oak"], 90))
READ = "--label kind --drop sex,town"


@pytest.fixture(autouse=True)
def _tables(_folder):
    for name, kinds in ("two.csv", KIND > 0), ("three.csv", KIND):
        rows = zip(SEX, X.tolist(), TOWN, kinds, strict=True)
        lines = [f"{sex},{x[0]},{x[1]},{x[2]},{town},k{int(kind)}\n" for sex, x, town, kind in rows]
        Path(name).write_text("sex,income,debt,shoe size,town,kind\n" + "".join(lines))


def last_error(outcome, code):
    assert (outcome.code, outcome.out) == (code, "")
    return outcome.err.splitlines()[-1]


def gap_of(scores, rows=slice(None)):
    return scores[rows][SEX[rows] == "f"].mean() - scores[rows][SEX[rows] == "m"].mean()


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--loss logistic --penalty l1", {"loss": terms.Logistic(), "penalty": terms.L1()}),
        ("--loss huber_hinge --delta 2", {"loss": terms.HuberHinge(2)}),
        (
            "--loss pinball --kernel rbf --gamma 1",
            {"loss": terms.Pinball(0.5), "kernel": so.RBF(1)},
        ),
        ("--penalty elastic_net --l1-ratio 0.25", {"penalty": terms.ElasticNet(0.25)}),
        ("--penalty ball --radius 0.5", {"penalty": terms.Ball(0.5)}),
        ("--penalty norm --loss squared_hinge", {"penalty": "norm", "loss": "squared_hinge"}),
        ("--upper 0.5 --upper 1,3=0.25", {"constraints": [terms.Bounds(upper=[0.25, 0.5, 0.25])]}),
    ],
)
def test_fit_prove_info_and_audit_agree_with_the_library(run, rows, flags, options):
    expected = so.solve(so.SoftMargin(*rows, **options))
    report = run(f"fit train {flags} -o model --json").json
    assert report["objective"] == pytest.approx(expected.objective, rel=1e-5)
    recorded = run("info model --json").json["problem"]["options"]
    assert (report["loss"], report["penalty"]) == (recorded["loss"], recorded["penalty"])
    audit = run("audit model train --json").json
    assert (audit["verdict"], audit["notes"]) == ("optimal", [])
    if "kernel" not in options:
        proved = run(f"prove train {flags} --json").json
        assert float(proved["upper"]) == pytest.approx(expected.objective, rel=1e-5)


@pytest.mark.parametrize(("m", "n"), [(1, 1), (3, 7), (10_771, 21_790), (1, 999_983)])
def test_the_weights_of_a_difference_of_means_cancel_exactly(m, n):
    first = np.arange(m + n) < m
    up, down = map(Fraction, contrast(first, ~first)[[0, -1]])
    assert m * up + n * down == 0
    assert 1 <= m * up < 1 + max(m, n) / 2**50


@pytest.mark.parametrize(
    "more", ["", "--scale", "--scale --kernel rbf", "--scale --tune --kernel linear"]
)
def test_fairness_holds_and_has_the_price_of_solving_again(run, more):
    line = f"fit two.csv {READ} --fair sex --tol 1e-9 --json"
    report = run(f"{line} {more} --fair-gap 0.01 -o model").json
    (limit,) = report["constraints"]
    assert (limit["column"], limit["groups"], limit["lower"]) == ("sex", ["f", "m"], -0.01)
    assert gap_of(so.load("model").decision_function(X)) == pytest.approx(-0.01, abs=1e-8)
    looser = run(f"{line} {more.replace('--tune', '')} -C {report['C']} --fair-gap 0.01001").json
    slope = (report["objective"] - looser["objective"]) / 1e-5
    assert slope == pytest.approx(limit["price"], rel=1e-2)
    assert "--fair is needed" in last_error(run("audit model two.csv"), 2)
    again = run("audit model two.csv --fair sex --fair-gap 0.01 --json").json
    assert (again["verdict"], again["notes"]) == ("optimal", [])
    other = run("audit model two.csv --fair sex --json")
    assert (other.code, other.json["pairs"][0]["breach"]) == (3, "constraints[0] is off by 0.01")
    assert "constraints are not those" in other.json["notes"][0]


def test_each_pair_of_classes_is_fair_on_its_own_rows(run):
    report = run("fit three.csv --label kind --drop town --one-hot sex --fair sex -o model")
    assert "by the column 'sex', which is also a feature" in report.out
    scores = so.load("model").decision_function(np.c_[SEX == "f", SEX == "m", X])
    for column, left_out in enumerate((2, 1, 0)):
        assert gap_of(scores[:, column], left_out != KIND) == pytest.approx(0, abs=1e-8)


def test_a_group_that_a_pair_lacks_is_not_compared(run):
    data = Path("three.csv")
    data.write_text(data.read_text().replace("Elm,k1", "Ash,k1"))
    pairs = run(f"fit three.csv {READ} --fair town --fair-gap 1 -o model --json").json["pairs"]
    groups = [["".join(each["groups"]) for each in pair["constraints"]] for pair in pairs]
    assert groups == [["AshElm", "AshOak", "ElmOak"]] * 2 + [["AshOak"]]
    assert run("audit model three.csv --fair town --fair-gap 1 --json").json["notes"] == []


def test_a_row_with_no_group_is_incomplete(run):
    data = Path("two.csv")
    data.write_text(data.read_text().replace("\nm,", "\nNA,", 1))
    line = f"fit two.csv {READ} --fair sex --json"
    assert "--missing drop" in last_error(run(line), 1)
    assert run(f"{line} --missing drop").json["rows"] == 89
    assert len(run(f"{line} --missing keep").json["constraints"]) == 3


def test_bounds_and_their_prices_are_in_the_units_of_the_file(run):
    line = f"fit two.csv {READ} --scale --tol 1e-9 --json --lower debt=0 --upper Shoe_Size=9"
    report = run(f"{line} --upper income=0.001 -o model").json
    model = so.load("model")
    slopes = model.decision_function(np.eye(3)) - model.decision_function(np.zeros((1, 3)))
    assert slopes[:2] == pytest.approx([0.001, 0], abs=1e-12)
    assert report["zeros"] == {"exact": ["debt"], "provable": None}
    prices = {limit["column"]: limit["price"] for limit in report["constraints"]}
    looser = run(f"{line} --upper 2=0.001001").json  # the file's second column
    slope = (looser["objective"] - report["objective"]) / 1e-6
    assert (slope, 0) == (pytest.approx(prices["income"], rel=1e-2), prices["shoe size"])


def test_a_column_of_categories_stands_for_its_features(run):
    line = "fit two.csv --label kind --one-hot sex,town --lower town=0 --upper sex=m=0 --json"
    names = [limit["column"] for limit in run(line).json["constraints"]]
    assert names == ["sex=m", "town=Ash", "town=Elm", "town=Oak"]


def test_zeros_and_prices_are_printed(run):
    flags = f"two.csv {READ} --penalty l1 --loss squared_hinge -C 0.02 --upper income=0.001"
    fitted, proved = run(f"fit {flags}").out, run(f"prove {flags}").out
    for out in fitted, proved:
        assert "w[income] <= 0.001: -" in out
        assert "2 of 3 weights are exactly 0: debt, shoe size" in out
    assert "provably 0 at every optimum: debt" in fitted


@pytest.mark.parametrize("command", ["fit two.csv", "fit three.csv --jobs 1", "prove two.csv"])
def test_a_conflict_names_its_options(run, command):
    bounds = "--lower income=1 --lower 4,debt=0 --upper 4,debt=0"
    error = last_error(run(f"{command} {READ} --fair sex {bounds}"), 1)
    assert "--lower income=1" in error
    assert "--fair sex --fair-gap 0. Relax or remove one." in error
    assert ("for class 'k1' against 'k0'" in error) == ("three" in command)
    error = last_error(run(f"{command} {READ} --lower debt=2 --penalty ball --radius 1"), 1)
    assert "--lower debt=2, --radius 1" in error


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--tau 1", "--tau needs --loss pinball"),
        ("--penalty ball", "needs --radius"),
        ("--penalty elastic_net --l1-ratio 2", "from 0 to 1"),
        ("--penalty l1 --kernel rbf", "need --kernel linear"),
        ("--lower 0 --kernel polynomial", "need --kernel linear"),
        ("--hard --penalty ball --radius 1", "nothing to minimise"),
        ("--lower income", "should read COLUMNS=X"),
        ("--lower incme=0", "'incme', which is not a feature. The data has 'income'"),
        ("--lower sex=0", "not a feature"),
        ("--lower 1 --upper debt=0", "cross for 'debt'"),
        ("--fair-gap 1", "needs --fair"),
        ("--fair sex --fair-gap -1", "at least 0"),
        ("--fair age", "no such column"),
        ("--fair kind", "names the labels"),
        ("--fair income", "2 to 10 values"),
    ],
)
@pytest.mark.parametrize("command", ["fit", "prove"])
def test_what_has_no_meaning_is_refused(run, command, flags, complaint):
    assert complaint in last_error(run(f"{command} two.csv {READ} {flags}"), 2)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("fit train --lower 4=0", "The data has 1 to 3"),
        ("fit train0 --lower 3=0", "The data has 0 to 2"),
        ("fit train --fair 1,2", "takes one column"),
        ("fit train --kernel linear --tune --penalty ball --radius 1", "nothing to choose"),
        ("prove train --exact --lower 0.1", "0.1 is not one"),
        ("prove train --exact --loss pinball --tau 0.3", "0.3 is not one"),
        ("prove train --exact --fair 1", "cannot go with --exact"),
    ],
)
def test_refusals_on_libsvm_data(run, line, complaint):
    assert complaint in run(line).refusal(2)


def test_tuning_keeps_to_the_linear_kernel_where_the_terms_need_it(run):
    report = run("fit train --tune --folds 2 --penalty l1 --json").json
    assert (report["kernel"]["name"], report["status"]) == ("linear", "optimal")
    assert report["tuning"]["accuracy"] > 0.75
