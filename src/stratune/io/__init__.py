"""Reads and writes files, and casts columns by their role. No other package knows a file format."""

from stratune.io.options import ReadOptions, Source
from stratune.io.panels import read_panel
from stratune.io.parts import read_panel_parts
from stratune.io.periods import Periods, parse_period
from stratune.io.reading import read_table
from stratune.io.table import Table
from stratune.io.totals import refuse_totals
from stratune.io.units import unit_ids
from stratune.io.writing import Format, read_written, write_table

__all__ = [
    "Format",
    "Periods",
    "ReadOptions",
    "Source",
    "Table",
    "parse_period",
    "read_panel",
    "read_panel_parts",
    "read_table",
    "read_written",
    "refuse_totals",
    "unit_ids",
    "write_table",
]
