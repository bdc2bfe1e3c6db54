"""How the estimates were made, in words that could go into a survey's documentation."""

from collections.abc import Sequence

from stratune.business.report.series import step
from stratune.charts.page import Formula, Part, Summary, Topic
from stratune.charts.wording import counted, enumerated

SMOOTHERS = {"loess": "local regression (LOESS)", "spline": "a penalized spline", "bayes": "a Bayesian model"}
BASELINES = {
    "design-weights": "The link weights are the design weights.",
    "robust": "The link weights are the design weights, trimmed at a Kokic–Bell cutoff in each cell. A unit that "
    "stands far beyond all others is atypical.",
    "conditional-bias": "The design-weighted link is corrected for the conditional bias of its two most influential "
    "units, after Beaumont, Haziza and Ruiz-Gazen.",
}
BIRTHS = {
    "given": "Net births and deaths were supplied for each cell, and are added to its level.",
    "frame": "Net births and deaths are forecast from the frame's history up to the benchmark, and added.",
    "revisions": "Net births and deaths are forecast from the series' own benchmark revisions, and added.",
}
NO_BIRTHS = "No forecast of births is added. The usual rate of closures stands in for them, so the levels can drift."
UNUSUAL = (
    "A report that is hundreds of times above or below its unit's usual value is left out until an analyst "
    "confirms it. A unit that changes cell stays in its old one until an analyst moves it. A unit that misses a "
    "period is carried forward, and its next report replaces that."
)


def estimation_topics(summary: Summary, rules: Sequence[str]) -> list[Part]:
    """From the sample to the disclosure rules. It names no unit, and gives no seed."""
    settings = {**summary["settings"], **summary["survey"]}
    return [
        Topic("Scope", _scope(summary)),
        *_estimator(summary, settings),
        Topic("Births and deaths", BIRTHS.get(summary.get("births_source") or "", NO_BIRTHS)),
        *_variables(summary),
        Topic("Sampling error", _errors(settings)),
        Topic("Revisions", _revisions(summary)),
        Topic("Confidentiality", " ".join(rules)),
    ]


def _scope(summary: Summary) -> str:
    periods = summary["periods"]
    sample = (
        f" The sample has reports from {counted(summary['unit_count'], 'unit')}." if "unit_count" in summary else ""
    )
    return (
        f"The estimates cover {enumerated(summary['variables'])} from {periods[0]} to {periods[-1]}, in "
        f"{counted(summary['cell_count'], 'cell')} defined by {enumerated(summary['cell_columns'])}. They are not "
        f"seasonally adjusted.{sample}"
    )


def _estimator(summary: Summary, settings: Summary) -> list[Part]:
    """The baselines and the published methods chain a cell's whole level, and the others only its unobserved part."""
    method, start = summary["method"], f"the census in {summary['benchmark_period']}"
    overrides = " An analyst overrode the treatment of some reports." if settings.get("overrides") else ""
    if method in BASELINES or method.endswith("-published") or summary.get("whole_levels_chained"):
        growth = f"the growth of the units that report in two successive {step(summary)}s"
        return [
            Topic("Estimator", f"Each cell's level is chained from {start}, by {growth}:"),
            Formula("Y_{t} = (Y_{t−1} − A_{t−1}) × Σ v_{i} y_{i,t} / Σ v_{i} y_{i,t−1} + A_{t} + D_{t} + B_{t}"),
            "Here Y is the cell's level in period t, y is the report of unit i and v is its link weight. A is the sum "
            "of the atypical units, which count for themselves alone. D is any adjustment, and B is net births. "
            "Totals are the sums of their cells.",
            Topic("Weights", (BASELINES.get(method) or _smoothing(summary, settings)) + overrides),
        ]
    unobserved = "The rest is chained by the growth of the units that report, under the weights below."
    if method == "composite" and (settings.get("frame") or summary["births_source"] == "frame"):
        unobserved = (
            "The rest is predicted from each unit's history in the frame up to the benchmark, by a model that is "
            "fitted to the sample's reports in related cells. The weights below expand what the model leaves over."
        )
    elif method.startswith("composite"):
        unobserved += " That growth is drawn towards a model of related cells and of the cell's own season."
    return [
        Topic("Estimator", f"Each cell starts from {start}. Its level in period t is"),
        Formula("Y_{t} = S_{t} + U_{t} + D_{t}"),
        "S is what the cell's sampled units count for themselves, U is the rest of the cell, and D adjusts for "
        "closures and trimming. "
        f"Each report counts once, in its own cell. {unobserved} Totals are the sums of their cells.",
        Topic("Weights", _smoothing(summary, settings)),
        Topic("Unusual reports", UNUSUAL + overrides),
    ]


def _smoothing(summary: Summary, settings: Summary) -> str:
    method = summary["method"]
    smoother = SMOOTHERS.get(method.removesuffix("-published")) or SMOOTHERS[settings.get("smoother", "loess")]
    text = (
        f"In each period and each group of {enumerated(summary['group_columns'])}, the design weights are smoothed on "
        f"the units' residuals by {smoother}."
    )
    if method.endswith("-published"):
        return f"{text} The fitted values are the link weights, without any bound."
    text += " The smoothed weights are bounded, and the largest remaining influences are trimmed."
    if settings.get("reconcile", True):
        text += " Where many units share a shift that the trimming removed, the adjustment restores it."
    return text


def _variables(summary: Summary) -> list[Part]:
    sentences = [f"In every cell, {name} equals {' + '.join(parts)}." for name, parts in summary["sums"].items()]
    sentences += [
        f"The ratio {name} is the estimate of {top} divided by that of {bottom}."
        for name, (top, bottom) in summary["ratios"].items()
    ]
    if lacking := summary["through_ratio"]:
        sentences.append(
            f"The census lacks {enumerated(lacking)}, for which the benchmark comes from the sample's ratio to "
            f"{summary['variables'][0]}."
        )
    return [Topic("Variables", " ".join(sentences))] if sentences else []


def _errors(settings: Summary) -> str:
    if not settings.get("stratum"):
        return "No standard errors were computed, because the sample's strata were not given."
    firms = f", keeping the units of each {settings['cluster']} together" if settings.get("cluster") else ""
    return (
        f"Standard errors come from {settings['replicates']} of Fay's balanced half samples, formed within the strata "
        f"of {enumerated(settings['stratum'])}{firms}. Every figure gets its error from the same "
        "replicates. An interval is meant to hold the true figure in 95 of 100 samples. It does not "
        "allow for nonresponse that depends on the unreported value, or for errors in the census."
    )


def _revisions(summary: Summary) -> str:
    settings = summary["settings"]
    if summary["command"] == "rebenchmark":
        how = {
            "wedge": "Each cell's revision there is spread evenly back to the benchmark before.",
            "replace": "The census replaces every estimate since the benchmark before.",
        }
        return f"The series were aligned with the census of {summary['benchmark_period']}. {how[settings['method']]}"
    benchmarks = (
        f" The series has had the benchmarks {enumerated(summary['benchmarks'])}." if summary["benchmarks"][1:] else ""
    )
    if not summary["revise"]:
        return f"A figure is not revised until the next benchmark.{benchmarks}"
    return (
        f"The next run may revise the last {counted(summary['revise'], step(summary))} as late reports arrive. Earlier "
        f"figures stay as they are until the next benchmark.{benchmarks}"
    )
