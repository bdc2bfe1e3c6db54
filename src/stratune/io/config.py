"""A command's settings as a TOML file."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from stratune.core.errors import InputError

BACKSLASHES = r"""Write a path with forward slashes, as "data/frame.csv", or in single quotes, as 'data\frame.csv'."""


def read_config(path: Path, path_keys: Collection[str]) -> dict[str, Any]:
    """The file's settings, with paths taken from the file's own folder."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the settings from {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as a TOML file must be. Save it as UTF-8.") from error
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cure = BACKSLASHES if "\\" in text else 'It needs lines such as id = "unit".'
        raise InputError(f"{path} is not valid TOML: {error}. {cure}") from error
    for key in sorted(settings.keys() & {"config", "overwrite"}):
        raise InputError(f"{path} may not set {key}. Give it with each run that needs it.")
    return {key: _located(key, value, path, path_keys) for key, value in settings.items()}


def config_text(settings: Mapping[str, Any]) -> str:
    """The file that `read_config` reads as these settings. TOML has no null, so a `None` is left out."""
    from tomli_w import dumps

    return dumps(_plain(settings))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items() if part is not None}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return value.as_posix() if isinstance(value, Path) else value


def _located(key: str, value: Any, config: Path, path_keys: Collection[str]) -> Any:
    if key not in path_keys:
        return value
    if isinstance(value, list):
        return [_located(key, part, config, path_keys) for part in value]
    if isinstance(value, dict):
        return {inner: _located(inner, part, config, path_keys) for inner, part in value.items()}
    if not isinstance(value, str):
        raise InputError(f"{config}: {key} needs a path in quotes, and is {value!r}.")
    if any(character < " " for character in value):
        raise InputError(f"{config}: a backslash in {key} was read as a control character, {value!r}. {BACKSLASHES}")
    return config.parent / Path(PureWindowsPath(value).as_posix()).expanduser()
