"""Fail the build if reading the site would fetch anything that the site does not hold."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sphinx.application import Sphinx
from sphinx.util import logging

FETCHED = ("src", "srcset", "poster", "data", "href", "xlink:href")
IN_STYLE = re.compile(r"""(?:url\(\s*["']?|@import\s*["'])([^"')]+)""")
IN_SCRIPT = re.compile(
    r"""(?:\bfetch\(|\bimport\(|\bfrom|\.src\s*=)\s*["'`]((?:https?:)?//[^"'`]+)"""
)
PATTERNS = {"style": IN_STYLE, ".css": IN_STYLE, "script": IN_SCRIPT, ".js": IN_SCRIPT}


class _Resources(HTMLParser):
    """What a page loads by itself. A hyperlink is not that."""

    def __init__(self) -> None:
        super().__init__()
        self.addresses: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if name == "style":
                self.addresses += IN_STYLE.findall(value or "")
            elif value and name in FETCHED and tag != "a":
                self.addresses += (
                    re.findall(r"(?:^|,)\s*(\S+)", value) if name == "srcset" else [value]
                )

    def handle_data(self, data: str) -> None:
        if self.cdata_elem in PATTERNS:
            self.addresses += PATTERNS[self.cdata_elem].findall(data)


def missing_resources(site: Path) -> Iterator[tuple[Path, str]]:
    """Each file, with each address that it loads from elsewhere or from nowhere."""
    for path in sorted(site.rglob("*")):
        for address in _addresses(path):
            parts = urlsplit(address)
            if parts.scheme == "data":
                continue
            target = (path.parent / unquote(parts.path)).resolve()
            held = target.exists() and target.is_relative_to(site.resolve())
            if parts.scheme or parts.netloc or not held:
                yield path.relative_to(site), address


def _addresses(path: Path) -> list[str]:
    if path.suffix in (".html", ".svg"):
        page = _Resources()
        page.feed(path.read_text(encoding="utf-8"))
        return page.addresses
    if path.suffix in PATTERNS:
        return PATTERNS[path.suffix].findall(path.read_text(encoding="utf-8"))
    return []


def _check(app: Sphinx, error: Exception | None) -> None:
    for path, address in () if error else missing_resources(Path(app.outdir)):
        logging.getLogger(__name__).warning(f"{path} loads {address}, which is not in the site")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("build-finished", _check, priority=900)
    return {"parallel_read_safe": True}
