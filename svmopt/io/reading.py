"""`read`."""

from svmopt.classifier import Classifier
from svmopt.io import libsvm_data
from svmopt.io.data_file import Choices, DataFile
from svmopt.io.files import PathLike
from svmopt.io.libsvm_data import read

__all__ = ["read", "read_data"]


def read_data(path: PathLike, choices: Choices, model: Classifier | None = None) -> DataFile:
    base = model.index_base if model and choices.index_base is None else choices.index_base
    return libsvm_data.read_data(path, base)
