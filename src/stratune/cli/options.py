"""A command's options, derived from its settings. Values stay text here, and the settings check them."""

import argparse
from collections.abc import Sequence
from typing import Any

from stratune.catalogue import COMMANDS
from stratune.commands.keywords import describe
from stratune.commands.settings import Settings
from stratune.core.errors import InputError, option, suggestion


def parse_options(function: Any, arguments: Sequence[str]) -> dict[str, Any]:
    """The keywords with which to call a command's function."""
    model: type[Settings] = function.settings
    parser = argparse.ArgumentParser(
        prog=f"stratune {function.__name__}",
        usage=" ".join(["%(prog)s", *map(str.upper, model.positional()), "[options]"]),
        description=COMMANDS[function.__name__].purpose,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    shared = parser.add_argument_group("options of every command")
    for name in model.keywords():
        field = model.model_fields[name]
        group = shared if name in Settings.model_fields else parser
        text = describe(field).replace("%", "%%")
        if name in model.positional():
            parser.add_argument(name, nargs="?", metavar=name.upper(), help=text)
        elif field.annotation is bool:
            group.add_argument(option(name), action=argparse.BooleanOptionalAction, help=text)
        else:
            group.add_argument(option(name), action=_Once, metavar=name.upper().rpartition("_")[2], help=text)
    parsed, unknown = parser.parse_known_args(arguments)
    if unknown and unknown[0].startswith("--"):
        word = unknown[0].partition("=")[0]
        raise InputError(f"There is no option {word}. {suggestion(word, map(option, model.model_fields))}")
    if unknown:
        raise InputError(f"{unknown[0]!r} belongs to no option. Write lists as a,b,c and quote values with spaces.")
    return vars(parsed)


class _Once(argparse.Action):
    """Refuses a repeated option, whose first value would otherwise be lost without a word."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        if self.dest in namespace:
            raise InputError(f"{option_string} is given twice. Give it once, with commas between several values.")
        setattr(namespace, self.dest, values)
