"""The examples end in assertions of their own, and so do those in the pages on the problems."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = ["hard-margin", "soft-margin", "norm-constrained", "bias-optimized"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(path, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out
    assert "\nassert " in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_the_code_on_a_page(page):
    text = (ROOT / "docs" / "problems" / f"{page}.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    exec(compile(code, page, "exec"), {})
    assert "\nassert " in code
