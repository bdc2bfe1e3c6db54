"""Install this checkout into its own virtual environment, .venv, and run it. Needs only Python 3.11 or later.

python run.py demo      any stratune command, with its options
python run.py test      the tests, with any options for pytest
python run.py lint      ruff, mypy and the direction of imports
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
SCRIPTS = HOME / ("Scripts" if os.name == "nt" else "bin")


def install(extra):
    """Install once for each extra, and again when pyproject.toml has changed."""
    stamp, wanted = HOME / f"installed-{extra or 'base'}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {HOME}. This takes a minute or two, once.", file=sys.stderr)
    if not (HOME / "pyvenv.cfg").is_file():
        venv.create(HOME, with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else ".", cwd=ROOT)
    stamp.write_bytes(wanted)


def run(program, *arguments, cwd=None):
    if code := subprocess.run([SCRIPTS / program, *arguments], cwd=cwd, check=False).returncode:
        sys.exit(code)


def main(command="--help", *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("stratune needs Python 3.11 or later.")
    install(command if command in ("test", "lint") else None)
    if command == "test":
        run("python", "-m", "pytest", *(arguments or ["--numprocesses", "2"]), cwd=ROOT)
    elif command == "lint":
        for check in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
            run(*check, cwd=ROOT)
    else:
        run("python", "-m", "stratune", command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
