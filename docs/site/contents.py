"""The table of contents, made from the pages that exist, with the README as the front page."""

import shutil
from fnmatch import fnmatch
from pathlib import Path

from sphinx.application import Sphinx

PROBLEMS = ("hard-margin", "soft-margin", "norm-constrained", "bias-optimized")

# A page goes to the first section that matches it, and the last matches all.
SECTIONS = {
    "Problems": [f"docs/problems/{name}" for name in PROBLEMS],
    "Lessons": ["examples/lessons/*"],
    "Reference": ["docs/reference/*"],
    "Manual": ["*"],
}
ORDER = ("Problems", "Lessons", "Manual", "Reference")


def sections(pages: set[str]) -> dict[str, list[str]]:
    left, found = sorted(pages), {}
    for caption, patterns in SECTIONS.items():
        matches = (page for pattern in patterns for page in left if fnmatch(page, pattern))
        found[caption] = list(dict.fromkeys(matches))
        left = [page for page in left if page not in found[caption]]
    return {caption: found[caption] for caption in ORDER if found[caption]}


def _append_contents(app: Sphinx, page: str, source: list[str]) -> None:
    if page != app.config.root_doc:
        return
    for caption, pages in sections(app.env.found_docs - {page}).items():
        options = [":hidden:", f":caption: {caption}"]
        options += [":numbered: 1"] if caption == "Lessons" else []
        source[0] += "\n".join(["\n\n```{toctree}", *options, "", *pages, "```\n"])


def _add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, f"{app.config.root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _append_contents, priority=600)
    app.connect("build-finished", _add_index)
    return {"parallel_read_safe": True}
