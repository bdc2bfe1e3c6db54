"""Periods as consecutive whole numbers, so that the period before `t` is always `t - 1`."""

from enum import StrEnum


class Calendar(StrEnum):
    """A month is numbered 12 × year + month − 1, a quarter 4 × year + quarter − 1, and the others as written."""

    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"
    NUMBER = "number"

    @property
    def per_year(self) -> int | None:
        """Periods in a year; unknown for plain numbers."""
        return {Calendar.MONTH: 12, Calendar.QUARTER: 4, Calendar.YEAR: 1}.get(self)

    def label(self, period: int) -> str:
        """The period as outputs write it: 2016-03, 2016-Q1, 2016 or 7."""
        if self is Calendar.MONTH:
            return f"{period // 12:04d}-{period % 12 + 1:02d}"
        if self is Calendar.QUARTER:
            return f"{period // 4:04d}-Q{period % 4 + 1}"
        return str(period)

    def span(self, first: int, last: int) -> str:
        """Some periods in words: "2016-01 to 2016-03"."""
        return " to ".join(dict.fromkeys([self.label(int(first)), self.label(int(last))]))
