"""The manual's examples run, its links lead somewhere, and its tables of options are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from stratune.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, in_demo):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line.removeprefix("$ "), comments=True) if re.match(r"(\$ )?stratune ", line) else []
            if words and words[1] != "demo":
                assert main(words[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_is_current():
    maker = runpy.run_path(ROOT / "docs" / "make_reference.py")
    assert maker["page"]() == maker["PAGE"].read_text(encoding="utf-8"), "run python docs/make_reference.py"
