import bz2
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import svmopt as so


def test_the_report_is_the_certificate_of_the_saved_model(run, rows):
    outcome = run("fit train --kernel rbf --gamma 0.5 -C 2 -o model --json")
    report = outcome.json
    assert (outcome.code, outcome.err, report["status"]) == (0, "", "optimal")
    assert (report["rows"], report["features"], report["classes"]) == (120, 3, [2, 5])
    assert report["lower"] <= report["objective"] <= report["upper"]
    assert report["gap"] <= report["tol"] == 1e-6
    saved = so.load("model")
    assert (saved.index_base, saved.classes, saved.size) == (1, (2, 5), report["support"])
    certificate = so.certify(so.SoftMargin(*rows, C=2, kernel=so.RBF(0.5)), saved)
    assert certificate.upper == pytest.approx(report["upper"], rel=1e-9)


@pytest.mark.parametrize(
    ("flags", "kind", "options"),
    [
        ("", so.SoftMargin, {}),
        ("-C 0.1 --no-bias", so.SoftMargin, {"C": 0.1, "fit_bias": False}),
        ("--penalty norm", so.SoftMargin, {"penalty": "norm"}),
        ("--loss squared_hinge", so.SoftMargin, {"loss": "squared_hinge"}),
        ("--method subgradient", so.SoftMargin, {}),
        ("--method reference --solver OSQP", so.SoftMargin, {}),
        ("--kernel polynomial --gamma 0.3", so.SoftMargin, {"kernel": so.Polynomial(3, 0.3, 0)}),
        (
            "--kernel polynomial --gamma 0.3 --degree 2 --coef0 1",
            so.SoftMargin,
            {"kernel": so.Polynomial(2, 0.3, 1)},
        ),
        (
            "--hard --kernel rbf --gamma 8 --penalty norm --no-bias",
            so.HardMargin,
            {"kernel": so.RBF(8), "penalty": "norm", "fit_bias": False},
        ),
    ],
)
def test_flags_state_the_same_problem_as_the_library(run, rows, flags, kind, options):
    report = run(f"fit train --json {flags}").json
    expected = so.solve(kind(*rows, **options)).certificate
    assert report["status"] == "optimal"
    assert max(report["lower"], expected.lower) <= min(report["upper"], expected.upper)


def test_gamma_defaults_to_scikit_learns_scale(run, rows):
    kernel = run("fit train --kernel rbf --json").json["kernel"]
    assert kernel == {"name": "rbf", "gamma": pytest.approx(SVC().fit(*rows)._gamma, rel=1e-12)}


def test_printed_bounds_are_rounded_outwards(run):
    facts, report = run("fit train").facts, run("fit train --json").json
    assert facts["status"] == "optimal"
    assert float(facts["lower"]) <= report["lower"] <= report["upper"] <= float(facts["upper"])
    assert float(facts["gap"].split()[0]) >= report["gap"]


def test_a_compressed_file_gives_the_same_model(run):
    Path("packed").write_bytes(bz2.compress(Path("train").read_bytes()))
    run("fit train -o a")
    run("fit packed -o b")
    assert Path("a").read_bytes() == Path("b").read_bytes()


@pytest.mark.parametrize(
    ("line", "base", "width"), [("train", 1, 3), ("train0", 0, 3), ("train --index-base 0", 0, 4)]
)
def test_the_model_remembers_the_index_base(run, line, base, width):
    assert run(f"fit {line} -o model --json").json["features"] == width
    assert so.load("model").index_base == base


@pytest.mark.parametrize(
    ("flags", "status", "advice"),
    [
        ("--max-iter 1", "iteration_limit", "--max-iter"),
        ("--time-limit 1e-9", "time_limit", "--time-limit"),
        ("--tol 1e-30", "stalled", "--tol"),
    ],
)
def test_a_shortfall_warns_exits_3_and_still_saves(run, flags, status, advice):
    outcome = run(f"fit train -o model --json {flags}")
    (warning,) = outcome.err.splitlines()
    assert (outcome.code, outcome.json["status"]) == (3, status)
    assert warning.startswith("svmopt: warning: ")
    assert advice in warning
    assert np.isfinite(so.load("model").pairs[0].w).all()


def test_a_missing_bound_is_null_in_json_and_inf_in_text(run):
    line = "fit train --hard --kernel rbf --gamma 8 --method subgradient --max-iter 1"
    report = run(f"{line} --json").json
    assert (report["upper"], report["gap"]) == (None, None)
    assert run(line).facts["upper"] == "inf"


@pytest.mark.parametrize(
    ("flags", "culprit"),
    [
        ("--gamma 1", "--gamma"),
        ("--kernel rbf --degree 3", "--degree"),
        ("--kernel rbf --coef0 0", "--coef0"),
        ("--hard -C 1", "-C"),
        ("--hard --loss hinge", "--loss"),
        ("--solver ecos", "--solver"),
        ("-C 0", "-C"),
        ("-C inf", "-C"),
        ("-C much", "-C"),
        ("--tol nan", "--tol"),
        ("--max-iter 0", "--max-iter"),
        ("--kernel rbf --gamma -1", "--gamma"),
        ("--kernel polynomial --degree 0", "--degree"),
        ("--kernel polynomial --coef0 -1", "--coef0"),
        ("--kernel sigmoid", "rbf"),
        ("--index-base 2", "--index-base"),
    ],
)
def test_a_bad_option_is_refused_before_the_data_is_read(run, flags, culprit):
    assert culprit in run(f"fit absent {flags}").refusal(2)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", "", "no rows"),
        ("1\n-1\n", "", "no index:value"),
        ("1 1:1\n1 1:2\n", "", "two classes"),
        ("1 1:1\n-1 1:nan\n", "", "line 2"),
        ("1 1:1\n-1 1:2\n1 1:3\n", "--hard", "no hard margin"),
        ("1 1:1\n-1 1:1\n", "--kernel rbf", "--gamma"),
        ("1 1:1e200\n-1 1:-1e200\n", "--kernel rbf", "Scale"),
        ("1 1:1\n-1 1:2\n", "--penalty norm --method reference --solver osqp", "ECOS"),
    ],
)
def test_a_failure_leaves_the_old_model_alone(run, text, flags, message):
    Path("data").write_text(text)
    Path("model").write_text("old")
    assert message in run(f"fit data -o model --json {flags}").refusal()
    assert Path("model").read_text() == "old"
    assert sorted(os.listdir()) == ["data", "model", "train", "train0"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_data_is_never_overwritten(run, link):
    before = Path("train").read_bytes()
    link("train", "alias")
    for output in ("train", "./train", "alias"):
        assert "overwrite" in run(f"fit train -o {output}").refusal(2)
    assert Path("train").read_bytes() == before


@pytest.mark.parametrize("output", ["nowhere/model", ".", "train/model"])
def test_an_unusable_output_is_found_before_the_data_is_read(run, output):
    assert run(f"fit absent -o {output}").refusal().startswith(f"svmopt: error: {output}: ")


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_the_model_is_never_mixed_into_the_report(run, output):
    assert "stdout" in run(f"fit train --json -o {output}").refusal(2)
