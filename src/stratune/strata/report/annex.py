"""How the strata were formed, in words that could go into a survey's documentation."""

from stratune.charts.page import Formula, Part, Summary, Tables, Topic
from stratune.charts.wording import counted, enumerated

SOLVERS = {
    "search": "a randomised search that moves and exchanges PSUs between strata",
    "exact": "an exact 0-1 programme",
    "pseudo-assignment": "the pseudo-assignment method of King, Schilp and Bergmann",
    "friedman-rubin": "Friedman and Rubin's hill climbing, followed by an adjustment of sizes",
}


def strata_topics(tables: Tables, summary: Summary) -> list[Part]:
    """The strata, their bounds, the objective and the solver."""
    settings, groups = summary["settings"], tables["groups"].height
    formed = f"{counted(summary['n_units'], 'PSU')} formed {counted(summary['n_strata'], 'stratum', 'strata')}"
    if groups > 1:
        formed += f", separately within the {groups:,} groups of {enumerated(settings['by'])}"
    sentences = [f"{formed}.", *(_allocation(settings) if groups > 1 else []), *_constraints(settings)]
    sentences.append(f"The largest departure from a group's mean stratum size is {summary['largest_deviation']:.1%}.")
    return [Topic("Strata", " ".join(sentences)), *objective_topics(summary), Topic("Solver", _solver(summary))]


def objective_topics(summary: Summary) -> list[Part]:
    """The variables, and the formula that was minimised."""
    settings = summary["settings"]
    text = f"Strata were made alike in {enumerated(settings['variables'])}, each standardised within its group."
    if logged := settings.get("logged"):
        text += f" The logarithm of {enumerated(logged)} was taken first."
    if categorical := [
        name for name in summary.get("categorical", settings.get("categorical", ())) if name in settings["variables"]
    ]:
        text += f" Each category of {enumerated(categorical)} is a variable of its own."
    if weights := settings["variable_weights"]:
        named = weights if isinstance(weights, dict) else dict(zip(settings["variables"], weights, strict=True))
        text += f" Squares have the weight {enumerated([f'{weight:g} for {name}' for name, weight in named.items()])}."
    if (held := settings.get("keep_strata")) and not isinstance(held, list):
        text += f" A penalty of weight {held:g} held the strata near the earlier ones, without regard to their sample."
    if summary["objective"] == "trace-w":
        return [
            Topic("Objective", f"{text} The objective is Trace(W), the sum of squares within strata:"),
            Formula("Trace(W) = Σ_{h} Σ_{i ∈ h} |z_{i} − c_{h}|²"),
            "Here z is a PSU's standardised values, and c is their plain mean in stratum h. It has no unit.",
        ]
    return [
        Topic("Objective", f"{text} The objective is the between-PSU variance of their estimated totals:"),
        Formula("V = Σ_{h} M_{h} Σ_{i ∈ h} M_{i} |z_{i} − c_{h}|²"),
        "Here M is the size of a stratum h or a PSU i, z is the PSU's standardised values, and c is their mean in the "
        "stratum, weighted by size. V is the variance when one PSU is drawn independently from each stratum, with "
        "probability proportional to size.",
    ]


def _allocation(settings: Summary) -> list[str]:
    if sizes := settings.get("stratum_size"):
        targets = enumerated([f"{size:,.12g} for {name}" for name, size in sizes.items()])
        return [f"A group's number of strata is its size divided by a target stratum size: {targets}."]
    even = ", with an even number each" if settings["allocation"] == "even" else ""
    if fixed := settings["strata_per_group"]:
        numbers = enumerated([f"{count} for {name}" for name, count in fixed.items()])
        return [f"The number of strata was set at {numbers}. Any other groups share the rest by size{even}."]
    return [f"Groups share the strata in proportion to their size{even}."]


def _constraints(settings: Summary) -> list[str]:
    size = f"total {settings['size']}" if settings["size"] else "number of PSUs"
    ends = {"at least": settings["min_size"], "at most": settings["max_size"]}
    bounds = enumerated([f"{end} {bound:,.12g}" for end, bound in ends.items() if bound is not None])
    within = bounds or f"within ±{100 * settings['tolerance']:g}% of the mean of its group's strata"
    others = {
        f"A stratum has at least {settings['min_count']} PSUs.": settings["min_count"] > 1,
        f"A stratum has at most {settings['max_count']} PSUs.": settings["max_count"],
        "Certain PSUs were required to share a stratum.": settings["together"],
        "Certain PSUs were required to lie in different strata.": settings["apart"],
        "Certain PSUs were fixed in given strata.": settings["pin"],
    }
    return [f"A stratum's size, its {size}, had to be {within}.", *(text for text, given in others.items() if given)]


def _solver(summary: Summary) -> str:
    settings = summary["settings"]
    start = f", starting from the strata in {settings['start']}" if settings["start"] else ""
    text = f"The strata were found by {SOLVERS.get(summary['method'], summary['method'])}{start}."
    if summary["stop_reason"] in ("time-limit", "interrupted") or settings["time_limit"]:
        text += " Its work was limited by the clock, so another run may give other strata."
    else:
        text += f" The same frame and settings, with search seed {settings['search_seed']}, give the same strata."
    text += f" The objective's value is {summary['objective_value']:,.7g}"
    if summary["optimal"]:
        return f"{text}, which is proven optimal."
    if summary["gap"] is not None:
        return f"{text}, and it is proven that no strata could lower it by more than {100 * summary['gap']:.3g}%."
    return f"{text}. It is the lowest that was found, and is not proven optimal."
