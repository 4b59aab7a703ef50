"""`fit` with several classes, --scale, --tune and --test."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import svmopt as so
from tests.estimators.training.samples import clouds


@pytest.fixture
def several():
    """Three classes in features of very different sizes, as the files `three` and `three.t`."""
    X, y = clouds(rows=240, apart=1.0)
    X = (X * [1, 1e3, 1e-2, 1] + [0, 0, 0, 50]).round(6)
    dump_svmlight_file(X[:120], y[:120], "three", zero_based=False)
    dump_svmlight_file(X[120:], y[120:], "three.t", zero_based=False)
    return X[:120], y[:120], X[120:], y[120:]


def test_scaling_classes_and_testing_agree_with_scikit_learn(run, several):
    X, y, Xt, yt = several
    report = run("fit three --scale --kernel rbf -C 3 --test three.t -o model --json").json
    peer = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=3, tol=1e-6)).fit(X, y)
    assert report["test"]["confusion"] == confusion_matrix(yt, peer.predict(Xt)).tolist()
    assert report["test"]["accuracy"] == peer.score(Xt, yt)
    assert (report["rows"], report["classes"], report["scaled"]) == (120, [0, 1, 2], True)
    assert report["support"] == len(peer[-1].support_)
    assert [pair["classes"] for pair in report["pairs"]] == [[0, 1], [0, 2], [1, 2]]
    assert report["gap"] == max(pair["gap"] for pair in report["pairs"]) <= 1e-6
    assert (so.load("model").predict(Xt) == peer.predict(Xt)).all()
    assert run("predict model three.t --json").json["correct"] == report["test"]["correct"]
    audited = run("audit model three -C 3 --json").json
    assert audited["passed"]
    objectives = [[pair["objective"] for pair in r["pairs"]] for r in (audited, report)]
    assert objectives[0] == pytest.approx(objectives[1])


def test_tuning_reports_settings_that_give_the_same_model(run):
    report = run("fit train --scale --tune --folds 2 -o tuned --json").json
    tuning = report["tuning"]
    assert report["kernel"] == {"name": "rbf", "gamma": tuning["gamma"]}
    assert tuning["accuracy"] == max(point["accuracy"] for point in tuning["grid"])
    run(f"fit train --scale --kernel rbf --gamma {tuning['gamma']} -C {tuning['C']} -o again")
    assert Path("tuned").read_bytes() == Path("again").read_bytes()


@pytest.mark.parametrize(
    ("flags", "fixed", "value"),
    [("--gamma 0.3", "gamma", 0.3), ("-C 3", "C", 3), ("--kernel linear", "gamma", None)],
)
def test_a_setting_that_is_given_is_not_searched(run, flags, fixed, value):
    tuning = run(f"fit train --tune --folds 2 --tune-rows 40 --json {flags}").json["tuning"]
    assert {point[fixed] for point in tuning["grid"]} == {value}
    assert (len(tuning["grid"]) > 4, tuning["rows"], tuning["folds"]) == (True, 40, 2)


def test_a_csv_file_keeps_its_names_and_its_labels(run):
    Path("a.csv").write_text("u,v,kind\n0,1,[b]x\n1,2,[b]x\n10,1,y\n11,2,y\n20,1,z\n21,2,z\n")
    Path("b.csv").write_text("kind,v,u\n[b]x,1,0\nz,1,10\nz,2,21\nnew,2,21\n")
    outcome = run("fit a.csv --label kind --scale -C 100 --test b.csv -o model")
    assert [line.split()[-4:] for line in outcome.out.splitlines()[-5:]] == [
        ["predicted", "[b]x", "y", "z"],
        ["[b]x", "1", "0", "0"],
        ["y", "0", "0", "0"],
        ["z", "0", "1", "1"],
        ["(other)", "0", "0", "1"],
    ]
    assert "50.000% (2 of 4 test rows)" in outcome.out
    assert "'new'" in outcome.err
    assert so.load("model").feature_names == ("u", "v")


def test_one_pair_that_falls_short_sets_the_status(run, several):
    outcome = run("fit three --max-iter 1 -o model --json")
    assert (outcome.code, outcome.json["status"]) == (3, "iteration_limit")
    assert "of 3 pairs" in outcome.err
    assert np.isfinite(so.load("model").decision_function(several[0])).all()


def test_jobs_with_nothing_to_spread_says_so(run):
    assert "one problem" in run("fit train --jobs 2").err


@pytest.mark.parametrize(
    ("flags", "culprit"),
    [
        ("--tune --hard", "--hard"),
        ("--tune -C 1 --gamma 1", "nothing left"),
        ("--tune -C 1 --kernel linear", "nothing left"),
        ("--folds 3", "--folds"),
        ("--seed 0", "--seed"),
        ("--tune-rows 9", "--tune-rows"),
        ("--tune-classes 3", "--tune-classes"),
        ("--jobs 0", "--jobs"),
        ("--jobs 2 --scheduler unused", "--jobs"),
        ("--test train -o train", "overwrite"),
    ],
)
def test_a_bad_option_is_refused_before_the_data_is_read(run, flags, culprit):
    assert culprit in run(f"fit absent {flags}").refusal(2)


@pytest.mark.parametrize(("text", "message"), [("0 1:1\n", "No label"), ("2 1:x\n", "line 1")])
def test_a_bad_test_file_is_found_before_the_training(run, text, message):
    Path("bad").write_text(text)
    assert message in run("fit train --hard --test bad").refusal()
