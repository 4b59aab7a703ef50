"""The site's own machinery. `make docs` builds the real site; here Sphinx builds tiny ones."""

import io
from pathlib import Path

import pytest

pytest.importorskip("sphinx")

from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from docs.site.docstrings import escaped
from docs.site.offline import missing_resources
from docs.site.returned import returned_classes

CONFIGURATION = Path(__file__).parents[2] / "docs" / "site"

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Build these files with the real settings. Returns the site's folder, and the warnings."""
    for name in ("MPLBACKEND", "MATPLOTLIBRC"):  # conf.py sets these, and this puts them back
        monkeypatch.setenv(name, "")

    def build(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        site, warnings = tmp_path / "build" / "html", io.StringIO()
        with docutils_namespace():
            Sphinx(
                tmp_path, CONFIGURATION, site, site.parent / "trees", "html", None, None, warnings
            ).build()
        return site, warnings.getvalue()

    return build


def test_a_site_has_every_page_with_its_mathematics_source_and_figures(build):
    site, warnings = build(
        {
            "README.md": "# Front\n\n[code](code.py), [pages](docs/new/), [folder](other/)\n",
            "code.py": "def shown():\n    pass\n\n\ndef hidden():\n    pass\n",
            "other/file.txt": "",
            "docs/new/page.md": "# Unlisted\n\n$α^2$\n\n<!-- source: code.py shown -->\n",
            "docs/drawn.md": "# Drawn\n\n<!-- run -->\n\n```python\n"
            "from matplotlib import pyplot\npyplot.plot([1])\nprint(6 * 7)\n```\n",
        }
    )
    front, page, drawn = (
        (site / f"{name}.html").read_text(encoding="utf-8")
        for name in ("index", "docs/new/page", "docs/drawn")
    )
    assert warnings == ""
    assert 'href="docs/new/page.html">Unlisted' in front
    assert 'href="_downloads/' in front
    assert "<msup><mi>α</mi><mn>2</mn></msup>" in page
    assert ">shown<" in page
    assert ">hidden<" not in page
    assert "42" in drawn
    assert 'src="../_images/' in drawn


def test_bad_mathematics_dead_links_and_outside_images_are_warned_of(build):
    text = "# Front\n\n$\\nonsense$ [dead](absent.md) ![badge](https://example.invalid/badge.svg)\n"
    warnings = build({"README.md": text})[1]
    for culprit in ("nonsense", "absent", "loads https://example.invalid/badge.svg"):
        assert culprit in warnings


@pytest.mark.parametrize(
    ("name", "text", "missing"),
    [
        ("a.html", '<script src="//example.invalid/x"></script>', 1),
        ("a.html", '<link rel="stylesheet" href="https://example.invalid/x">', 1),
        ("a.html", '<img srcset="held.png 1x, https://example.invalid/x 2x" src="absent.png">', 2),
        ("a.html", "<style>@import 'https://example.invalid/x';</style>", 1),
        ("a.html", '<script>import x from "https://example.invalid/x"</script>', 1),
        ("a.css", "@font-face { src: url(https://example.invalid/x) }", 1),
        ("a.js", 'fetch("https://example.invalid/x")', 1),
        ("a.html", '<a href="https://example.invalid/">x</a> <img src="held.png?v=1">', 0),
        ("a.css", "p { mask: url('data:image/svg+xml,x') }", 0),
    ],
)
def test_resources_that_the_site_does_not_hold_are_found(tmp_path, name, text, missing):
    (tmp_path / "held.png").touch()
    (tmp_path / name).write_text(text)
    assert len(list(missing_resources(tmp_path))) == missing


def test_the_api_finds_classes_that_are_returned_but_not_exported():
    names = {found.__name__ for found in returned_classes(["svmopt"])}
    assert {"Sparsified", "History", "Unverified"} <= names
    assert "Solution" not in names


def test_a_docstring_is_plain_text_outside_its_code():
    assert escaped("|g| ≤ w* for coef_ and `a_ * b`") == r"\|g\| ≤ w\* for coef\_ and `a_ * b`"
