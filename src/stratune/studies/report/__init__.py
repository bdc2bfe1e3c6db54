"""Charts and report sections that compare estimators, for `evaluate`, `simulate` and `demo`."""

from stratune.studies.report.charts import error_chart, evaluation_coverage, evaluation_errors, simulation_coverage
from stratune.studies.report.sections import demo_sections, evaluation_sections, simulation_sections

__all__ = [
    "demo_sections",
    "error_chart",
    "evaluation_coverage",
    "evaluation_errors",
    "evaluation_sections",
    "simulation_coverage",
    "simulation_sections",
]
