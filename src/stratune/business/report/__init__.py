"""Charts and report sections of estimates."""

from stratune.business.report.charts import cell_chart, explanation_chart
from stratune.business.report.published import published_sections
from stratune.business.report.sample import sample_sections
from stratune.business.report.sections import sections
from stratune.business.report.weights import weight_chart

__all__ = ["cell_chart", "explanation_chart", "published_sections", "sample_sections", "sections", "weight_chart"]
