"""How the sample was designed and drawn, in words that could go into a survey's documentation."""

from stratune.charts.page import Formula, Part, Summary, Tables, Topic
from stratune.charts.wording import counted, enumerated
from stratune.strata.report.annex import strata_topics

OVERLAP = {
    "ohlsson": "by Ohlsson's method of permanent random numbers, which were drawn conditionally on the earlier sample",
    "ernst": "by Ernst's linear programme, which makes the strata's draws depend on one another",
}


def design_topics(tables: Tables, summary: Summary) -> list[Part]:
    """From the frame to the variance."""
    return [
        Topic("Frame and PSUs", _psus(tables, summary)),
        Topic("Self-representing PSUs", _certain(summary)),
        *strata_topics(tables, summary),
        *_selection(summary),
        *_variance(summary),
    ]


def _psus(tables: Tables, summary: Summary) -> str:
    settings = summary["settings"]
    sentences = [
        f"The frame has {counted(summary['n_members'], 'row')}, identified by {settings['id']}, which form "
        f"{counted(summary['n_psus'], 'primary sampling unit')} (PSUs).",
        f"The measure of size is {settings['size']}.",
    ]
    if settings["psu"]:
        sentences.append(f"Rows that share a value of {settings['psu']} are one PSU.")
    if settings["adjacency"]:
        within = f" within the same {enumerated(settings['merge_within'])}" if settings["merge_within"] else ""
        limit = (
            f", while {settings['area']} stays at or below {settings['max_psu_area']:,.12g}" if settings["area"] else ""
        )
        sentences.append(
            f"Small rows were merged with neighbours{within} to reach a size of "
            f"{settings['min_psu_size']:,.12g}{limit}."
        )
    if summary["n_psus"] < summary["n_members"]:
        summed = f", but for {enumerated(settings['summed'])}, whose counts are added up" if settings["summed"] else ""
        sentences.append(f"A PSU's variables are the means of its rows, weighted by size{summed}.")
    if imputed := int(tables["psus"]["imputed"].sum()):
        sentences.append(f"In {counted(imputed, 'PSU')}, the mean of the group stands in for a missing value.")
    return " ".join(sentences)


def _certain(summary: Summary) -> str:
    settings, count = summary["settings"], summary["n_self_representing"]
    if not count:
        return "There are none."
    reasons = [f"those of size {cut:,.12g} or more" for cut in filter(None, [settings["self_representing"]])]
    reasons += [
        f"{counted(len(named), 'PSU')} chosen by name" for named in filter(None, [settings["self_representing_psus"]])
    ]
    which = f": {enumerated(reasons)}" if reasons else ""
    return f"The sample has {counted(count, 'PSU')} with certainty{which}. They are left out of the strata below."


def _selection(summary: Summary) -> list[Part]:
    settings = summary["settings"]
    text = "One PSU was drawn from each stratum, with probability proportional to size:"
    parts: list[Part] = [
        Topic("Selection", text),
        Formula("π_{i} = M_{i} / M_{h}"),
        f"A PSU's weight is 1 / π. The seed of the draw is {summary['seed']}.",
    ]
    if how := OVERLAP.get(summary.get("overlap_method", "")):
        parts.append(
            Topic("Overlap", f"The draw keeps PSUs of the earlier sample {how}. The probabilities are unchanged.")
        )
    if rate := settings["sampling_rate"]:
        parts.append(
            Topic("Within PSUs", f"The overall sampling rate is {rate:g}, so the rate within a PSU is {rate:g} / π.")
        )
    return parts


def _variance(summary: Summary) -> list[Part]:
    return [
        Topic(
            "Variance",
            "For estimating variances, strata were paired before the draw, by size and by their totals of the design "
            "variables. The coefficients of variation (CVs) in this report come from the whole frame, and cover the "
            "selection of PSUs only, not the sampling within them.",
        )
    ]
