"""Optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str, purpose: str, extra: str) -> Any:
    """The module, or an ImportError with the line that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{purpose} needs {module}. From a clone of svmopt: pip install ".[{extra}]"',
            name=error.name,
        ) from error
