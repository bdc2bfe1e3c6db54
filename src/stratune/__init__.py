"""Balanced stratification of sampling units, and weight smoothing for business surveys.

Only the names here are public. Each is imported when first used, so that starting up is quick.
"""

from importlib import import_module
from typing import Any

from stratune.catalogue import COMMANDS as _COMMANDS
from stratune.core.errors import InfeasibleError as InfeasibleError
from stratune.core.errors import InputError as InputError
from stratune.core.errors import RunError as RunError
from stratune.core.version import __version__ as __version__

_HOMES = {
    **{name: command.module for name, command in _COMMANDS.items()},
    **{command.result: command.module for command in _COMMANDS.values()},
    **dict.fromkeys(["loess", "spline"], "smoothers.api"),
    "smooth_weights": "business.api.link_weights",
    "load": "catalogue",
    "Result": "commands.result",
}
__all__ = ["InfeasibleError", "InputError", "RunError", *_HOMES]  # noqa: PLE0604, RUF100


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stratune' has no attribute {name!r}")
    return getattr(import_module(f"stratune.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
