"""A model says what it is, keeps that through a file, and loses it when it changes."""

import json
import math
import pickle
import zipfile

import numpy as np
import pytest
import xxhash
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmopt as so
from svmopt.models.model import rescaled
from tests.estimators.training.samples import clouds
from tests.io.test_model_file import write

X, y = clouds(2, apart=0.7)
X3, y3 = clouds()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def through_a_file(thing, path):
    so.save(thing, path)
    return so.load(path)


def edit(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["header.json"])
    change(header["pairs"][0])
    write(path, members | {"header.json": json.dumps(header)})


def test_a_solution_is_saved_with_its_problem_and_certificate(path):
    solution = so.solve(so.SoftMargin(X, y, C=3, loss="squared_hinge", kernel=so.RBF(1)))
    record = solution.model.provenance
    options = {"C": 3, "fit_bias": True, "penalty": "squared", "loss": "squared_hinge"}
    assert (record.kind, record.options) == ("SoftMargin", options | {"sample_weight": None})
    assert (record.certificate, record.status) == (solution.certificate, "optimal")
    assert (record.rows, record.version) == (len(y), so.__version__)
    for thing in solution, solution.model:
        assert through_a_file(thing, path).provenance == record
    assert pickle.loads(pickle.dumps(solution.model)).provenance == record


def test_every_kind_of_problem_is_recorded(path):
    teacher = so.solve(so.SoftMargin(X, y)).model
    for problem in (
        so.HardMargin(X, y, kernel=so.RBF(9), penalty="norm"),
        so.NormConstrained(X, y, teacher),
        so.BiasOptimized(X, y, teacher, radius=0.5),
        so.SoftMargin(X @ X.T, y, kernel=so.Precomputed(), sample_weight=np.arange(len(y))),
    ):
        model = so.solve(problem).model
        assert model.provenance.kind == type(problem).__name__
        assert through_a_file(model, path).provenance == model.provenance


def test_each_pair_and_each_point_of_a_path_has_its_own(path):
    svc = so.SVC(class_weight={1: 2}).fit(X3, y3)
    records = [pair.provenance for pair in through_a_file(svc, path).pairs]
    assert tuple(record.certificate for record in records) == svc.certificates_
    weights = [record.options["sample_weight"] for record in records]
    assert weights == [{"by_class": [1, 2]}, None, {"by_class": [2, 1]}]
    along = so.solve_path(so.SoftMargin(X, y), [4, 1])
    assert [solution.model.provenance.options["C"] for solution in along] == [4, 1]


def test_a_missing_bound_comes_back_infinite(path):
    problem = so.HardMargin(X, y, kernel=so.RBF(9))
    with pytest.warns(so.ConvergenceWarning):
        solution = so.solve(problem, so.Subgradient(), max_iter=1)
    record = through_a_file(solution, path).provenance
    assert (record.status, record.certificate.upper) == ("iteration_limit", math.inf)
    assert record == solution.model.provenance


def test_the_hash_is_the_documented_one():
    rows, labels = np.array([[-0.0, 2], [3, 0]]), np.array([-1.0, 1]).astype("<f8").tobytes()
    dense = labels + np.array([0, 2, 3, 0], "<f8").tobytes()
    csr = labels + np.array([0, 1, 2, 1, 0], "<i8").tobytes() + np.array([2, 3], "<f8").tobytes()
    for given, layout, content in (rows, "dense", dense), (sparse.csr_array(rows), "csr", csr):
        record = so.solve(so.HardMargin(given, ["a", "b"])).model.provenance
        assert record.data_hash == f"xxh128-{layout}:{xxhash.xxh3_128_hexdigest(content)}"


def test_a_changed_model_keeps_neither_certificate_nor_calibration(path):
    svc = so.SVC(probability=True, random_state=0).fit(X, y)
    (model,) = svc.classifier_.pairs
    changed = [
        rescaled(model, 2.0, model.bias),
        rescaled(model, 1.0, 0.5),
        so.sparsify(so.BiasOptimized(X, y, model)).model,
        *so.sparsify_classifier(svc, X, y, refine=True).model.pairs,
        *so.compress(svc, X, y, size=2).model.pairs,
        *so.CompressedSVC(size=2).fit(X, y).classifier_.pairs,
    ]
    for other in changed:
        loaded = through_a_file(so.Classifier([other], other.classes), path)
        assert loaded.pairs[0].provenance is None
        assert not hasattr(loaded, "predict_proba")
    assert model.provenance.certificate == svc.certificate_


def test_a_start_keeps_its_own_provenance():
    first = so.solve(so.SoftMargin(X, y, C=1))
    second = so.solve(so.SoftMargin(X, y, C=1 + 1e-12), start=first)
    assert [s.model.provenance.options["C"] for s in (first, second)] == [1, 1 + 1e-12]


@pytest.mark.parametrize("data", [(X, y), (X3, y3)])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_probabilities_are_the_same_after_loading(data, kernel, path):
    svc = so.SVC(kernel=kernel, probability=True, random_state=0).fit(*data)
    assert (through_a_file(svc, path).predict_proba(X) == svc.predict_proba(X)).all()
    pipeline = make_pipeline(StandardScaler(), svc).fit(*data)
    loaded = through_a_file(pipeline, path)
    np.testing.assert_allclose(loaded.predict_proba(X), pipeline.predict_proba(X), atol=1e-12)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("data", [(X, y), (X3, y3)])
def test_scikit_learns_calibration_is_kept(data, path):
    svc = SVC(probability=True, random_state=0).fit(*data)
    # LIBSVM couples the pairs by an iteration that stops at 0.005 over the number of classes.
    found = through_a_file(svc, path).predict_proba(X)
    np.testing.assert_allclose(found, svc.predict_proba(X), atol=0.01)


def test_a_kind_and_options_from_a_later_release_open_and_are_written_back(path):
    so.save(so.solve(so.SoftMargin(X, y)), path)
    options = {"loss": {"name": "Huber", "delta": 1}, "bounds": {"file": 0, "age": [0, None]}}
    edit(path, lambda pair: pair["provenance"].update(problem={"kind": "New", "options": options}))
    assert through_a_file(so.load(path), path).provenance.options == options
    with pytest.raises(so.InvalidProblem, match=r"trained as New\(.*does not know"):
        so.audit(path, X, y)


@pytest.mark.parametrize(
    ("part", "change", "complaint"),
    [
        ("certificate", {"lower": 1e9}, "contradicts itself"),
        ("certificate", {"gap": -1}, "contradicts itself"),
        ("certificate", {"upper": "1"}, "upper must be a finite number"),
        ("certificate", {"repairs": "none"}, "list of sentences"),
        ("problem", {"options": [1]}, "no names"),
        ("problem", {"options": {"C": math.nan}}, "damaged"),
        ("problem", {"kind": "\x1b[2J"}, "not a word"),
        ("data", {"rows": 0}, "rows must be"),
        ("data", {"hash": None}, "not a word"),
    ],
)
def test_a_damaged_record_is_refused(part, change, complaint, path):
    so.save(so.solve(so.SoftMargin(X, y)), path)
    edit(path, lambda pair: pair["provenance"][part].update(change))
    with pytest.raises(so.FormatError, match=complaint):
        so.load(path)


@pytest.mark.parametrize("sigmoid", [[1], [1, math.inf], "ab", 3])
def test_a_damaged_calibration_is_refused(sigmoid, path):
    so.save(so.Model.linear([1]), path)
    edit(path, lambda pair: pair.update(sigmoid=sigmoid))
    with pytest.raises(so.FormatError, match="damaged"):
        so.load(path)


def test_an_audit_does_not_believe_a_recorded_certificate(path):
    so.save(so.solve(so.SoftMargin(X, y)), path)
    edit(path, lambda pair: pair.update(bias=pair["bias"] + 1))
    assert so.audit(path, X, y).verdict == "suboptimal"
