"""What the XML of an .xlsx sheet holds beside its values, and fastexcel does not report."""

import html
import io
import re
import zipfile
from contextlib import suppress
from functools import reduce
from typing import NamedTuple
from xml.etree import ElementTree

from stratune.core.errors import InputError
from stratune.io.limits import HARMLESS_BYTES, check_unpacked

_FILLED = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>')
_SHARED = re.compile(rb' t="s"[^>]*><v>(\d+)')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
_FORMULA = re.compile(
    rb' r="([A-Z]+)(\d+)"([^>/]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?'
)
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_EMPTY_CELLS, _EMPTY_COLUMNS = 5_000_000, 1000


class Span(NamedTuple):
    """A range of merged cells. Rows count from 1 and columns from 0."""

    left: int
    top: int
    right: int
    bottom: int


class SheetXml:
    """One sheet's XML. For a workbook in another format it is empty."""

    def __init__(self, workbook: bytes, sheet: str) -> None:
        self._packed = len(workbook)
        self._cells = self._book = self._strings = b""
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(workbook)) as archive:
            self._book = archive.read("xl/workbook.xml")
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            entry = next(
                e for e in ElementTree.fromstring(self._book).iterfind(".//{*}sheet") if e.get("name") == sheet
            )
            target = next(link.attrib["Target"] for link in links if link.get("Id") in _link_ids(entry))
            self._cells = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
            self._strings = archive.read("xl/sharedStrings.xml")

    def check_extent(self, name: str) -> None:
        """Refuse a sheet with a stray cell far from the rest, since it would be read with all the cells between."""
        if not (letters := _FILLED.findall(self._cells)):
            return
        lengths = [len(entry) for entry in self._strings.split(b"<si")[1:]]
        if max(lengths, default=0) * len(letters) > HARMLESS_BYTES:  # each cell gets its own copy of a shared text
            check_unpacked(name, sum(lengths[int(entry)] for entry in _SHARED.findall(self._cells)), self._packed)
        widest = max(set(letters), key=_column)
        end = max(self._cells.rfind(b"</c>"), self._cells.rfind(b":c>"))
        last = self._reference(self._cells.rfind(b' r="', 0, end))
        height, width = int(re.sub(r"\D", "", last)), _column(widest) + 1
        if height * width > _EMPTY_CELLS + 20 * len(letters) or width > _EMPTY_COLUMNS + len(set(letters)):
            right = re.search(rb' r="%s\d+"[^>/]*>' % widest, self._cells)
            cells = " and ".join(dict.fromkeys([self._reference(right.start() if right else 0), last]))
            raise InputError(
                f"{name} is nearly empty, but its cells reach to {cells}. Delete what stands far from the table, or "
                "copy the table to a new workbook."
            )

    def merged(self) -> list[Span]:
        """The ranges of merged cells."""
        return [Span(_column(a), int(b), _column(c), int(d)) for a, b, c, d in _MERGED.findall(self._cells)]

    def uncalculated(self) -> list[tuple[int, int]]:
        """The column and row of each formula without a result. Some scripts store 0 for all, and ask for a rerun."""
        formulas = _FORMULA.findall(self._cells) if re.search(rb"[<:]f[ >]", self._cells) else []
        zeros = b'fullCalcOnLoad="1"' in self._book and all(result == b"0" for *_, result in formulas)
        return [
            (_column(letters), int(row))
            for letters, row, kind, result in formulas
            if zeros or not (result or b'"str"' in kind)
        ]

    def footnoted(self) -> dict[str, str]:
        """Text with digits that are formatted as superscripts: "325¹" for what is read as "3251"."""
        texts = {}
        for entry in re.findall(r"<si>(.*?)</si>", self._strings.decode()) if b"superscript" in self._strings else []:
            runs = [(style, html.unescape(text)) for style, text in re.findall(r"<r>(.*?)<t\b[^>]*>([^<]*)", entry)]
            shown = "".join(text.translate(_RAISED) if "superscript" in style else text for style, text in runs)
            texts["".join(text for _, text in runs)] = shown
        return texts

    def _reference(self, start: int) -> str:
        return self._cells[start : start + 20].split(b'"')[1].decode()


def _link_ids(sheet: ElementTree.Element) -> list[str]:
    return [value for key, value in sheet.items() if key.endswith("}id")]


def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0) - 1
