"""Charts and report sections of strata, for `stratify`, `tradeoff` and `design`."""

from stratune.strata.report.charts import comparison_chart, profile_chart, progress_chart, size_chart
from stratune.strata.report.sections import places, strata_map, strata_sections
from stratune.strata.report.tradeoff import tradeoff_curve, tradeoff_sections

__all__ = [
    "comparison_chart",
    "places",
    "profile_chart",
    "progress_chart",
    "size_chart",
    "strata_map",
    "strata_sections",
    "tradeoff_curve",
    "tradeoff_sections",
]
