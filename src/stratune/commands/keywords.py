"""A command's settings as its users meet them: the signature, help and messages of a Python function."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from stratune.commands.settings import Settings
from stratune.core.errors import InfeasibleError, InputError, RunError
from stratune.io.options import DECIMAL_MARKS, PERIOD_FORMATS, SEPARATORS, Accepts


def describe(field: FieldInfo) -> str:
    """A setting's description, with its choices and default."""
    parts = [field.description or ""]
    if choices := list(dict.fromkeys(_choices(field.annotation))):
        parts.append(f"Choices: {', '.join(choices)}.")
    if field.is_required():
        parts.append("Required.")
    elif field.annotation is not bool and field.default not in (None, ()):
        default = ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
        parts.append(f"Default: {default}.")
    return " ".join(parts)


def _choices(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from [str(argument)] if get_origin(annotation) is Literal else _choices(argument)


def accepted(annotation: Any) -> str:
    """The type of what a caller may give for a setting, which is wider than what the setting keeps."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return next((part.type for part in parts if isinstance(part, Accepts)), None) or accepted(parts[0])
    if origin in (Union, UnionType):
        return " | ".join(map(accepted, parts))
    if origin is Literal:
        return f"Literal{list(parts)}"
    if origin is tuple:
        return f"Several[{accepted(parts[0])}]" + " | str" * (parts[0] is not str and not any(_choices(parts[0])))
    if origin is dict:
        return f"Mapping[Any, {accepted(parts[1])}] | str"
    return {Path: "str | PathLike[str]", NoneType: "None"}.get(annotation) or str(annotation.__name__)


def signature(model: type[Settings], returns: type) -> inspect.Signature:
    """The signature that `help` shows, and from which `__init__.pyi` is written."""
    parameter, positional = inspect.Parameter, model.positional()
    parameters = [
        parameter(
            name,
            parameter.POSITIONAL_OR_KEYWORD if name in positional else parameter.KEYWORD_ONLY,
            default=parameter.empty if field.is_required() else field.get_default(),
            annotation=accepted(field.rebuild_annotation()),
        )
        for name, field in model.keywords().items()
    ]
    return inspect.Signature(parameters, return_annotation=returns)


@contextmanager
def python_spelling(model: type[Settings]) -> Iterator[None]:
    """Messages are written for the command line. A Python caller reads `--n-strata 6` as `n_strata=6`."""
    try:
        yield
    except (InputError, InfeasibleError, RunError) as error:
        error.args = (_as_keywords(str(error), model),)
        raise


def _as_keywords(message: str, model: type[Settings]) -> str:
    words = {choice for field in model.model_fields.values() for choice in _choices(field.annotation)}
    words |= {*SEPARATORS, *DECIMAL_MARKS, *PERIOD_FORMATS}
    value = rf"""(?:"[^"]*"|(?:{"|".join(sorted(words, reverse=True))}|[\w.,:-]*[\d:](?:[\w.,:-]*\w)?)(?![\w=-]))"""
    options = rf"(?<![\w'/-])--(no-)?([a-z][a-z-]*[a-z]|n)\b(?:[ =]({value}))?( (?=--))?"

    def keyword(found: re.Match[str]) -> str:
        name, given = found[2].replace("-", "_"), found[3] or ("False" if found[1] else "")
        if found[3] and not re.fullmatch(r'".*"|\d+(\.\d+)?', given):
            given = f'"{given}"'
        spelt = f"{name}={given}" if given else name if "_" in name else f"`{name}`"
        return spelt + ", " * bool(found[4])

    return re.sub(options, keyword, message)
