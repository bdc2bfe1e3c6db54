"""How a feature lists its commands, with nothing heavy imported, so that `stratune --help` answers at once."""

from typing import NamedTuple


class Command(NamedTuple):
    """The module, below `stratune`, that holds the command's function and imports its result's class."""

    module: str
    result: str
    purpose: str
