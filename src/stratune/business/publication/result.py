"""The result of `publish`."""

from collections.abc import Iterator, Mapping

import polars as pl

from stratune.business.publication.report import workbook
from stratune.business.report import published_sections
from stratune.charts.page import Section
from stratune.commands.result import Result
from stratune.io import Format


class PublishResult(Result):
    """Tables: `published`, `changes` and, where they have rows, `averages` and `withdrawn`. All are public."""

    command = "publish"
    title = "Published estimates"
    public = True

    published: pl.DataFrame
    changes: pl.DataFrame
    averages: pl.DataFrame
    withdrawn: pl.DataFrame
    heading: str
    calendar: str
    periods: list[str]
    cell_columns: list[str]
    variables: list[str]
    ratios: Mapping[str, list[str]]
    decimals: Mapping[str, int]
    rules: list[str]
    caveats: list[str]
    figure_count: int
    suppressed_count: int

    def conclusion(self) -> list[str]:
        latest = self.overview().filter(period=self.periods[-1]).head(1).drop_nulls("level")
        return [
            *(
                f"Total {self.variables[0]} is {row['level']} in {row['period']} ({row['status']})."
                for row in latest.to_dicts()
            ),
            f"This release has {self.figure_count:,} figures from {self.periods[0]} to {self.periods[-1]}. Of these, "
            f"{self.suppressed_count:,} are withheld for confidentiality.",
            *self.caveats,
        ]

    def overview(self) -> pl.DataFrame:
        """The overall total, as text, since each variable has its own decimals."""
        whole = self.published.filter(*(self.published[name].is_null() for name in self.cell_columns))
        whole = whole[:, len(self.cell_columns) :]
        whole = whole.filter(period=self.periods[-1]) if "variable" in whole else whole.tail(13)
        places = [max(self.decimals[row.get("variable", self.variables[0])], 0) for row in whole.to_dicts()]

        def written(figures: pl.Series) -> pl.Series:
            texts = [
                None if each is None else f"{each:,.{count}f}" for each, count in zip(figures, places, strict=True)
            ]
            return pl.Series(figures.name, texts, pl.String)

        return whole.with_columns(*map(written, whole.select(pl.selectors.numeric())))

    def attachments(self, format: Format) -> Mapping[str, str | bytes]:
        return {"formatted.xlsx" if format == "xlsx" else "published.xlsx": workbook(self.tables, self.summary)}

    def sections(self) -> Iterator[Section]:
        return published_sections(self.tables, self.summary)
