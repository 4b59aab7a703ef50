"""Support vector machines that you can check."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from svmopt.certificate import certify
from svmopt.classifier import Classifier
from svmopt.errors import (
    ConvergenceWarning,
    FormatError,
    InvalidProblem,
    InvalidProof,
    NotSeparable,
    SolverFailed,
    SvmoptError,
    Unbounded,
)
from svmopt.kernels import RBF, Linear, Polynomial, Precomputed
from svmopt.model import Model
from svmopt.problems import BiasOptimized, HardMargin, NormConstrained, SoftMargin
from svmopt.proofs import Proof
from svmopt.results import Certificate, Solution, Status, Step

if TYPE_CHECKING:
    from svmopt.auditing import audit
    from svmopt.estimators import SVC, CompressedSVC
    from svmopt.formulations import formulate
    from svmopt.io.exporting import export
    from svmopt.io.reading import read
    from svmopt.io.sklearn_model import from_sklearn
    from svmopt.io.storage import load, save
    from svmopt.methods import Reference, Subgradient, Tuned
    from svmopt.pathing import solve_path
    from svmopt.proving import prove, verify
    from svmopt.reduction.compressing import compress, compress_path
    from svmopt.reduction.fewest import sparsest
    from svmopt.reduction.pairwise import sparsify_classifier
    from svmopt.reduction.sparsifying import sparsify
    from svmopt.solving import solve

__version__ = "0.1.0"

__all__ = [
    "RBF",
    "SVC",
    "BiasOptimized",
    "Certificate",
    "Classifier",
    "CompressedSVC",
    "ConvergenceWarning",
    "FormatError",
    "HardMargin",
    "InvalidProblem",
    "InvalidProof",
    "Linear",
    "Model",
    "NormConstrained",
    "NotSeparable",
    "Polynomial",
    "Precomputed",
    "Proof",
    "Reference",
    "SoftMargin",
    "Solution",
    "SolverFailed",
    "Status",
    "Step",
    "Subgradient",
    "SvmoptError",
    "Tuned",
    "Unbounded",
    "audit",
    "certify",
    "compress",
    "compress_path",
    "export",
    "formulate",
    "from_sklearn",
    "load",
    "prove",
    "read",
    "save",
    "solve",
    "solve_path",
    "sparsest",
    "sparsify",
    "sparsify_classifier",
    "verify",
]

# These load on first use, and the heavy libraries with them.
_HOMES = {
    "CompressedSVC": "estimators",
    "Reference": "methods",
    "SVC": "estimators",
    "Subgradient": "methods",
    "Tuned": "methods",
    "audit": "auditing",
    "compress": "reduction.compressing",
    "compress_path": "reduction.compressing",
    "export": "io.exporting",
    "formulate": "formulations",
    "from_sklearn": "io.sklearn_model",
    "load": "io.storage",
    "prove": "proving",
    "read": "io.reading",
    "save": "io.storage",
    "solve": "solving",
    "solve_path": "pathing",
    "sparsest": "reduction.fewest",
    "sparsify": "reduction.sparsifying",
    "sparsify_classifier": "reduction.pairwise",
    "verify": "proving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'svmopt' has no attribute {name!r}")
    return getattr(import_module(f"svmopt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
