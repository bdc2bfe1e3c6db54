"""Area samples: from a frame of counties to selected PSUs."""

from stratune.core.commands import Command

COMMANDS = {
    "design": Command("area.api", "DesignResult", "Go from a county file to a selected sample of PSUs."),
}
