"""Random results to protect, and a textbook attack on them that uses none of the product's disclosure code."""

import itertools

import numpy as np
import polars as pl
from scipy.optimize import linprog

from stratune.business.disclosure.contributions import Contributions


def random_result(rng, shape, *, periods=1, kinds=None, variables=("jobs",), sensitive=0.15, filled=1.0):
    """The tables and summary of a result with lognormal cells, some of which are nearly or wholly one firm's."""
    columns = list("abcd"[: len(shape)])
    codes = [each for each in itertools.product(*map(range, shape)) if rng.random() < filled or not any(each)]
    cells = pl.DataFrame([[str(code) for code in each] for each in codes], schema=columns, orient="row")
    count, parts = cells.height, variables[:2] if len(variables) > 2 else variables
    lone = rng.random(count) < sensitive
    frames = []
    for variable in parts:
        level = rng.lognormal(6, 1.3, count) * np.exp(rng.normal(0, 0.02, (periods, count)).cumsum(axis=0))
        failing = lone | (rng.random((periods, count)) < sensitive / 10)
        share = np.where(failing, rng.choice([0.95, 1.0], count), rng.uniform(0.05, 0.6, count))
        for period in range(periods):
            figures = {"level": level[period], "largest_report": level[period] * share[period]}
            labels = {"variable": pl.lit(variable), "period": pl.lit(str(period)), "largest_firm": np.arange(count)}
            frames.append(cells.with_columns(**figures, **labels))
    summary = {
        "cell_columns": columns,
        "variables": list(variables),
        "sums": {name: list(parts) for name in variables[2:]},
        "ratios": {},
        "periods": [str(period) for period in range(periods)],
        "survey": {"min_units": 3, "p_percent": 10},
    }
    return tables_of(pl.concat(frames), summary, [[name] for name in columns] if kinds is None else kinds), summary


def tables_of(cells, summary, kinds):
    """Add the sums of variables and the totals to the cells' levels and largest reports."""
    columns, largest = summary["cell_columns"], pl.col("largest_report")
    for name in summary["sums"]:
        summed = cells.group_by(*columns, "period", "largest_firm", maintain_order=True).agg(
            pl.sum("level"), largest.sum()
        )
        cells = pl.concat([cells, summed.with_columns(variable=pl.lit(name))], how="diagonal")
    sums = pl.sum("level"), largest.max(), pl.col("largest_firm").get(largest.arg_max())
    totals = pl.concat(
        [cells.clear()]
        + [
            cells.group_by(*kind, "variable", "period", maintain_order=True)
            .agg(sums)
            .with_columns(total=pl.lit(f"by {kind}"))
            for kind in [[], *(kind for kind in kinds if len(kind) < len(columns))]
        ],
        how="diagonal",
    )
    absent = {name: 0.0 for name in Contributions._fields if name not in cells} | {"contributors": 9.0, "change": None}
    cells, totals = (table.with_columns(**absent) for table in (cells, totals))
    return {"estimates": cells, "totals": totals, "sensitivity": pl.concat([totals, cells], how="diagonal")}


def random_hierarchy(rng, periods):
    """One to three columns with random crossings, gaps in the grid, and sometimes two parts and their sum."""
    shape = rng.integers(2, 5, rng.integers(1, 4))
    crossings = [kind for size in (1, 2) for kind in itertools.combinations("abc"[: len(shape)], size)]
    kinds = [list(kind) for kind in crossings if rng.random() < 0.6]
    variables = ("oil", "water", "liquids") if rng.random() < 0.25 else ("jobs",)
    return *random_result(
        rng, shape, periods=periods, kinds=kinds, variables=variables, filled=rng.uniform(0.6, 1.2)
    ), kinds


def as_released(rng, tables, summary, kinds, periods):
    """The first periods, with late reports still to come for a third of the cells in the last two."""
    cells = tables["estimates"].filter(
        pl.col("period").cast(int) < periods, ~pl.col("variable").is_in(list(summary["sums"]))
    )
    late = (cells["period"].cast(int) >= periods - 2).to_numpy() & (rng.random(cells.height) < 1 / 3)
    cells = cells.with_columns(
        pl.col("level", "largest_report") * np.where(late, rng.lognormal(0, 0.05, cells.height), 1)
    )
    cells = cells.with_columns(pl.col("largest_report") * np.where(late & (rng.random(cells.height) < 0.3), 0.5, 1))
    summary = {**summary, "periods": summary["periods"][:periods]}
    kept = [*summary["cell_columns"], "variable", "period", "level", "largest_report", "largest_firm"]
    return tables_of(cells[kept], summary, kinds), summary


class Textbook:
    """One period as a dense system: figures are sums of unknown cells, each between 0 and twice its value."""

    def __init__(self, tables, summary, period="0"):
        self.rows = tables["sensitivity"].filter(period=period)
        columns, rows = summary["cell_columns"], self.rows.to_dicts()
        cells = [row for row in rows if row["total"] is None and row["variable"] not in summary["sums"]]

        def holds(row, cell):
            parts = summary["sums"].get(row["variable"], [row["variable"]])
            return cell["variable"] in parts and all(row[name] in (None, cell[name]) for name in columns)

        self.matrix = np.array([[holds(row, cell) for cell in cells] for row in rows], dtype=float)
        self.level, largest, self.firm = self.rows["level", "largest_report", "largest_firm"].to_numpy().T
        self.cells = np.array([[cell[name] for cell in cells] for name in ("level", "largest_report", "largest_firm")])
        self.sensitive = self.level - largest < 0.1 * largest

    def protects(self, withheld):
        """Whether every sensitive figure can be 10% higher, for an outsider and for each firm that knows its report."""
        value, largest, firm = self.cells
        shown = self.matrix[~withheld]
        for figure in np.flatnonzero(self.sensitive):
            own = self.matrix[figure]
            for attacker in [-1, *np.unique(firm[(shown[shown.sum(axis=1) == 1].sum(axis=0) == 0) & (own == 0)])]:
                room = value - largest * (np.isin(firm, [attacker, self.firm[figure]]) & (own == 0))
                rise = -linprog(-own, A_eq=shown, b_eq=np.zeros(len(shown)), bounds=np.c_[-room, room]).fun
                if rise < 0.1 * self.level[figure] * (1 - 1e-5):
                    return False
        return True

    def least_cost(self):
        """Try every set of covers, the cheapest first. A set within one that has failed needs no trial."""
        others = np.flatnonzero(~self.sensitive)
        sets = np.tile(self.sensitive, (2 ** len(others), 1))
        sets[:, others] = np.arange(len(sets))[:, None] >> np.arange(len(others)) & 1
        sets = sets[np.argsort(sets @ self.level)]
        while not self.protects(failed := sets[0].copy()):
            for figure in others[np.argsort(self.level[others])]:
                if not failed[figure]:
                    failed[figure] = True
                    failed[figure] = not self.protects(failed)
            sets = sets[(sets & ~failed).any(axis=1)]
        return sets[0] @ self.level
