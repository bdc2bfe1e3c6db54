"""Every command, and opening what any of them saved."""

from pathlib import Path
from typing import TYPE_CHECKING

import stratune
from stratune import area, business, strata, studies

if TYPE_CHECKING:
    from stratune.commands.result import Result

COMMANDS = strata.COMMANDS | area.COMMANDS | business.COMMANDS | studies.COMMANDS


def load(folder: str | Path) -> "Result":
    """Open the result that any command saved in this folder.

    Returns:
        The command's result. For an editor to know its tables, open it by its class, as in `EstimateResult.load`.

    Example:
        >>> stratune.load("demo").command
        'demo'
    """
    from stratune.io.folder import read_folder
    from stratune.io.summary import too_new

    tables, summary = read_folder(Path(folder))
    if summary["command"] not in COMMANDS:
        raise too_new(Path(folder), summary)
    kind: type[Result] = getattr(stratune, COMMANDS[summary["command"]].result)
    return kind.from_saved(Path(folder), tables, summary)
