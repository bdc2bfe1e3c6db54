"""Rows that are sums of others are never counted twice, and rows that only look so are kept."""

import numpy as np
import polars as pl
import pytest

from stratune.business.inputs.census import read_cell_values
from stratune.core.errors import InputError
from stratune.core.periods import Calendar
from stratune.io import ReadOptions, read_table, unit_ids

UNITS = "id,size,rate\nA,2310,5\nB,2009,7\nC,2093,4\nD,2365,9\n"
CELLS = [("311", "Coast", 4570), ("311", "Hills", 4108), ("312", "Coast", 2225), ("312", "Hills", 1689)]
MORE = [("441", "Coast", 7331), ("441", "Hills", 912), ("442", "Coast", 3017), ("442", "Hills", 2604)]


class Named(ReadOptions):
    size: str = ""


def ids(rows, **options):
    frame = pl.DataFrame(rows, ["id", "size"], orient="row")
    return unit_ids(read_table(frame, "frame", Named(size="size", **options)), "id").to_list()


@pytest.mark.parametrize(("row", "kept"), [("1928,6", True), ("8777,6", False), ("8777,", False), ("(D),25", False)])
def test_a_last_row_called_total_is_left_out_only_if_it_is_one(read, row, kept):
    table = read(f"{UNITS}Total,{row}\n")
    assert table.frame.height == 4 + kept
    assert table.notes[0].startswith(f"{'Kept' if kept else 'Left out'} row 6 ('Total')")


def test_an_infinite_value_is_no_total(write):
    table = read_table(
        write(UNITS + "".join(f"U{n},{n}.5,1\n" for n in range(12)) + "Z,Inf,1"), "f", Named(size="size")
    )
    assert len(unit_ids(table, "id")) == 17
    with pytest.raises(InputError, match="not a finite number in row 18"):
        table.numbers("size")


@pytest.mark.parametrize("place", ["above", "below", "shuffled", "under the nation"])
def test_states_under_any_name_are_refused(cures, place):
    random, rows = np.random.default_rng(1), []
    for state, count in (("OH", 20), ("DC", 1), ("IN", 7), ("MI", 12)):
        counties = [(f"{state}{at:02d}", int(size)) for at, size in enumerate(random.lognormal(10, 1, count))]
        total = (state, sum(size for _, size in counties))
        rows += [*counties, total] if place == "below" else [total, *counties]
    rows = [rows[at] for at in random.permutation(len(rows))] if place == "shuffled" else rows
    rows = [("XX", sum(size for _, size in rows) // 2), *rows] if place == "under the nation" else rows
    (cure,) = cures(lambda: ids(rows), "a total of other rows")
    if place == "under the nation":
        (cure,) = cures(lambda: ids(rows, **cure), "a total of other rows")
    assert ids(rows, **cure) == [code for code, _ in rows if len(code) == 4]


def test_frames_without_totals_are_not_refused():
    random = np.random.default_rng(2)
    for _ in range(150):
        sizes = np.ceil(random.lognormal(random.uniform(0, 9), random.uniform(0.1, 2), random.integers(5, 900)))
        sizes = np.where(random.random(len(sizes)) < random.choice([0, 0.9]), sizes.round(-2), sizes)
        sizes = np.sort(sizes)[::-1] if random.random() < 0.3 else sizes
        assert len(ids([(f"U{at}", size) for at, size in enumerate(sizes)])) == len(sizes)


def census_total(rows, sampled=CELLS, **options):
    columns = ["sector", "region", "jobs"]
    frame = pl.DataFrame(rows, columns, orient="row").with_columns(period=pl.lit("2022-12"))
    table, known = read_table(frame, "census", ReadOptions(**options)), pl.DataFrame(sampled, columns, orient="row")
    names = {"source": "sample", "cells": columns[:2], "period": "period", "calendar": Calendar.MONTH}
    return read_cell_values(table, table.numbers("jobs"), known=known.drop("jobs"), **names).value.sum()


@pytest.mark.parametrize(
    "totals",
    [
        [("311", "Total", 8678), ("312", "Total", 3914)],
        [("311", "Statewide", 8679), ("312", "Statewide", 3914)],
        [("311", "Statewide", 9500), ("312", "Statewide", 3990)],
        [("311", "00000", 8678)],
        [("10", "Coast", 6795), ("10", "Hills", 5797)],
        [("Everything", "Ohio", 12592)],
        [("311", "All", 8678), ("312", "All", 3914), ("All", "All", 12592)],
    ],
)
def test_totals_in_a_census_are_refused_with_a_cure(cures, totals):
    (cure,) = cures(lambda: census_total(totals + CELLS), "a total of other rows")
    if len(totals) == 3:
        (cure,) = cures(lambda: census_total(totals + CELLS, **cure), "a total of other rows")
    assert census_total(totals + CELLS, **cure) == 12_592


def test_higher_levels_of_a_classification_are_refused(cures):
    rows = [*CELLS, *MORE, ("31", "Coast", 6795), ("31", "Hills", 5797), ("44", "Coast", 10348), ("44", "Hills", 3516)]
    (cure,) = cures(lambda: census_total(rows, CELLS + MORE), "a total of other rows")
    assert census_total(rows, CELLS + MORE, **cure) == 26_456


def test_cells_without_a_sample_are_no_totals():
    assert census_total([*CELLS, *MORE, ("311", "All other", 9000), ("312", "All other", 2225)]) == 37_681
