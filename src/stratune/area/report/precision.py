"""What a design is worth: its errors in all and by domain, and how it holds the counts of categories."""

import polars as pl

from stratune.area.report.charts import DESIGNS, variance_chart
from stratune.charts.page import Listing, Part, Section, Summary, Tables, percentages
from stratune.charts.wording import counted

MOST_ROWS = 300
ESTIMATED = {"cv": "true", "replicate_cv": "by replicates", "closer_cv": "by closer replicates"}


def precision_section(tables: Tables, summary: Summary) -> Section:
    """The CVs beside those of simpler designs, then by domain, and as the sample will estimate them."""
    variance = tables["variance"]
    text = (
        "The coefficient of variation (CV) of each estimated total, from the selection of PSUs alone. The design was "
        f"fitted to some variables, so the others are the fairer test. {basis(summary)}"
    )
    parts: list[Part] = [text, variance_chart(variance), _cvs(variance, DESIGNS, "CV of the total (%)")]
    if "domain_variance" in tables:
        parts += _domains(tables["domain_variance"])
    if "replicate_cv" in variance:
        parts.append(_cvs(variance, ESTIMATED, "CV (%), as the sample's replicate weights estimate it on average"))
    if "control" in tables:
        headings = {"selected": "in the sample", "fewest": "fewest in trials", "most": "most in trials"}
        for (column,), rows in tables["control"].group_by("column", maintain_order=True):
            shown = percentages(
                rows.drop("column").rename(headings | {"share_rounded": "trials within one"}), "trials within one"
            )
            parts.append(Listing(shown.head(MOST_ROWS), f"PSUs in each {column}{_cut(rows)}"))
    return Section("What the design is worth", parts)


def basis(summary: Summary) -> str:
    """What the variances rest on."""
    if summary["independent_strata"]:
        return "The CVs are exact."
    if summary["n_trials"]:
        return f"The CVs rest on {counted(summary['n_trials'], 'trial draw')} by the same procedure."
    return "The CVs assume independent strata, and so are approximate."


def _cvs(variance: pl.DataFrame, headings: dict[str, str], caption: str) -> Listing:
    cvs = [(100 * pl.col(name)).alias(heading) for name, heading in headings.items() if name in variance]
    return Listing(variance.select("variable", pl.col("design_variable").alias("fitted"), *cvs), caption, decimals=3)


def _domains(table: pl.DataFrame) -> list[Part]:
    """For each column of domains, a line for each domain with its variables side by side."""
    parts: list[Part] = []
    for (column,), rows in table.group_by("column", maintain_order=True):
        headings = {"domain": str(column), "expected_psus": "expected PSUs"}
        headings |= {f"cv {name}": name for name in rows["variable"].unique()}
        for name, figure in (("mean_cv", "mean"), ("cv", "total")):
            long = rows.select("domain", "expected_psus", key="cv " + pl.col("variable"), percent=100 * pl.col(name))
            wide = long.pivot("key", index=["domain", "expected_psus"], values="percent")
            caption = f"CV of the {figure} in each {column} (%){_cut(wide)}"
            parts.append(Listing(wide.head(MOST_ROWS), caption, decimals=2, headings=headings))
    return parts


def _cut(table: pl.DataFrame) -> str:
    return f": the first {MOST_ROWS} of {table.height:,}" if table.height > MOST_ROWS else ""
