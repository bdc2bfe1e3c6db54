import os
import signal
import subprocess
import sys

import pytest

import stratune
from stratune.catalogue import COMMANDS
from stratune.cli.main import main
from stratune.strata import running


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


def test_notes_and_warnings_go_to_standard_error(tmp_path, capsys):
    (tmp_path / "s.csv").write_text(
        "unit,area,weight,period,jobs\na,x,2,1,10\na,x,2,2,11\nb,y,2,1,5\n", encoding="utf-8"
    )
    options = "--id unit --value jobs --cells area --method design-weights --benchmark-period 1 --drop-rows unit=b"
    assert main(["estimate", str(tmp_path / "s.csv"), "--census", str(tmp_path / "s.csv"), *options.split()]) == 0
    printed = capsys.readouterr()
    assert "estimated at 11" in printed.out and "Note:" not in printed.out
    assert printed.err.count("Note:") == 1 and "s.csv" in printed.err and "unit=b" in printed.err


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_cancels_a_design_and_keeps_the_earlier_one(tmp_path, monkeypatch, capsys, jobs):
    frame, out = tmp_path / "frame.csv", tmp_path / "design"
    frame.write_text("id,pop,x\n" + "".join(f"{i},100,{i * 7 % 24}\n" for i in range(24)), encoding="utf-8")
    options = f"--id id --size pop --variables x --n-strata 3 --no-report --overwrite --jobs {jobs}"
    arguments = ["design", "--frame", str(frame), "--out", str(out), *options.split()]
    assert main(arguments) == 0
    before = (out / "summary.json").read_bytes()

    def interrupted(*given, partition=running.partition, **named):
        signal.raise_signal(signal.SIGINT)
        return partition(*given, **named)

    monkeypatch.setattr(running, "partition", interrupted)
    assert main(arguments) == 1 and "Interrupted" in capsys.readouterr().err
    assert (out / "summary.json").read_bytes() == before
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
