"""The ways in which one period is written."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from stratune.core.periods import Calendar

_MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:size]: at for at, name in enumerate(_MONTHS.split(), start=1) for size in (3, 4, len(name))}

_TIME_OF_DAY = r"[ t:]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?$"
_MIDNIGHT = re.compile(
    r"(?i)[ t:](\d\d?):(?:(?:00|15|30|45)(?::00)?|([25]9:59))(?:\.\d+)? ?([ap]m)? ?(?:z|utc|\+00:?00)?$"
)
_PRELIMINARY = r"(?<=[\d)])[ _]?([(\[]?(p|r|e|prel\w*|prov\w*|rev|revised|final)\.?[)\]]?|[*†¹²³ᵖʳ]+)$"
_QUARTER_SPAN = "|".join(
    rf"({first}[a-z]* ?[-–] ?{last}[a-z]*)"
    for first, last in map(str.split, ("jan mar", "apr jun", "jul sep", "oct dec"))
)
_FINANCIAL = re.compile(r"(?:fy ?)?(\d{4}) ?[-/–_] ?(\d\d|\d{4})")
_YEAR, _SHORT_YEAR, _NAME, _GAP = r"(?P<y>\d{4})", r"(?P<y>\d{4}|\d\d)", r"(?P<m>[a-z]{3,9})", r"[-/._ ]"
_MONTH, _DAY, _QUARTER, _ANY_GAP = r"(?P<m>\d\d?)", r"(?P<d>\d\d?)", r"(?P<q>[1-4])", r"[-/._ ,:']*"
_SPELLINGS = [
    (re.compile(pattern), format)
    for pattern, format in [
        (rf"{_YEAR}(?:{_GAP}|{_ANY_GAP}m){_MONTH}", ""),
        (rf"m?{_MONTH}{_GAP}{_YEAR}", ""),
        (rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)?", ""),
        (rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}", ""),
        (rf"{_YEAR}{_ANY_GAP}{_NAME}", ""),
        (rf"{_NAME}{_ANY_GAP}{_SHORT_YEAR}", ""),
        (rf"{_DAY}{_ANY_GAP}{_NAME}{_ANY_GAP}{_SHORT_YEAR}", ""),
        (rf"{_NAME}{_ANY_GAP}{_DAY}(?:st|nd|rd|th)?,?{_GAP}{_YEAR}", ""),
        (rf"{_YEAR}{_ANY_GAP}q0?{_QUARTER}", ""),
        (rf"q{_QUARTER}{_ANY_GAP}{_YEAR}", ""),
        (rf"{_QUARTER}q{_ANY_GAP}{_SHORT_YEAR}", ""),
        (rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_SHORT_YEAR}", "dmy"),
        (rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_SHORT_YEAR}", "mdy"),
        (rf"(?P<y>\d\d){_GAP}{_MONTH}{_GAP}{_DAY}", "ymd"),
        (r"(?P<y>\d\d?)(?P<m>\d\d)", "yymm"),
        (rf"{_YEAR}{_GAP}?{_QUARTER}", "yyyyq"),
        (rf"(?:fy ?|(?=\d{{4}})){_SHORT_YEAR}", "year"),
    ]
]
_DAY_ZERO = {"sas-date": date(1960, 1, 1), "excel-date": date(1899, 12, 30)}


class Reading(NamedTuple):
    """A period in its calendar. A date is its month, with a day."""

    calendar: Calendar
    number: int
    day: int | None = None

    @property
    def ends_month(self) -> bool:
        """Whether this is a month's last day."""
        return self.day == monthrange(self.number // 12, self.number % 12 + 1)[1]


def readings(text: str) -> dict[str, Reading]:
    """What a text could mean, by the --period-format that would say so. The key of a plain spelling is empty."""
    bare = re.sub(rf"{_TIME_OF_DAY}|{_PRELIMINARY}", "", " ".join(text.lower().split()))
    bare = re.sub(_QUARTER_SPAN, lambda span: f"q{span.lastindex}", bare)
    number = re.fullmatch(r"(\d+|\d{1,3},\d{3})(\.0+)?", bare)  # as a spreadsheet or pandas may format one
    return dict(_readings(number[1].replace(",", "") if number else bare))


def local_date(text: str) -> str | None:
    """The date in another month that this time means, if it is a local midnight, or the second before, in UTC."""
    if not (time := _MIDNIGHT.search(text)):
        return None
    hour = int(time[1]) % 12 + 12 * (time[3].lower() == "pm") if time[3] else int(time[1])
    for reading in readings(text).values():
        if time[2] and reading.day == 1 and hour < 10:
            return str(date(reading.number // 12, reading.number % 12 + 1, 1) - timedelta(1))
        if not time[2] and reading.ends_month and hour >= 10:
            return f"{Calendar.MONTH.label(reading.number + 1)}-01"
    return None


def _readings(text: str) -> Iterator[tuple[str, Reading]]:
    for pattern, format in _SPELLINGS:
        if found := pattern.fullmatch(text):
            with suppress(ValueError):
                yield format, _reading(found.groupdict())
    if (years := _FINANCIAL.fullmatch(text)) and str(int(years[1]) + 1).endswith(years[2]):
        yield "financial-year", Reading(Calendar.YEAR, int(years[1]))
    if re.fullmatch(r"-?\d{1,9}", text):
        yield "number", Reading(Calendar.NUMBER, int(text))
        if 0 <= int(text) < 1000:
            yield "stata-month", Reading(Calendar.MONTH, 12 * 1960 + int(text))
        for format, zero in _DAY_ZERO.items() if 0 <= int(text) < 100_000 else ():
            day = zero + timedelta(int(text))
            yield format, Reading(Calendar.MONTH, 12 * day.year + day.month - 1, day.day)


def _reading(parts: dict[str, str | None]) -> Reading:
    year = int(str(parts["y"]))
    if len(str(parts["y"])) <= 2:
        year += 2000 if year < 69 else 1900
    if not 1800 <= year < 2300:
        raise ValueError(year)
    if quarter := parts.get("q"):
        return Reading(Calendar.QUARTER, 4 * year + int(quarter) - 1)
    if not (written := parts.get("m")):
        return Reading(Calendar.YEAR, year)
    month = MONTH_NUMBERS.get(written) or int(written)
    day = date(year, month, int(parts.get("d") or 1)).day
    return Reading(Calendar.MONTH, 12 * year + month - 1, day if parts.get("d") else None)
