"""Reading and checking the earlier design, from its folder or from a plain table."""

import hashlib
from dataclasses import dataclass

import numpy as np
import polars as pl

from stratune.area.psus import psu_codes
from stratune.area.result import DesignResult
from stratune.area.selection import AreaDesign
from stratune.area.settings import DesignSettings, PreviousColumns
from stratune.commands.command import Provenance
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.core.matching import find_codes
from stratune.io import Table

YES, NO = ["1", "1.0", "true", "t", "yes", "y"], ["0", "0.0", "false", "f", "no", "n"]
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
    source = DesignResult.load(settings.previous)
    settings.refuse_given(["previous_columns", "previous_independent"], "applies only when --previous is a table.")
    return _from_result(source, settings)


def _from_result(source: DesignResult, settings: DesignSettings) -> Previous:
    psus, members = source.psus.sort("psu"), source.members.select(id=pl.first(), psu="psu").sort("id")
    rows = members.join(psus.select("psu", "stratum", "probability", "selected"), "psu", maintain_order="left")
    read = Provenance("the previous design", None, hashlib.sha256(rows.write_csv().encode()).hexdigest(), ())
    names, selected = psus["stratum"].cast(pl.String), psus["selected"].to_numpy()
    design, warnings = _whole_design(read.name, names, psus["probability"].to_numpy(), selected)
    counties, psu_of = _current_ids(members["id"], settings), look_up(members.select("psu"), psus.select("psu"))
    history = source.independent_strata, source.generation
    return Previous(read, psus["psu"], names, design, selected, counties, psu_of, *history, warnings)


def _from_table(table: Table, columns: PreviousColumns, settings: DesignSettings) -> Previous:
    key = columns.id or columns.psu
    ids = table.codes(key)
    cure = "It needs one row per PSU, or one per county and a column of their ids."
    table.refuse(ids.is_duplicated().to_numpy(), key, "is repeated", cure)
    codes = psu_codes(table.codes(columns.psu, allow_missing=True), ids)
    psu_of = encode(codes.to_frame())[0]
    firsts = np.unique(psu_of, return_index=True)[1]
    names, probabilities, selected = _outcomes(table, columns, psu_of, firsts)
    design, warnings = _whole_design(table.name, names, probabilities, selected)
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
    return AreaDesign(strata, probabilities / np.where(sums > 0, sums, 1)[strata]), warnings


def _outcomes(table: Table, columns: PreviousColumns, psu_of: Ints, firsts: Ints) -> tuple[pl.Series, Floats, Bools]:
    """Each PSU's stratum code, its probability and whether it was selected."""
    probabilities = table.numbers(columns.probability)
    table.refuse((probabilities < 0) | (probabilities > 1), columns.probability, "is not from 0 to 1")
    selected = _marks(table, columns.selected)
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


def _marks(table: Table, column: str) -> Bools:
    marks = table.codes(column, allow_missing=True).str.to_lowercase().fill_null("no")
    table.refuse(~marks.is_in(YES + NO).to_numpy(), column, "is neither yes nor no", "Write 1 or 0, or true or false.")
    return marks.is_in(YES).to_numpy()


def _check_strata(source: str, design: AreaDesign, selected: Bools, names: pl.Series) -> list[str]:
    """Refuse anything but a whole design with one PSU per stratum.

    A list without some unselected PSUs would let the old sample steer the plan, and bias the new probabilities.
    """
    sums = np.bincount(design.strata, design.probabilities)
    names = names.gather(np.unique(design.strata, return_index=True)[1])
    errors = np.where(sums > 0, np.abs(sums - 1), 0)
    allowed = np.clip(np.bincount(design.strata) * _rounding(design.probabilities), NOISE, MOST_ROUNDING)
    if len(bad := np.flatnonzero(errors > allowed).tolist()):
        raise InputError(
            f"{source}: the probabilities of a stratum must add up to 1, and do not in stratum "
            f"{listing(f'{names[h]} ({sums[h]:.6g})' for h in bad)}. List every PSU of the earlier design, selected "
            "or not, with unrounded probabilities and a code for each stratum that no other has."
        )
    counts = np.bincount(design.strata[selected], minlength=len(sums))
    if len(bad := np.flatnonzero(counts != (sums > 0)).tolist()):
        raise InputError(
            f"{source}: each stratum needs exactly one selected PSU, but the count differs in stratum "
            f"{listing(f'{names[h]} ({counts[h]})' for h in bad)}."
        )
    if errors.max() <= NOISE:
        return []
    return [
        f"The probabilities in {source} are rounded, and were scaled by up to {errors.max():.1g} to add up to 1. The "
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
