"""Old module paths. Released programs import them, and released pickles name them."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Every module that defined a public name, or a class in a pickle, and where it is now.
MOVED = {
    "svmopt.classifier": "svmopt.models.classifier",
    "svmopt.expansion": "svmopt.models.expansion",
    "svmopt.explaining": "svmopt.results.explanation",
    "svmopt.io.exporting": "svmopt.io.exports.exporting",
    "svmopt.io.reading": "svmopt.io.data.reading",
    "svmopt.io.sklearn_model": "svmopt.io.models.sklearn_model",
    "svmopt.methods": "svmopt.solvers.methods",
    "svmopt.model": "svmopt.models.model",
    "svmopt.notation": "svmopt.support",
    "svmopt.notation.typesetting": "svmopt.support.typesetting",
    "svmopt.pathing": "svmopt.solvers.paths",
    "svmopt.proofs": "svmopt.results.proof",
    "svmopt.proving": "svmopt.solvers.proving",
    "svmopt.reduction": "svmopt.compression",
    "svmopt.reduction.compressed": "svmopt.compression.distillation.report",
    "svmopt.reduction.compressing": "svmopt.compression.distillation.compress",
    "svmopt.reduction.fewest": "svmopt.compression.sparsification.sparsest",
    "svmopt.reduction.pairwise": "svmopt.compression.sparsification.pairwise",
    "svmopt.reduction.sparsifying": "svmopt.compression.sparsification.sparsify",
    "svmopt.solving": "svmopt.solvers.driver",
    "svmopt.theory.mistakes": "svmopt.theory.mistake_bound",
}


class _OldPaths(MetaPathFinder, Loader):
    """Makes a module at the old path, which holds the very objects of the new one."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        names = vars(import_module(MOVED[module.__name__]))
        vars(module).update({key: names[key] for key in names if not key.startswith("__")})


sys.meta_path.append(_OldPaths())
