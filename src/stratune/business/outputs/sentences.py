"""What the review list says of each reason."""

from collections.abc import Callable
from typing import NamedTuple

from stratune.core.errors import listing


def figure(number: float) -> str:
    """A number as a sentence gives it."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


class Facts(NamedTuple):
    """What a sentence can draw on. The reports are those of the first unit."""

    variable: str
    units: list[str]
    effect: float
    level_before: float
    usual: float
    report: str = ""
    earlier_report: str = ""
    weight: str = ""
    named_cell: str = ""

    @property
    def amount(self) -> str:
        """The size of the effect, also as a share of the cell's level."""
        share = f" ({figure(100 * abs(self.effect) / self.level_before)}% of the level)" if self.level_before else ""
        return figure(abs(self.effect)) + share

    @property
    def jump(self) -> str:
        """What the unit reported."""
        return (
            f"Unit {self.units[0]}, with a weight of {self.weight}, reported {self.variable} of {self.report} "
            f"after {self.earlier_report}."
        )

    @property
    def weightiest(self) -> str:
        """The units, as the end of a sentence."""
        return f", most of all {listing(self.units)}." if len(self.units) > 1 else f": {''.join(self.units)}."


class Advice(NamedTuple):
    """For one reason."""

    happened: Callable[[Facts], str]
    to_do: str
    action: str | None = None
    """The override that the row becomes if it is copied."""


def _misscaled(facts: Facts) -> str:
    return (
        f"Unit {facts.units[0]} reported {facts.variable} of {facts.report}, where it usually has about "
        f"{figure(facts.usual)}. That looks like another unit of measure, so the report is left out."
    )


def _nonresponse(facts: Facts) -> str:
    return (
        f"Reports are missing for {facts.amount} of {facts.variable}{facts.weightiest} "
        f"At this closing {1 - facts.usual:.0%} is usual."
    )


_IF_WRONG = "Check the report. If it is wrong, correct it or use the action exclude."
_NO_SAMPLE = "Follow up the cell's units. If it often has none, enlarge its sample or publish it with another cell."
ADVICE = {
    "misscaled": Advice(
        _misscaled, "Ask the respondent. Correct the report or, if it is right, copy this row to confirm it.", "confirm"
    ),
    "reclassified": Advice(
        lambda facts: f"Unit {facts.units[0]} now reports under {facts.named_cell}. It still counts in this cell.",
        "Correct the code, or leave the change to the next benchmark, or copy this row to move its level now.",
        "move",
    ),
    "one_unit": Advice(
        lambda facts: (
            f"{facts.jump} That alone {'raises' if facts.effect > 0 else 'lowers'} the cell by {facts.amount}."
        ),
        f"{_IF_WRONG} If it is right but tells nothing of other units, copy this row to count it once.",
        "atypical",
    ),
    "trimmed_unit": Advice(
        lambda facts: (
            f"{facts.jump} Its weight was cut, which leaves the cell {facts.amount} "
            f"{'higher' if facts.effect > 0 else 'lower'}."
        ),
        f"{_IF_WRONG} If other units did the same, use keep. If it stands alone, copy this row to count it once.",
        "atypical",
    ),
    "smoothers_disagree": Advice(
        lambda facts: f"With another smoother the change in {facts.variable} would differ by {facts.amount}.",
        "Look at the weights of the units named. The action weight, with a link_weight, settles one.",
    ),
    "dropped_to_zero": Advice(
        lambda facts: f"Units that stood for {facts.amount} of {facts.variable} reported zero{facts.weightiest}",
        "Ask whether they have closed. Leave the value empty for one that did not answer. Copy this row to count the "
        "first unit's fall once, in full.",
        "atypical",
    ),
    "nonresponse": Advice(_nonresponse, "Follow up the units named. Their late reports revise the open periods."),
    "level_below_reports": Advice(
        lambda facts: (
            f"The cell's units, unweighted, report {figure(-facts.effect)} more {facts.variable} than its level."
        ),
        "Check the cell's census level and its units' codes. Give a true new start in --births.",
    ),
    "fallback_group_link": Advice(
        lambda facts: f"No unit of the cell could be linked, so its {facts.variable} moves with its group.", _NO_SAMPLE
    ),
    "fallback_wider_link": Advice(
        lambda facts: f"No unit of its group could be linked, so the cell's {facts.variable} moves with a wider one.",
        _NO_SAMPLE,
    ),
    "fallback_small_group": Advice(
        lambda facts: (
            f"The cell's group has too few reports of {facts.variable} to model, so weights were only trimmed."
        ),
        "Nothing, if it is rare. Otherwise choose wider groups with --fit-by at the next benchmark.",
    ),
    "nonpositive_weight": Advice(
        lambda facts: f"The fit for {facts.variable} gave a unit of the cell's group a weight of zero or less.",
        "Find the unit in the table of weights and give it the action weight, or use a guarded method, such as loess.",
    ),
    "inaccurate_fit": Advice(
        lambda facts: f"The Bayes fit for {facts.variable} in the cell's group failed its diagnostic twice.",
        "Compare the cell with a run under --method loess.",
    ),
    "level_fell_to_zero": Advice(
        lambda facts: f"The cell's {facts.variable} fell by {figure(-facts.effect)}, to zero.",
        "Check that the whole cell has closed. If not, look at its reports of zero and at any negative births.",
    ),
}
