"""The `stratune` command."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence

import stratune
from stratune.catalogue import COMMANDS
from stratune.core.errors import InfeasibleError, InputError, RunError, suggestion


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The exit code is 0 when done, 2 for bad or impossible input, and 1 otherwise."""
    if arguments is None:  # the process is ours, and collecting the imports' objects would take a tenth of a short run
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows pipe cannot carry every name
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if name not in COMMANDS:
            _overview().parse_known_args([name])
            raise InputError(f"There is no command {name!r}. {suggestion(name, COMMANDS)}")
        _run(name, rest)
    except (InputError, InfeasibleError, RunError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1 if isinstance(error, RunError) else 2
    except MemoryError:
        print("Error: the computer ran out of memory. Try fewer --jobs, or split the input.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 1
    return 0


def _run(name: str, arguments: Sequence[str]) -> None:
    from stratune.cli.options import parse_options
    from stratune.commands.display import paragraphs, plain_text

    function = getattr(stratune, name)
    settings = function.settings.parse(parse_options(function, arguments), must_save=function.settings.draws_sample)
    result = function.run(settings)
    saved = f"\n\nSaved in {settings.out}" if settings.out else ""
    try:
        print(plain_text(result.conclusion(), result.overview()) + saved, flush=True)
    except OSError as error:
        sys.stdout = None
        if not isinstance(error, BrokenPipeError):  # there the reader of our output, such as `head`, has had enough
            raise RunError(f"Cannot print the result: {error.strerror}.{saved}") from error
    finally:
        if remarks := result.remarks():
            print(f"\n{paragraphs(remarks)}", file=sys.stderr)


def _overview() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<13}{command.purpose}" for name, command in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="stratune",
        usage="stratune COMMAND [options]",
        description=f"Balanced stratification and weight smoothing for surveys.\n\ncommands:\n{commands}",
        epilog="`stratune COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"stratune {stratune.__version__}")
    return parser
