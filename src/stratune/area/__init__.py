"""Area samples: from a frame of counties to selected PSUs and households."""

from stratune.core.commands import Command

COMMANDS = {
    "tradeoff": Command("area.tradeoff.api", "TradeoffResult", "Compare numbers of strata, tolerances or redesigns."),
    "design": Command("area.api", "DesignResult", "Go from a county file to a selected sample of PSUs."),
    "plan": Command(
        "area.planning.api", "PlanResult", "Find the cheapest numbers of PSUs and interviews for CV targets."
    ),
    "resize": Command("area.resizing.api", "ResizeResult", "Cut or expand a sample of PSUs that is in the field."),
    "segments": Command("area.segments.api", "SegmentsResult", "Select segments and households within the PSUs."),
}
