"""Read a table as people save one from a spreadsheet: CSV with any usual separator, or .xlsx."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

MAX_BYTES = 5_000_000
MAX_ROWS = 20_000

Rows = Iterator[tuple[int, list[str]]]  # each row's line number, and its cells


def read_table(path: Path, required: Sequence[str], optional: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The rows below the header, with their line numbers. Titles, blank rows and other columns are left out."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"The file is larger than {MAX_BYTES:,} bytes. Split it.")
    for rows in _sheets(path) if path.suffix.lower() == ".xlsx" else _readings(path):
        for line, cells in rows:
            if set(required) <= set(header := _names(cells)):
                _check_header(line, header, [*required, *optional])
                return list(_records(rows, header, required))
            if line > 50:
                break
    raise ValueError(f"No row near the top has the column names {' and '.join(required)}.")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]+", "_", cell.casefold()).strip("_") for cell in cells]


def _check_header(line: int, header: list[str], known: list[str]) -> None:
    missing = [name for name in known if name not in header]
    for name in header:
        if name in known and header.count(name) > 1:
            raise ValueError(f"line {line}: two columns are named {name}.")
        # A misspelt column would be ignored, and its checks with it.
        if name not in known and (meant := get_close_matches(name, missing, 1, 0.8)):
            raise ValueError(f"line {line}: there is a column {name}. Name it {meant[0]}, or something unlike that.")


def _records(rows: Rows, header: list[str], required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in rows:
        if not any(cells := [cell.replace("\xa0", " ").strip() for cell in cells]) or _names(cells) == header:
            continue
        if line > MAX_ROWS:
            raise ValueError(f"The file has more than {MAX_ROWS:,} lines. Split it.")
        record = dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]):
            raise ValueError(f"line {line}: it has more cells than the header. Quote any cell that holds a separator.")
        if short := [name for name in required if name not in record]:
            raise ValueError(f"line {line}: it ends before the column {short[0]}. An empty cell needs its separator.")
        yield line, record


def _readings(path: Path) -> Iterator[Rows]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError('The file is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from None
    return (_csv_rows(text, separator) for separator in ",;\t|")


def _csv_rows(text: str, separator: str) -> Rows:
    lines = io.StringIO(text).readlines()
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            # A quote that is never closed swallows the rows below it, and the csv module says nothing.
            whole = lines[start : reader.line_num]
            if len(whole) > 1:
                list(csv.reader(whole, delimiter=separator, skipinitialspace=True, strict=True))
            yield start + 1, cells
            start = reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {start + 1}: a quotation mark is not closed, or a cell is huge ({error}).") from None


def _sheets(path: Path) -> Iterator[Rows]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            book = load_workbook(path, data_only=True)
    except Exception as error:  # a damaged workbook fails in the zip, XML or openpyxl layer
        raise ValueError(f"The file cannot be read as an .xlsx workbook ({error}).") from None
    for sheet in book.worksheets:
        rows = sheet.iter_rows(max_row=min(sheet.max_row, 2 * MAX_ROWS))
        yield enumerate(([_shown(cell) for cell in row] for row in rows), 1)


def _shown(cell: Any) -> str:
    """What the person typed: a spreadsheet keeps 84% as 0.84, and a date as midnight on that day."""
    if type(cell.value) in (int, float):
        return f"{cell.value * 100:.15g}%" if "%" in cell.number_format else f"{cell.value:.15g}"
    if isinstance(cell.value, datetime):
        return str(cell.value).removesuffix(" 00:00:00")
    return "" if cell.value is None else str(cell.value)
