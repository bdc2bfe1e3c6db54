"""How the sample was designed and drawn, in words that could go into a survey's documentation."""

from stratune.area.report.precision import basis
from stratune.charts.page import Formula, Part, Summary, Tables, Topic
from stratune.charts.wording import counted, enumerated
from stratune.strata.report.annex import strata_topics

OVERLAP = {
    "ohlsson": "by Ohlsson's method of permanent random numbers, which were drawn conditionally on the earlier sample",
    "ernst": "by Ernst's linear programme, which sets each PSU's chance given the earlier sample",
}


def design_topics(tables: Tables, summary: Summary) -> list[Part]:
    """From the frame to the variance."""
    return [
        Topic("Frame and PSUs", _psus(tables, summary)),
        Topic("Self-representing PSUs", _certain(summary)),
        *strata_topics(tables, summary),
        *_selection(tables, summary),
        *_variance(tables, summary),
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
    reasons = {
        f"those of size {settings['self_representing'] or 0:,.12g} or more": settings["self_representing"],
        f"those too large for a stratum in a sample of {summary['n_selected']:,}": settings.get("total_psus"),
        "those that were named as certain": settings["self_representing_psus"],
    }
    which = enumerated([reason for reason, given in reasons.items() if given])
    return (
        f"The sample has {counted(count, 'PSU')} with certainty{which and ': '}{which}. They are in no stratum below."
    )


def _selection(tables: Tables, summary: Summary) -> list[Part]:
    settings = summary["settings"]
    count = _per_stratum(summary)
    drawn = "One PSU was drawn" if count == 1 else f"{count} PSUs were drawn without replacement"
    capped = " A PSU for which that exceeds 1 is taken with certainty, and the others share the rest." * (count > 1)
    parts: list[Part] = [
        Topic("Selection", f"{drawn} from each stratum h, with probability proportional to size M:"),
        Formula(f"π_{{i}} = {f'{count} ' * (count > 1)}M_{{i}} / M_{{h}}"),
        f"A PSU's weight is 1 / π.{capped} {_draw(tables, summary)} The seed of the draw is {summary['seed']}.",
    ]
    if how := OVERLAP.get(summary.get("overlap_method", "")):
        parts.append(Topic("Overlap", f"The draw keeps PSUs of the earlier sample {how}. Each π is unchanged."))
    if rate := settings["sampling_rate"]:
        rates = (
            enumerated([f"{each:g} in {name}" for name, each in rate.items()])
            if isinstance(rate, dict)
            else f"{rate:g}"
        )
        parts.append(Topic("Within PSUs", f"The overall sampling rate f is {rates}. The rate within a PSU is f / π."))
    return parts


def _per_stratum(summary: Summary) -> int:
    return int(summary["settings"].get("psus_per_stratum", 1))


def _draw(tables: Tables, summary: Summary) -> str:
    settings = summary["settings"]
    if summary["selection"] != "balanced":
        sampford = ", by Sampford's method" * (_per_stratum(summary) > 1)
        return f"The strata were drawn independently{sampford}." if summary["independent_strata"] else ""
    controlled = tables["control"]["column"].unique(maintain_order=True).to_list() if "control" in tables else []
    balanced = [
        name for name in dict.fromkeys([*settings["variables"], *settings["balance"]]) if name not in controlled
    ]
    text = (
        "The strata were drawn together, by a random walk of the cube method's kind, which keeps these probabilities "
        f"exact and brings the estimated totals of {enumerated(balanced)} near those of the frame."
    )
    if controlled:
        text += f" The number of PSUs in each category of {enumerated(controlled)} is held near its expectation."
    return text


def _variance(tables: Tables, summary: Summary) -> list[Part]:
    worth = (
        f"The CVs in this report come from the whole frame, and leave out the sampling within PSUs. {basis(summary)}"
    )
    text = "For estimating variances, similar strata with one PSU each were collapsed into sets before the draw."
    if summary.get("replicates_are_unbiased"):
        text = "Each stratum has the unbiased variance estimator of Sen, Yates and Grundy."
    elif _per_stratum(summary) > 1:
        text = "Variances are estimated from the differences among each stratum's PSUs, as if drawn with replacement."
    if "replicates" in tables:
        text += (
            f" There are {summary['n_replicates']:,} sets of replicate weights, with Fay's coefficient "
            f"{summary['fay']:g}, and {counted(summary['degrees_of_freedom'], 'degree')} of freedom between PSUs."
        )
    if "closer_replicates" in tables:
        text += " They ignore the balancing, and so overstate the variance. The closer replicates allow for it."
    return [Topic("Variance", worth), Topic("Variance estimation", text)]
