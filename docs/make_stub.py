"""Rewrite the types that editors and type checkers read, from the settings: python docs/make_stub.py"""

import inspect
import textwrap
from pathlib import Path

import stratune
from stratune.business.api.link_weights import WeightSettings
from stratune.catalogue import COMMANDS
from stratune.commands.keywords import accepted
from stratune.smoothers.settings import SmootherSettings

STUB = Path(__file__).parents[1] / "src" / "stratune" / "__init__.pyi"
HEAD = """\
# Written from the settings by docs/make_stub.py. A required setting has a default here, since TOML may supply it.
# ruff: noqa: E501, I001
# fmt: off
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypeVar
from numpy.typing import ArrayLike
from stratune.core.arrays import Floats
from stratune.core.version import __version__ as __version__
"""
TYPES = """
class _Table(Protocol):
    @property
    def columns(self) -> Any: ...

_Item = TypeVar("_Item")
Several: TypeAlias = _Item | Iterable[_Item]
Source: TypeAlias = str | PathLike[str] | _Table | Mapping[str, Any] | Result
"""


def definition(function, parameters, returns):
    words = [parameter.replace(" ", "\0") for parameter in parameters]
    lines = textwrap.fill(", ".join(words), 116, break_long_words=False, break_on_hyphens=False).replace("\0", " ")
    body = textwrap.indent(f'"""{inspect.getdoc(function)}\n"""', "    ")
    return f"\ndef {function.__name__}(\n{textwrap.indent(lines, '    ')}\n) -> {returns}:\n{body}\n"


def keyword(name, field):
    default = "..." if field.is_required() else repr(field.default)
    return f"{name}: {accepted(field.rebuild_annotation())} = {default}"


def command(function):
    parameters = [keyword(*setting) for setting in function.settings.keywords().items()]
    parameters.insert(len(function.settings.positional()), "*")
    return definition(function, parameters, COMMANDS[function.__name__].result)


def stub():
    imported = [name for name in stratune.__all__ if name not in [*COMMANDS, "smooth_weights"]]
    imports = sorted(f"from {getattr(stratune, name).__module__} import {name} as {name}\n" for name in imported)
    method = f"method: {accepted(WeightSettings.model_fields['method'].annotation)} = 'loess'"
    smoothers = [keyword(*setting) for setting in SmootherSettings.model_fields.items()]
    arrays = ["weights: ArrayLike", "*", "residuals: ArrayLike", method, *smoothers]
    commands = [command(getattr(stratune, name)) for name in COMMANDS]
    return "".join([HEAD, *imports, TYPES, *commands, definition(stratune.smooth_weights, arrays, "Floats")])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8", newline="\n")
