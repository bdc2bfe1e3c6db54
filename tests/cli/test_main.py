import os
import subprocess
import sys

import pytest

import stratune
from stratune.catalogue import COMMANDS
from stratune.cli.main import main


def python(*arguments, **environment):
    return subprocess.run([sys.executable, *arguments], capture_output=True, env=os.environ | environment, check=False)


def test_help_imports_nothing_heavy():
    finished = python("-X", "importtime", "-m", "stratune", "--help")
    assert b"stratify" in finished.stdout
    assert not any(name in finished.stderr for name in (b"numpy", b"polars", b"pydantic"))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_describes_all_its_options(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert "--overwrite" in capsys.readouterr().out
    assert all(field.description for field in getattr(stratune, command).settings.model_fields.values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("stratfy", "Did you mean 'stratify'"),
        ("stratify x.csv --tolerence 1", "Did you mean '--tolerance'"),
        ("estimate x.csv --cells a --cells b", "given twice"),
        ("estimate x.csv --cells a b", "'b' belongs to no option"),
        ("estimate x.csv --id a --value b --cells c", "--census is required"),
        ("estimate x.csv --census y.csv --id a --value b --cells c --fit-by c", "x.csv"),
        ("design --frame x.csv", "--out"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(arguments, message, capsys):
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_a_console_that_is_not_utf8_gets_the_result(tmp_path):
    (tmp_path / "s.csv").write_text("unit,area,weight,period,数\na,x,2,1,10\na,x,2,2,11\n", encoding="utf-8")
    options = "--id unit --value 数 --cells area --method design-weights --benchmark-period 1"
    files = [tmp_path / "s.csv", "--census", tmp_path / "s.csv"]
    finished = python("-m", "stratune", "estimate", *files, *options.split(), PYTHONIOENCODING="cp437")
    assert finished.returncode == 0 and b"estimated at 11" in finished.stdout
