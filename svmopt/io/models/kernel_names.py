"""A kernel as our files write it."""

from __future__ import annotations

import dataclasses
from typing import Any

from svmopt.kernels import RBF, Kernel, Linear, Polynomial, Precomputed

_KERNELS = {"linear": Linear, "rbf": RBF, "polynomial": Polynomial, "precomputed": Precomputed}


def kernel_entry(kernel: Kernel) -> dict[str, Any]:
    name = next(name for name, kind in _KERNELS.items() if isinstance(kernel, kind))
    return {"name": name, **dataclasses.asdict(kernel)}


def kernel_from(entry: dict[str, Any]) -> Kernel:
    options = dict(entry)
    return _KERNELS[options.pop("name")](**options)
