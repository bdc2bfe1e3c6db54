"""The largest input that is read."""

from stratune.core.errors import InputError

MOST_BYTES = 8 * 2**30
MOST_COLUMNS = 16_384
MOST_CELLS = 2_000_000_000


def check_bytes(name: str, size: int) -> None:
    """Refuse a file that is too large, as it is or unpacked."""
    if size > MOST_BYTES:
        raise InputError(f"{name} is over the limit of {MOST_BYTES >> 30} GiB. Keep only the rows and columns needed.")


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table that is too wide or too large."""
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns. The limits are {MOST_COLUMNS:,} columns and "
            f"{MOST_CELLS:,} cells. Keep only the rows and columns needed."
        )
