"""Reading a column of periods as a whole, which settles most of what one value leaves open."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stratune.core.arrays import Ints
from stratune.core.errors import InputError
from stratune.core.periods import Calendar
from stratune.io.cells import Unreadable
from stratune.io.period_text import Reading, local_date, readings

_EXAMPLES = {Calendar.MONTH: "2016-03", Calendar.QUARTER: "2016-Q1", Calendar.YEAR: "2016", Calendar.NUMBER: "7"}
_CALENDARS = {"month": Calendar.MONTH, "quarter": Calendar.QUARTER, "year": Calendar.YEAR}
_LIKELY_YEARS = {"sas-date": range(1970, 2040), "excel-date": range(1990, 2100)}
"""No number is a likely date in both systems."""


class Periods(NamedTuple):
    """A column of periods, numbered as the calendar says."""

    calendar: Calendar
    values: Ints


def parse_period(text: str, calendar: Calendar, setting: str = "The period") -> int:
    """Number one period that a user gave as a setting."""
    try:
        found, (number,) = parse_periods([text], "number" if calendar is Calendar.NUMBER else None, calendar, str)
        if found is calendar:
            return number
    except Unreadable:
        pass
    raise InputError(f"{setting} cannot be {text!r}: the data need a {calendar}, written like {_EXAMPLES[calendar]}.")


def parse_periods(
    texts: Sequence[str],
    format: str | None,
    expected: Calendar | None,
    cure: Callable[[str], str],
    note: Callable[[str], object] = str,
) -> tuple[Calendar, list[int]]:
    """Number distinct texts. `expected` is the calendar of a file that this one goes with; `cure` words a format."""
    options = [readings(text) for text in _local_dates(_octobers_restored(texts), format, cure)]
    if unknown := [text for text, option in zip(texts, options, strict=True) if not option]:
        examples = "2016-03, 201603, 2016M03, Mar 2016, 3/2016, 2016-Q1, a date, a year or a whole number"
        raise Unreadable(unknown, "is not a period", f"Write {examples}.")
    ways = _ways(options)
    if not ways:
        kinds = [{(way, reading.calendar) for way, reading in option.items()} for option in options]
        counts = Counter(kind for own in kinds for kind in sorted(own))
        usual = max(counts, key=lambda kind: (kind == ("", expected), counts[kind], not kind[0]))
        odd = [text for text, own in zip(texts, kinds, strict=True) if usual not in own]
        example = next(text for text, own in zip(texts, kinds, strict=True) if usual in own)
        raise Unreadable(odd, f"is not written like {example!r}", "Write every period in one way.")
    chosen = format if format in ways and format not in _CALENDARS else _likely(ways, texts, expected)
    if chosen is None:
        cures = [f"{cure(way)} if it is {_shown(found[0])}" for way, found in ways.items() if way]
        raise Unreadable(list(texts), "can be read in several ways", f"For {texts[0]}, give {', or '.join(cures)}.")
    found = ways[chosen]
    if format in _CALENDARS:
        return _in_calendar(found, _CALENDARS[format])
    if chosen != format and not _one_date_a_month(found):
        problem = "has several dates in one month"
        raise Unreadable(_sharing(texts, found), problem, f"If each stands for its month, give {cure('month')}.")
    calendar, numbers = _in_calendar(found, _calendar(found, expected))
    if chosen == "financial-year" != format:
        note(f"Read the periods as financial years, named by the year in which they begin: {texts[0]} is {numbers[0]}.")
    elif calendar is not found[0].calendar and not found[0].day and expected is None:
        example = f"{texts[0]} is {calendar.label(numbers[0])}"
        note(f"Read the months as {calendar}s: {example}. To keep them as months, give {cure('month')}.")
    return calendar, numbers


def _local_dates(texts: Sequence[str], format: str | None, cure: Callable[[str], str]) -> Sequence[str]:
    local = {text: day for text in texts if format != "ymd" and (day := local_date(text))}
    if local and format != "utc-midnight":
        text, day = next(iter(local.items()))
        raise Unreadable(
            list(local),
            "could be a local midnight written in UTC, and so belong to another month,",
            f"Give {cure('utc-midnight')} if {text} means {day}, or {cure('ymd')} to take the dates as written.",
        )
    return [local.get(text, text) for text in texts]


def _octobers_restored(texts: Sequence[str]) -> Sequence[str]:
    """Stored as a number, 2016.10 loses its zero and looks like January."""
    cut = [text for text in texts if re.fullmatch(r"\d{4}\.1", text) and f"{text}0" not in texts]
    if cut and any(re.fullmatch(r"\d{4}\.0[1-9]", text) for text in texts):
        return [f"{text}0" if text in cut else text for text in texts]
    if doubtful := [text for text in cut if {f"{text}1", f"{text[:-1]}9"} & set(texts)]:
        raise Unreadable(doubtful, "could be January or October", "Write months as 2016-01 and 2016-10.")
    return texts


def _ways(options: Sequence[dict[str, Reading]]) -> dict[str, list[Reading]]:
    """The formats in which every text can be read. Plain spellings mix with dates in either order."""
    ways = {}
    for way in dict.fromkeys(way for option in options for way in option):
        plain = "" if way in ("dmy", "mdy") else way
        found = [reading for option in options if (reading := option.get(way) or option.get(plain))]
        if len(found) == len(options) and len({reading.calendar for reading in found}) == 1:
            ways[way] = found
    return ways


def _likely(ways: dict[str, list[Reading]], texts: Sequence[str], expected: Calendar | None) -> str | None:
    if "financial-year" in ways and ("" not in ways or expected is Calendar.YEAR or (len(texts) > 1 and not expected)):
        return "financial-year"
    if "" in ways or "year" in ways:
        return "" if "" in ways else "year"
    if "number" in ways:
        if all(reading.number < 1000 for reading in ways["number"]):
            return "number"
        dated = [way for way, years in _LIKELY_YEARS.items() if way in ways and _regular(ways[way], years)]
        return dated[0] if dated else None
    bounding = [way for way, found in ways.items() if _bound_months(found)]
    usual = {way: found for way, found in ways.items() if way != "ymd" or way in bounding}
    if len({tuple(reading.number for reading in found) for found in usual.values()}) == 1:
        return next(iter(usual))
    return bounding[0] if len(bounding) == 1 and (len(texts) > 1 or expected) else None


def _bound_months(dates: list[Reading]) -> bool:
    """Whether all are the first days of their months, or all the last."""
    return all(reading.day == 1 for reading in dates) or all(reading.ends_month for reading in dates)


def _regular(dates: list[Reading], years: range) -> bool:
    """Whether numbers, read as dates, fall on the same day of their months, as they would not by chance."""
    steady = _bound_months(dates) or (len({reading.day for reading in dates}) == 1 and len(dates) > 1)
    return steady and all(reading.number // 12 in years for reading in dates)


def _one_date_a_month(found: list[Reading]) -> bool:
    dates = {reading for reading in found if reading.day}
    return len(dates) == len({reading.number for reading in dates})


def _sharing(texts: Sequence[str], found: list[Reading]) -> list[str]:
    first: dict[int, Reading] = {}
    return [text for text, one in zip(texts, found, strict=True) if first.setdefault(one.number, one) != one]


def _calendar(found: list[Reading], expected: Calendar | None) -> Calendar:
    """Dates, or three or more months, are quarters or years if that far apart, unless the other file is monthly."""
    months = {reading.number for reading in found}
    if found[0].calendar is not Calendar.MONTH:
        return found[0].calendar
    fitting = [
        calendar
        for calendar, span in ((Calendar.YEAR, 12), (Calendar.QUARTER, 3), (Calendar.MONTH, 1))
        if len({month % span for month in months}) == 1
    ]
    if expected in fitting:
        return Calendar(expected)
    return fitting[0] if len(months) > (1 if all(reading.day for reading in found) else 2) else Calendar.MONTH


def _in_calendar(found: list[Reading], calendar: Calendar) -> tuple[Calendar, list[int]]:
    """Months become quarters or years if asked. A period is never made finer than it was written."""
    written, wanted = found[0].calendar.per_year or 0, calendar.per_year or 0
    if not 0 < wanted < written:
        return found[0].calendar, [reading.number for reading in found]
    return calendar, [reading.number * wanted // written for reading in found]


def _shown(reading: Reading) -> str:
    if reading.calendar is Calendar.NUMBER:
        return "only a serial number"
    return reading.calendar.label(reading.number) + (f"-{reading.day:02d}" if reading.day else "")
