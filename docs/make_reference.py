"""Rewrite the tables of options in docs/reference.md from the settings: python docs/make_reference.py"""

import inspect
from pathlib import Path

import stratune
from stratune.catalogue import COMMANDS
from stratune.commands.keywords import describe
from stratune.commands.settings import Settings
from stratune.core.errors import option
from stratune.smoothers.settings import SmootherSettings

PAGE = Path(__file__).with_name("reference.md")
MARKER = "<!-- The rest is written by make_reference.py. -->\n"


def table(model, names):
    rows = ["| Option | Meaning |", "|---|---|"]
    for name in names:
        field = model.model_fields[name]
        spelt = name.upper() if field.kw_only is False else option(f"no_{name}" if field.default is True else name)
        meaning = describe(field).replace("|", "\\|")
        rows.append(f"| `{spelt}` | {'Turns off: ' if field.default is True else ''}{meaning} |")
    return "\n".join(rows)


def page():
    shared = {"Options of every command": Settings, "Options of the smoothers": SmootherSettings}
    parts = []
    for name, command in COMMANDS.items():
        function = getattr(stratune, name)
        own = [
            setting
            for setting in inspect.signature(function).parameters
            if not any(setting in model.model_fields for model in shared.values())
        ]
        smoothers = " It also takes the options of the smoothers." * issubclass(function.settings, SmootherSettings)
        parts += [f"## {name}", command.purpose + smoothers, *([table(function.settings, own)] if own else [])]
    for title, model in shared.items():
        parts += [f"## {title}", table(model, model.model_fields)]
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
