"""The charts and the page of a design."""

from stratune.area.report.charts import overlap_chart, variance_chart
from stratune.area.report.sections import design_sections, places

__all__ = ["design_sections", "overlap_chart", "places", "variance_chart"]
