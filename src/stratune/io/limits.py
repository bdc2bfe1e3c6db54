"""The largest input that is read. Each limit is checked before the memory is taken."""

from stratune.core.errors import InputError

MOST_BYTES, MOST_UNPACKED = 8 * 2**30, 2 * 2**30
MOST_COLUMNS, MOST_CELLS = 16_384, 2_000_000_000
MOST_GROWTH, HARMLESS_BYTES, HARMLESS_CELLS = 100, 2**25, 10_000_000
"""Beyond a harmless size, no real file holds more than so many bytes, or cells, for each byte that it takes."""


def check_bytes(name: str, size: int) -> None:
    """Refuse a file that is too large."""
    if size > MOST_BYTES:
        raise InputError(f"{name} is over the limit of {MOST_BYTES >> 30} GiB. Keep only the rows and columns needed.")


def check_unpacked(name: str, size: int, packed: int) -> None:
    """Refuse a compressed file that unpacks to too much."""
    if size > (most := min(MOST_UNPACKED, max(HARMLESS_BYTES, MOST_GROWTH * packed))):
        raise InputError(
            f"{name} is over the limit when unpacked, which is {most >> 20:,} MiB for a file of its size. Unpack it or "
            "save it as plain CSV, with only the rows and columns needed."
        )


def check_shape(name: str, rows: int, columns: int, stored: int = MOST_CELLS) -> None:
    """Refuse a table that is too wide or too large for a file of `stored` bytes."""
    if rows * columns > (most := min(MOST_CELLS, max(HARMLESS_CELLS, MOST_GROWTH * stored))) or columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns. The limits are {MOST_COLUMNS:,} columns and, for an "
            f"input of its size, {most:,} cells. Keep only the rows and columns needed."
        )
