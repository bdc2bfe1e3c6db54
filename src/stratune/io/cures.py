"""What a message advises when a column is absent, or some of its cells cannot be used."""

from stratune.core.errors import suggestion
from stratune.io.dropping import WILDCARD
from stratune.io.layout import Block
from stratune.io.options import FileOptions


def column_cure(name: str, block: Block, options: FileOptions) -> str:
    """Why the table may lack this column."""
    columns = [column[:60] for column in block.frame.columns]
    if any("\\time" in column.lower() for column in block.frame.columns):
        return (
            "It is in Eurostat's packed layout, with several dimensions in the first field and flags beside the "
            "numbers. Download it as SDMX-CSV, which has a column for each."
        )
    if len(columns) == 1 and block.separator:
        return (
            f"No separator was found in its header, {columns[0]!r}. Fixed-width text, with columns lined up by "
            "spaces, is not read: save it as CSV. If it has a separator, name that with --separator."
        )
    advice = suggestion(name, columns)
    if advice.endswith("?") and len(options.roles) == 1:
        return advice
    return f"{advice} If it has another name here, give {options.cure('rename', f'ITS_NAME={name}', adding=True)}."


def number_cure(values: list[str], drop: str, options: FileOptions, *, allow_missing: bool) -> str:
    """The ways to say what these values mean. `drop` is the option that leaves their rows out, if there is one."""
    if not _quotable(values):
        return "Check that this is the right column, and mend those cells."
    ways = [f"put numbers in with {options.cure('recode', *(f'{v}=NUMBER' for v in values), adding=True)}"]
    ways += [f"take them as missing with {options.cure('missing_values', *values, adding=True)}"] * allow_missing
    ways += [f"leave the rows out with {drop}"] * bool(drop)
    return f"Mend the cells, or {', or '.join(ways)}."


def drop_cure(values: list[str], column: str, options: FileOptions) -> str:
    """The --drop-rows that names these values, or nothing if it cannot."""
    if not _quotable(values) or any(map(WILDCARD.fullmatch, values)):
        return ""
    return options.cure("drop_rows", *(f"{column}={value}" for value in values), adding=True)


def _quotable(values: list[str]) -> bool:
    return len(values) <= 5 and all(len(value) <= 40 and ";" not in value for value in values)
