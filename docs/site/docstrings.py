"""Our docstrings are plain text with `code`, so |x|, w* and coef_ are not markup."""

import re
from typing import Any

from sphinx.application import Sphinx

CODE_OR_MARKUP = re.compile(r"(`[^`]*`)|([*|\\]|_\b)")
ROUTING = re.compile(r"get_metadata_routing|set_\w+_request")


def escaped(text: str) -> str:
    return CODE_OR_MARKUP.sub(lambda match: match[1] or "\\" + match[2], text)


def _escape(app: Sphinx, kind: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    lines[:] = escaped("\n".join(lines)).split("\n")


def _skip(app: Sphinx, kind: str, name: str, *_: Any) -> bool | None:
    """scikit-learn adds these methods to every estimator, with links into its own manual."""
    return True if ROUTING.fullmatch(name) else None


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-process-docstring", _escape)
    app.connect("autodoc-skip-member", _skip)
    return {"parallel_read_safe": True}
