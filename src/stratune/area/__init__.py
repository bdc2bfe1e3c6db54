"""Area samples: from a frame of counties to selected PSUs."""

from stratune.core.commands import Command

COMMANDS = {
    "tradeoff": Command("area.tradeoff.api", "TradeoffResult", "Compare numbers of strata, tolerances or redesigns."),
    "design": Command("area.api", "DesignResult", "Go from a county file to a selected sample of PSUs."),
}
