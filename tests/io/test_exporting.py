"""An exported model gives the same answers in its real consumer."""

import json
import subprocess
import sys
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmopt as so
from svmopt.kernels import Kernel
from svmopt.models.classifier import replaced
from svmopt.models.model import rescaled
from tests.auditing.peers import classes_of_rows
from tests.io.consumers import gcc, output_of, through_c, through_libsvm, through_onnx
from tests.mixes import random_mix

KERNELS = [so.Linear(), so.RBF(0.3), so.Polynomial(3, 0.3, 1.5)]
AWKWARD = ['"); exit(1); ("', "*/ /* //", "??/", "@ $x %s", "a\\", "line\nbreak\r\t", "é1猫😀"]


@pytest.fixture(params=[through_libsvm, through_onnx, through_c], ids=["libsvm", "onnx", "c"])
def agrees(request, tmp_path_factory):
    def agrees(classifier, X):
        labels, values = request.param(classifier, X, tmp_path_factory.mktemp("export"))
        ours = classifier.decision_function(X).reshape(len(X), -1)
        six_digits = request.param is through_libsvm and classifier.scaling is not None
        assert np.abs(values - ours).max() <= (1e-4 if six_digits else 1e-12) * np.abs(ours).max()
        assert labels == classifier.predict(X).tolist()
        return labels

    return agrees


def made_up(kernel, classes, width=5, filled=1.0, shared=False, move=0.0, **options):
    """A Classifier whose pairs draw their centres from one pool, and rows near those."""
    rng = np.random.default_rng(0)
    pool = rng.normal(size=(12, width)) * (rng.random((12, width)) < filled) + move
    form, count = np.array if filled == 1 else sparse.csr_array, len(classes) * (len(classes) - 1)
    picks = [np.arange(12) if shared else rng.choice(12, 3) for _ in range(count // 2)]
    X = pool[rng.choice(12, 60)] + rng.normal(size=(60, width)) * (rng.random((60, width)) < 0.5)
    pairs = [so.Model(kernel, form(pool[at]), rng.normal(size=len(at))) for at in picks]
    pairs = [rescaled(model, 1, -model.decision_function(X).mean()) for model in pairs]
    return so.Classifier(pairs, classes, **options), X


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "shape",
    [
        {"classes": (-1, 1)},
        {"classes": "abcde", "width": 20, "filled": 0.1, "index_base": 0},
        {"classes": (0.5, 1.0, 7.0, 8.0), "shared": True, "tie_order": (7, 0.5, 8, 1)},
    ],
    ids=["two", "sparse", "shared"],
)
def test_labels_and_values_agree(agrees, kernel, shape):
    assert len(set(agrees(*made_up(kernel, **shape)))) > 1


@pytest.mark.parametrize("filled", [1.0, 0.2])
@pytest.mark.parametrize("apart", [False, True])
def test_rows_far_from_the_origin_keep_their_digits(agrees, filled, apart):
    move = np.zeros((12, 8))
    move[: 6 if apart else 12, 0] = 1e8
    assert len(set(agrees(*made_up(so.RBF(0.3), (3, 4, 5), 8, filled, move=move)))) > 1


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_scaling_goes_along(agrees, kernel):
    classifier, Z = made_up(kernel, (False, True))
    factor, offset = np.array([1024, -0.1, 0, 0, 1]), np.array([-1e9, 2, 0.7, 0, 0])
    X = (Z - offset) / np.where(factor, factor, 1)
    X[::3, 1:] = 0  # which a LIBSVM file leaves out
    assert len(set(agrees(replaced(classifier, scaling=(factor, offset)), X))) > 1


@pytest.mark.parametrize(("width", "filled"), [(1, 1.0), (300, 0.02)])
def test_one_scaled_feature_or_very_many(agrees, width, filled):
    scaling = np.full(width, 0.1), np.zeros(width)
    classifier, X = made_up(so.RBF(0.3), "ab", width, filled, scaling=scaling)
    agrees(classifier, 3 * X)


@pytest.mark.parametrize("seed", range(6))
def test_the_solution_of_any_mix(agrees, seed):
    problem = random_mix(seed)
    model = so.solve(problem).model
    X = np.random.default_rng(seed).normal(size=(20, problem.X.shape[1]))
    agrees(so.Classifier([model], model.classes), X)


def test_scaled_rows_that_are_far_off_survive_six_digits(agrees):
    classifier, Z = made_up(so.RBF(0.3), "abc", move=1e7, scaling=([2] * 5, [0] * 5))
    assert len(set(agrees(classifier, Z / 2))) > 1


@pytest.mark.parametrize("kernel", KERNELS[:2])
def test_an_index_0_that_a_row_leaves_out_gets_its_offset(tmp_path, kernel):
    classifier, X = made_up(kernel, (1, 2), scaling=([2] * 5, [1] * 5), index_base=0)
    X[::2, 0] = 0
    values = through_libsvm(classifier, X, tmp_path)[1][:, 0]
    np.testing.assert_allclose(values, classifier.decision_function(X), atol=2e-4)


@pytest.mark.parametrize(
    ("classes", "order"),
    [("ab", None), ("ab", "ab"), ("abc", None), ("abc", "abc"), ("abc", "cab")],
)
@pytest.mark.parametrize("bias", [0, 0.5])
def test_every_tie_is_broken_the_same_way(agrees, classes, order, bias):
    count = 1 if classes == "ab" else 3
    pairs = [so.Model.linear(w, bias) for w in np.eye(count)]
    X = np.array(list(product([-1.0, 0.0, 1.0], repeat=count))) - bias
    agrees(so.Classifier(pairs, classes, tie_order=order), X)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_model_without_centres_is_its_bias(agrees, kernel):
    constant = so.Classifier([so.Model(kernel, np.empty((0, 2)), [], 2)], "ab")
    assert agrees(constant, np.ones((2, 2))) == ["b", "b"]


@pytest.mark.parametrize("move", [0, 1e8 * np.eye(12, 5)])
def test_onnx_takes_a_batch_of_no_rows(tmp_path, move):
    labels, values = through_onnx(
        made_up(so.RBF(1), "abc", move=move)[0], np.ones((0, 5)), tmp_path
    )
    assert (labels, values.shape) == ([], (0, 3))


def test_labels_stay_text(agrees):
    classes = sorted([*AWKWARD, "x" * 5000 + "é"])
    pairs = [so.Model.linear([1], -(i + j) / 2) for i, j in combinations(range(8), 2)]
    assert agrees(so.Classifier(pairs, classes), np.arange(8.0)[:, None]) == classes


def test_two_c_models_link_into_one_program_and_keep_their_feature_names(tmp_path):
    named = so.Classifier([so.Model.linear(np.ones(7))], "ab", feature_names=AWKWARD)
    so.export(named, tmp_path / "2nd model é.c")
    so.export(so.Model(so.RBF(1), [[0]], [-1], classes=(3, 4)), tmp_path / "int.c")
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #define model_2nd_model_DECLARATIONS_ONLY
        #define int_DECLARATIONS_ONLY
        #include "2nd model é.c"
        #include "int.c"
        int main(void) {
            const double x[7] = {1};
            for (int j = 0; j < model_2nd_model_FEATURES; j++)
                printf("%s|", model_2nd_model_feature_names[j]);
            printf("%d|%s", model_2nd_model_predict(x), int_labels[int_predict(x)]);
            return 0;
        }""")
    gcc(*tmp_path.glob("*.c"), "-o", tmp_path / "main")
    assert output_of(tmp_path / "main").decode().split("|") == [*AWKWARD, "1", "3"]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", ["m.c", "m.onnx", "m.model"])
def test_sparse_centres_stay_small(tmp_path, kernel, name):
    centers = sparse.csr_array(([1.0] * 200, (range(200), range(0, 10**6, 5000))), (200, 10**6))
    (path,) = so.export(so.Model(kernel, centers, np.ones(200)), tmp_path / name)
    assert path.stat().st_size < 20_000


@pytest.mark.parametrize("base", [0, 1])
def test_a_libsvm_file_loads_back_with_each_support_vector_once(tmp_path, base):
    X, y = classes_of_rows((3, 9, -2, 4))
    X[:, [0, -1]] = 0
    svm = SVC().fit(X, y)
    (path,) = so.export(replaced(so.from_sklearn(svm), index_base=base), tmp_path / "m.libsvm")
    assert f"nr_sv {' '.join(map(str, svm.n_support_))}\n" in path.read_text()
    loaded = so.load(path)
    assert (loaded.index_base, loaded.pairs[0].centers.shape[1]) == (base, 4)
    assert np.array_equal(loaded.predict(X), svm.predict(X))


def test_whatever_holds_a_model_can_be_exported(tmp_path):
    X, y = classes_of_rows()
    solution, path = so.solve(so.SoftMargin(X, y)), tmp_path / "m.model"
    whole = SimpleNamespace(model=so.Classifier([solution.model], (0, 1)))
    for thing in (solution, solution.model, whole):
        assert so.export(thing, path) == [path]
        assert np.array_equal(so.load(path).pairs[0].w, solution.model.w)
    pipeline = make_pipeline(StandardScaler(), SVC()).fit(X, np.array(["no", "yes"])[y])
    _, ranges, names = so.export(pipeline, path)
    assert (ranges.name, names.name) == ("m.model.range", "m.model.names.json")
    assert json.loads(names.read_text()) == {"labels": {"0": "no", "1": "yes"}, "features": None}
    with pytest.warns(UserWarning, match="no part of this export"):
        so.export(solution, path)


LINE = so.Model.linear([1])
CUBIC = so.Model(KERNELS[2], [[1]], [1])


@pytest.mark.parametrize(
    ("thing", "name", "format", "complaint"),
    [
        (LINE, "m.txt", None, "does not tell the format"),
        (LINE, "m.c", "pmml", "format must be"),
        ("m.svm", "m.c", None, "load first"),
        (SVC(), "m.c", None, "not fitted"),
        (so.Model(so.Precomputed(), [0], [1]), "m.c", None, "precomputed"),
        (so.Model.linear([]), "m.c", None, "no features"),
        (so.Model.linear([1], 0, ((1,), (2,))), "m.c", None, "text and numbers"),
        (so.Model.linear([1], 0, ("a", "\udc80")), "m.onnx", None, "UTF-8"),
        (so.Classifier([LINE, LINE, CUBIC], "abc"), "m.c", None, "different kernels"),
        (so.Classifier([CUBIC], "ab", scaling=([1], [1]), index_base=0), "m", "libsvm", "at 0"),
        (so.Classifier([LINE], "ab", scaling=([1e-320], [1])), "m", "libsvm", "too extreme"),
    ],
)
def test_what_cannot_be_exported_is_refused(tmp_path, thing, name, format, complaint):
    with pytest.raises(so.InvalidProblem, match=complaint):
        so.export(thing, tmp_path / name, format=format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("write", "name"),
    [(so.export, "m.libsvm"), (so.export, "m.onnx"), (so.export, "m.c"), (so.save, "m.svm")],
)
def test_an_unknown_kernel_is_not_written_as_another(tmp_path, write, name):
    class Doubled(Kernel):
        name = "doubled"

        def diagonal(self, X):
            return 2 * so.Linear().diagonal(X)

    with pytest.raises(so.InvalidProblem, match=r"cannot hold .*Doubled"):
        write(so.Model(Doubled(), [[1.0]], [1.0]), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_no_file_is_replaced_unless_all_can_be(tmp_path):
    (tmp_path / "m.model").write_text("old")
    (tmp_path / "m.model.names.json").mkdir()
    with pytest.raises(IsADirectoryError):
        so.export(so.Classifier([LINE], "ab"), tmp_path / "m.model")
    assert (tmp_path / "m.model").read_text() == "old"


def test_without_onnx_the_message_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r'pip install "svmopt\[onnx\]"'):
        so.export(LINE, tmp_path / "m.onnx")


@pytest.mark.parametrize("short", ["-Ddouble=float", "-U__DBL_MANT_DIG__ -D__DBL_MANT_DIG__=24"])
def test_the_c_does_not_compile_where_a_double_is_short(short, tmp_path):
    so.export(so.Model.linear([1.0]), tmp_path / "m.c")
    gcc("-fsyntax-only", tmp_path / "m.c")
    command = ["gcc", "-std=c99", "-fsyntax-only", *short.split(), tmp_path / "m.c"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode != 0
    assert "m_needs_a_64_bit_double" in run.stderr
