"""Our own model file: a zip archive of one JSON header and raw arrays. See docs/model-files.md.

Nothing in it is ever executed, and the archive's checksums show damage.
"""

from __future__ import annotations

import dataclasses
import json
import lzma
import math
import zipfile
import zlib
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from svmopt.classifier import Classifier
from svmopt.errors import FormatError, InvalidProblem
from svmopt.io.files import PathLike
from svmopt.io.kernel_names import kernel_entry, kernel_from
from svmopt.model import GramFacts, Model, with_facts
from svmopt.validation import as_count, as_number

FORMAT, VERSION = "svmopt-model", 2
HEADER = "header.json"
LARGEST_BYTES = 2**33  # once unpacked

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)


def write_model(thing: Model | Classifier, stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        writer = _Writer(archive)
        header: dict[str, Any] = {"format": FORMAT, "version": 1}
        if isinstance(thing, Model):
            header |= {"kind": "model", "pairs": [writer.model(thing)]}
        else:
            header |= {
                "kind": "classifier",
                "pairs": [writer.model(model) for model in thing.pairs],
                "classes": _labels(thing.classes),
                "scaling": thing.scaling and [writer.array(part) for part in thing.scaling],
                "feature_names": thing.feature_names,
                "index_base": thing.index_base,
            }
            if thing.tie_order is not None:  # a reader of version 1 would pass over the key
                header |= {"version": 2, "tie_order": _labels(thing.tie_order)}
        writer.member(HEADER, json.dumps(header, indent=1).encode())


def read_model(stream: BinaryIO, path: PathLike) -> Model | Classifier:
    try:
        with zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
                raise ValueError(f"it would unpack to more than {LARGEST_BYTES >> 30} GiB")
            header = json.loads(archive.read(HEADER))
            if header["format"] != FORMAT:
                raise ValueError("its header names another format")
            if header["version"] not in range(1, VERSION + 1):
                raise FormatError(
                    f"{path} has format version {header['version']!r}, and this svmopt reads "
                    f"up to version {VERSION}. Upgrade svmopt."
                )
            return _Reader(archive).whole(header)
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FormatError(f"{path} is damaged, or is not an svmopt model: {cause}") from None


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.names: dict[bytes, str] = {}

    def member(self, name: str, content: bytes) -> None:
        # ZipInfo has a fixed date, so the same model always gives the same bytes.
        self.archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

    def array(self, values: Any) -> dict[str, Any]:
        """Equal arrays, such as centres that several pairs share, are stored once."""
        dtype = "<f8" if values.dtype.kind == "f" else "<i8"
        content = values.astype(dtype).tobytes()
        if content not in self.names:
            self.names[content] = f"{len(self.names)}.bin"
            self.member(self.names[content], content)
        return {"file": self.names[content], "dtype": dtype, "shape": values.shape}

    def model(self, model: Model) -> dict[str, Any]:
        centers = model.centers
        if sparse.issparse(centers):
            parts = {
                part: self.array(getattr(centers, part)) for part in ("data", "indices", "indptr")
            }
            stored = {"csr": parts, "shape": [int(length) for length in centers.shape]}
        else:
            stored = self.array(centers)
        return {
            "kernel": kernel_entry(model.kernel),
            "centers": stored,
            "coef": self.array(model.coef),
            "bias": model.bias,
            "classes": _labels(model.classes),
            "gram": model._facts and dataclasses.asdict(model._facts),
        }


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def whole(self, header: dict[str, Any]) -> Model | Classifier:
        pairs = [self.model(pair) for pair in header["pairs"]]
        if header["kind"] == "model" and len(pairs) == 1:
            return pairs[0]
        if header["kind"] != "classifier":
            raise ValueError("it is of an unknown kind")
        scaling = header["scaling"]
        return Classifier(
            pairs,
            _labels(header["classes"]),
            scaling=scaling and (self.array(scaling[0]), self.array(scaling[1])),
            feature_names=header["feature_names"],
            index_base=header["index_base"],
            tie_order=_labels(header["tie_order"]) if header["version"] > 1 else None,
        )

    def array(self, entry: dict[str, Any]) -> Any:
        if entry["dtype"] not in ("<f8", "<i8"):
            raise ValueError("an array is not of doubles or integers")
        return np.frombuffer(self.archive.read(entry["file"]), entry["dtype"]).reshape(
            entry["shape"]
        )

    def model(self, entry: dict[str, Any]) -> Model:
        kernel, stored = kernel_from(entry["kernel"]), entry["centers"]
        if "csr" in stored:
            parts = tuple(self.array(stored["csr"][part]) for part in ("data", "indices", "indptr"))
            centers = sparse.csr_array(parts, shape=tuple(stored["shape"]))
            centers.check_format()  # SciPy's compiled code trusts the indices
            if (np.diff(centers.indptr) < 0).any():
                raise ValueError("the centres' row pointers go backwards")
        else:
            centers = self.array(stored)
        model = Model(
            kernel, centers, self.array(entry["coef"]), entry["bias"], _labels(entry["classes"])
        )
        if (gram := entry["gram"]) is None:
            return model
        return with_facts(
            model, GramFacts(as_count(gram["rows"], "rows"), as_number(gram["norm"], "norm"))
        )


def _labels(classes: Any) -> list[Any]:
    for label in classes:
        if not (
            isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label))
        ):
            raise InvalidProblem(f"Only text and numbers can be stored as labels, not {label!r}.")
    return list(classes)
