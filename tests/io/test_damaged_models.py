"""Whatever is done to a model file, `load` gives a model that works or a FormatError."""

import io
import json
import re
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import svmopt as so
from svmopt.io.models.model_file import write_model
from tests.io.test_libsvm_model import LIBLINEAR, LIBSVM
from tests.io.test_model_file import MEMBERS, VERSION_1, write

MORE = settings(max_examples=5 * settings().max_examples)
THREE = "nr_class 3\nlabel 2 0 1\n"
VECTORS = f"{THREE}total_sv 3\nrho 1 2 3\nnr_sv 1 1 1\nSV\n1 2 0:1\n-1 0 0:3\n3 4 0:2\n"
TEXTS = [
    LIBSVM,
    LIBLINEAR,
    LIBSVM.replace("rbf", "linear"),
    f"svm_type nu_svc\nkernel_type polynomial\ndegree 2\ngamma 1\ncoef0 1\n{VECTORS}",
    f"svm_type c_svc\nkernel_type precomputed\n{VECTORS}",
    f"solver_type MCSVM_CS\n{THREE}nr_feature 1\nbias 1\nw\n1 2 3\n4 5 6\n",
]
EXTREMES = [0, 1, -1, 2, 3, 2**26, 2**31, 2**63, 10**400, 0.5, 1e308, -1e308, 5e-324]
WORDS = st.sampled_from(
    [
        *map(str, EXTREMES),
        *["nan", "inf", "1_0", "٣", ":", "\x00", "SV", "w", "linear", "precomputed", "0:0"],
        "",
        "\n",
    ]
)
VALUES = st.recursive(
    st.sampled_from([*EXTREMES, None, True, float("nan"), "", "<i8", "<f8", "0.bin", "linear"]),
    lambda inner: st.lists(inner, max_size=3) | st.fixed_dictionaries({"name": inner}),
    max_leaves=3,
)


def saved(thing):
    write_model(thing, stream := io.BytesIO())
    return stream.getvalue()


SPARSE = so.Model(so.Linear(), sparse.csr_array([[0, 1], [2, 3]]), [1, 2])
CUBIC = so.Model(so.Polynomial(3, 1, 1), [[1, 2]], [1])
OPTIONS = {"scaling": ([1, 2], [3, 4]), "feature_names": "uv", "index_base": 1, "tie_order": "bca"}
ARCHIVES = [
    saved(SPARSE),
    saved(so.Classifier([CUBIC] * 3, "abc", **OPTIONS)),
    saved(so.solve(so.HardMargin(np.eye(2), [0, 1], kernel=so.Precomputed())).model),
    saved(so.SVC(probability=True, class_weight={0: 2}).fit(np.eye(2), [0, 1]).classifier_),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "model"


def opened(path):
    """The model or the error, which must have cost little memory."""
    tracemalloc.start()
    try:
        return so.load(path)
    except so.FormatError as error:
        return error
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2**24


def check(path):
    if isinstance(thing := opened(path), so.FormatError):
        assert str(thing).startswith(str(path))
        assert len(str(thing)) < 1000
        return
    saved(thing)
    model = thing if isinstance(thing, so.Model) else thing.pairs[0]
    if model.centers.ndim == 2 and model.centers.shape[1] < 100:
        with np.errstate(all="ignore"):
            assert len(thing.predict(np.zeros((1, model.centers.shape[1])))) == 1


@MORE
@given(st.sampled_from([*ARCHIVES, *(text.encode() for text in TEXTS)]), st.data())
def test_changed_bytes(path, content, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at, new = data.draw(st.integers(0, len(content))), data.draw(st.binary(max_size=4))
        content = content[:at] + new + content[at + data.draw(st.sampled_from([len(new), 0, 9])) :]
    path.write_bytes(content)
    check(path)


@MORE
@given(st.sampled_from(TEXTS), st.data())
def test_changed_words(path, text, data):
    parts = re.split(r"([\s:])", text)
    for _ in range(data.draw(st.integers(1, 3))):
        parts[data.draw(st.sampled_from(range(0, len(parts), 2)))] = data.draw(WORDS)
    path.write_text("".join(parts), encoding="utf-8")
    check(path)


def places(entry):
    if isinstance(entry, dict | list):
        for key in entry if isinstance(entry, dict) else range(len(entry)):
            yield entry, key
            yield from places(entry[key])


@MORE
@given(st.sampled_from(ARCHIVES), st.data())
def test_changed_contents_with_true_checksums(path, content, data):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members.pop("header.json"))
    for _ in range(data.draw(st.integers(0, 2))):
        choices = list(places(header))
        entry, key = choices[data.draw(st.integers(0, len(choices) - 1))]
        entry[key] = data.draw(VALUES)
    if data.draw(st.booleans()):
        name = data.draw(st.sampled_from(sorted(members)))
        words = np.frombuffer(members[name], "<i8").copy()
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(
            st.integers(-(2**63), 2**63 - 1)
        )
        members[name] = words.tobytes()
    write(path, members | {"header.json": json.dumps(header)})
    check(path)


def test_a_member_that_unpacks_to_more_than_its_array_is_not_unpacked(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (MEMBERS | {"0.bin": bytes(2**25)}).items():
            archive.writestr(name, content)
    assert "more than 16 bytes" in str(opened(path))
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 2**25), struct.pack("<I", 16)))
    assert "CRC" in str(opened(path))


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({'"shape": [3]': '"shape": [2000000000]'}, "more than 8 GiB"),
        ({'"shape": [3]': '"shape": [-1]'}, "one or two counts"),
        ({'"rbf", "gamma": 0.5': '"linear"', "[2, 2]": "[2, 1000000000000]"}, "weights"),
        ({'"rbf"': f'"polynomial", "coef0": 0, "degree": {10**400}'}, "degree"),
        ({'"2.bin", "dtype": "<i8"': '"2.bin", "dtype": "<f8"'}, "not integers"),
        ({'"version": 1': f'"version": {10**2000}'}, "00, and this svmopt"),
        ({'"version": 1': '"version": "1"'}, "version must be a whole number"),
        ({"0.25": "[" * 10**5}, "damaged"),
    ],
)
def test_a_header_past_the_limits_is_refused(path, changes, complaint):
    header = VERSION_1
    for old, new in changes.items():
        header = header.replace(old, new)
    write(path, MEMBERS | {"header.json": header})
    assert complaint in str(opened(path))[:500]


def test_a_few_bytes_of_text_cannot_ask_for_much_memory(path):
    path.write_text("{")
    assert "damaged" in str(opened(path))
    path.write_text(LIBSVM.replace("rbf", "linear").replace("3:-1", "60000000:-1"))
    assert opened(path).pairs[0].centers.data.tolist() == [2, -1, -2]
    labels = " ".join(map(str, range(2000)))
    path.write_text(f"solver_type L2R_LR\nnr_class 2000\nlabel {labels}\nnr_feature 1\nw\n")
    assert "above the limit of 1,024" in str(opened(path))
    header = f"nr_class 4\nlabel 1 2 3 4\ntotal_sv 1\nrho{' 0' * 6}\nnr_sv 1 0 0 0\n"
    path.write_text(f"svm_type c_svc\nkernel_type linear\n{header}SV\n1 1 1 60000000:1\n")
    assert "too many" in str(opened(path))
