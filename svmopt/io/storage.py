"""`save` and `load`."""

from __future__ import annotations

from svmopt.classifier import Classifier
from svmopt.errors import FormatError, InvalidProblem
from svmopt.io.files import PathLike, as_path, replacing
from svmopt.io.model_file import read_model, write_model
from svmopt.model import Model


def save(thing: Model | Classifier, path: PathLike) -> None:
    """Store a Model or Classifier. If anything goes wrong, an older file there stays as it was."""
    if not isinstance(thing, Model | Classifier):
        raise InvalidProblem(
            f"save takes a Model or a Classifier, such as solution.model, "
            f"not {type(thing).__name__}."
        )
    with replacing(path) as stream:
        write_model(thing, stream)


def load(path: PathLike) -> Model | Classifier:
    """Open what `save` stored. Loading never runs code."""
    with as_path(path).open("rb") as stream:
        if stream.peek(2).startswith(b"PK"):
            return read_model(stream, path)
    raise FormatError(f"{path} is not an svmopt model. Make one with `svmopt fit DATA -o MODEL`.")
