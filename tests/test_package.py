"""The Python surface, as editors, type checkers and `help` see it."""

import ast
import collections
import doctest
import inspect
import os
import pkgutil
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import jedi
import pytest
from hatchling.builders.wheel import WheelBuilder

import stratune
from stratune.catalogue import COMMANDS

ROOT = Path(__file__).parents[1]
FUNCTIONS = [name for name in stratune.__all__ if name.islower()]
RIGHT = """
import stratune
result = stratune.estimate("s.csv", census="c.csv", id="u", value="v", cells=["a"], fit_by="a", method="composite")
print(result.estimates.height, stratune.design("design.toml", strata_per_group={"West": 2}).sample.height)
"""
WRONG = {
    "stratune.estimate('s.csv', fitby='a')": "call-arg",
    "stratune.estimate('s.csv', method='loes')": "arg-type",
    "stratune.estimate(1)": "arg-type",
    "result.estimats": "attr-defined",
    "result.overvew()": "attr-defined",
    "stratune.smooth_weights([1], residuals=[1], spam=0.5)": "call-arg",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder into which the wheel was unpacked, as pip does."""
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_mypy_accepts_right_calls_and_catches_misspellings(installed, tmp_path):
    (tmp_path / "user.py").write_text(RIGHT + "\n".join(WRONG), encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--no-error-summary",
        "--cache-dir",
        ROOT / ".mypy_cache" / "wheel",
        "user.py",
    ]
    environment = os.environ | {"PYTHONPATH": str(installed)}
    printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False).stdout
    errors = [
        (int(line.split(":")[1]), line.rpartition("[")[2][:-1]) for line in printed.splitlines() if ": error:" in line
    ]
    assert errors == list(enumerate(WRONG.values(), RIGHT.count("\n") + 1))


@pytest.mark.parametrize(
    ("typed", "completions"),
    [
        ("stratune.estimate('s.csv', fit", ["fit_by="]),
        ("stratune.estimate('s.csv', fitby", []),
        ("result.estimate", ["estimates"]),
        ("result.estimats", []),
        ("result.overv", ["overview"]),
        ("stratune.stratif", ["stratify", "StratifyResult"]),
    ],
)
def test_an_editor_completes_the_right_names(installed, typed, completions):
    project = jedi.Project(installed.parent, sys_path=[str(installed), *sys.path])
    assert [found.name for found in jedi.Script(RIGHT + typed, project=project).complete()] == completions


def test_the_stub_is_current():
    maker = runpy.run_path(ROOT / "docs" / "make_stub.py")
    assert maker["stub"]() == maker["STUB"].read_text(encoding="utf-8"), "run python docs/make_stub.py"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_says_what_it_returns_and_its_example_runs(name, in_demo):
    text = inspect.getdoc(getattr(stratune, name))
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {"stratune": stratune}, name, None, 0)
    )
    assert "Returns:" in text and outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", COMMANDS)
def test_required_settings_come_first(name):
    parameters = inspect.signature(getattr(stratune, name)).parameters.values()
    optional = [each.default is not each.empty for each in parameters if each.kind is each.KEYWORD_ONLY]
    assert optional == sorted(optional)


def test_no_module_shares_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(stratune.__path__)} & set(stratune.__all__)


def test_no_class_name_means_two_things():
    trees = [ast.parse(path.read_bytes()) for path in (ROOT / "src").rglob("*.py")]
    names = collections.Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
