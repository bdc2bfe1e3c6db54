"""Reading and checking the earlier design, from its folder or from a plain table."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from stratune.area.psus import psu_codes, yes_or_no
from stratune.area.resizing.result import load_design
from stratune.area.result import DesignResult
from stratune.area.saved import design_provenance, saved_sampler
from stratune.area.selection import AreaDesign, IndependentDraw, Sampler
from stratune.area.settings import DesignSettings, PreviousColumns
from stratune.commands.command import Provenance
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.core.matching import find_codes
from stratune.io import Table

NOISE = 1e-6
"""An error in a stratum's sum of probabilities that is not worth a word."""
MOST_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class Previous:
    """The earlier design, with its PSUs in order of code."""

    source: Table | Provenance
    codes: pl.Series
    stratum_codes: pl.Series
    design: AreaDesign
    sample: Bools
    counties: pl.Series | None
    """The ids of its counties, as they are now. Without them, PSUs are matched by code."""
    psu_of: Ints
    independent: bool
    """Whether its strata are known to have been drawn independently."""
    generation: int
    """The number of redesigns known to have led to it."""
    warnings: list[str]
    result: DesignResult | None = None

    @property
    def names(self) -> pl.Series | None:
        """The names of its PSUs, if it has them."""
        return None if self.result is None else self.result.psus.sort("psu").get_column("name", default=None)

    @property
    def is_race(self) -> bool:
        """Whether each stratum drew one PSU, by itself."""
        return self.independent and self.design.sample_counts.max() == 1

    def sampler(self) -> Sampler:
        """Draws as the earlier design did. Nothing is known of other software's draw but its probabilities."""
        return IndependentDraw(self.design) if self.result is None else saved_sampler(self.result)


def read_previous(settings: DesignSettings, table: Table | None) -> Previous:
    """The design that `previous` names. `table` is what was read, if it is a plain table."""
    if table is not None:
        columns = settings.previous_columns or PreviousColumns()
        if columns.id is None and table.has(settings.id):
            columns = columns.model_copy(update={"id": settings.id})
        if columns.id and "psu" not in columns.model_fields_set and not table.has(columns.psu):
            columns = columns.model_copy(update={"psu": settings.psu or columns.id})
        if not table.has(columns.selected):
            raise InputError(
                f"{table.name} has no column {columns.selected!r}. --previous needs the earlier design's folder, or a "
                "table of all its PSUs, selected or not. If that column has another name, give --previous-columns "
                "selected=NAME."
            )
        return _from_table(table, columns, settings)
    source = load_design(settings.previous)
    settings.refuse_given(["previous_columns", "previous_independent"], "applies only when --previous is a table.")
    return _from_result(source, settings)


def _from_result(source: DesignResult, settings: DesignSettings) -> Previous:
    psus, members = source.psus.sort("psu"), source.members.select(id=pl.first(), psu="psu").sort("id")
    read = design_provenance(source, "the previous design")
    names, selected = psus["stratum"].cast(pl.String), psus["selected"].to_numpy()
    design, warnings = _whole_design(read.name, names, psus["probability"].to_numpy(), selected)
    counties, psu_of = _current_ids(members["id"], settings), look_up(members.select("psu"), psus.select("psu"))
    history = source.independent_strata, source.generation
    return Previous(read, psus["psu"], names, design, selected, counties, psu_of, *history, warnings, source)


def _from_table(table: Table, columns: PreviousColumns, settings: DesignSettings) -> Previous:
    key = columns.id or columns.psu
    ids = table.codes(key)
    cure = "It needs one row per PSU, or one per county and a column of their ids."
    table.refuse(ids.is_duplicated().to_numpy(), key, "is repeated", cure)
    codes = psu_codes(table.codes(columns.psu, allow_missing=True), ids)
    psu_of = encode(codes.to_frame())[0]
    firsts = np.unique(psu_of, return_index=True)[1]
    names, probabilities, selected = _outcomes(table, columns, ids, psu_of)
    design, warnings = _whole_design(table.name, names, probabilities, selected)
    if (n_several := (design.sample_counts > 1).sum()) > 0:
        warnings.append(
            f"{table.name} has several selected PSUs in {n_several:,} of its strata. If its strata are only numbered "
            'within regions, name both columns, as in --previous-columns "stratum=region+stratum": more is then kept.'
        )
    if columns.id is None:
        settings.refuse_given(["previous_ids"], f"applies only when {table.name} lists counties.")
    counties, history = _current_ids(ids, settings) if columns.id else None, (settings.previous_independent, 0)
    return Previous(table, codes.gather(firsts), names, design, selected, counties, psu_of, *history, warnings)


def _whole_design(
    source: str, names: pl.Series, probabilities: Floats, selected: Bools
) -> tuple[AreaDesign, list[str]]:
    """The design, with rounding taken out, and any warnings. A PSU with probability 0 or 1 stands alone."""
    is_drawn = (probabilities > 0) & (probabilities < 1)
    strata = np.unique(
        np.where(is_drawn, encode(names.to_frame())[0], -1 - np.arange(len(names))), return_inverse=True
    )[1]
    warnings = _check_strata(source, AreaDesign(strata, probabilities), selected, names)
    sums = np.bincount(strata, probabilities)
    divisors = np.where(sums > 0, sums / np.maximum(np.rint(sums), 1), 1)
    return AreaDesign(strata, np.minimum(probabilities / divisors[strata], 1)), warnings


def _outcomes(table: Table, columns: PreviousColumns, ids: pl.Series, psu_of: Ints) -> tuple[pl.Series, Floats, Bools]:
    """Each PSU's stratum code, its probability and whether it was selected."""
    firsts, probabilities = np.unique(psu_of, return_index=True)[1], table.numbers(columns.probability)
    table.refuse((probabilities < 0) | (probabilities > 1), columns.probability, "is not from 0 to 1")
    selected = yes_or_no(table.codes(columns.selected, allow_missing=True), ids)
    table.refuse(selected & (probabilities == 0), columns.probability, "is 0 for a selected PSU")
    names = table.codes(columns.stratum, allow_missing=True)
    is_drawn = (probabilities > 0) & (probabilities < 1)
    table.refuse(names.is_null().to_numpy() & is_drawn, columns.stratum, "is empty")
    strata = np.where(is_drawn, encode(names.to_frame())[0], -1 - psu_of)
    by_column = {columns.probability: probabilities, columns.stratum: strata, columns.selected: selected}
    for column, values in by_column.items():
        table.refuse(values != values[firsts][psu_of], column, "differs between the counties of a PSU")
    table.refuse(~selected & (probabilities == 1), columns.selected, "is false for a PSU with probability 1")
    return names.gather(firsts), probabilities[firsts], selected[firsts]


def _check_strata(source: str, design: AreaDesign, selected: Bools, names: pl.Series) -> list[str]:
    """Refuse anything but a whole design with a fixed number of PSUs in each stratum.

    A list without some unselected PSUs would let the old sample steer the plan, and bias the new probabilities.
    """
    sums = np.bincount(design.strata, design.probabilities)
    names = names.gather(np.unique(design.strata, return_index=True)[1])
    wanted = np.maximum(np.rint(sums), sums > 0)
    errors = np.abs(sums - wanted)
    allowed = np.clip(np.bincount(design.strata) * _rounding(design.probabilities), NOISE, MOST_ROUNDING)
    if len(bad := np.flatnonzero(errors > allowed).tolist()):
        raise InputError(
            f"{source}: the probabilities of a stratum must add up to the number drawn there, and do not in stratum "
            f"{listing(f'{names[h]} ({sums[h]:.6g})' for h in bad)}. List every PSU of the earlier design, selected "
            "or not, with unrounded probabilities and a code for each stratum that no other has."
        )
    counts = np.bincount(design.strata[selected], minlength=len(sums))
    if len(bad := np.flatnonzero(counts != wanted).tolist()):
        raise InputError(
            f"{source}: a stratum needs as many selected PSUs as its probabilities add up to, and has not in stratum "
            f"{listing(f'{names[h]} ({counts[h]} for {wanted[h]:g})' for h in bad)}."
        )
    if errors.max() <= NOISE:
        return []
    return [
        f"The probabilities in {source} are rounded, and were scaled by up to {errors.max():.1g} to a whole sum. The "
        "new ones are only as exact as they are, so give all their digits if you can."
    ]


def _rounding(numbers: Floats) -> float:
    """The most that writing these numbers can have changed one."""
    return next((0.5 / 10**places for places in range(10) if (numbers.round(places) == numbers).all()), 0.0)


def _current_ids(ids: pl.Series, settings: DesignSettings) -> pl.Series:
    if not (changes := settings.previous_ids):
        return ids
    old = find_codes(changes, ids, "the previous design", "--previous-ids")
    current = ids.replace(old, list(changes.values()))
    if len(repeated := current.filter(current.is_duplicated()).unique().sort()):
        raise InputError(f"--previous-ids gives several earlier counties the id {listing(repeated)}. Keep the largest.")
    return current
