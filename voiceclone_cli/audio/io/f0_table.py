"""f0 as text: a column of frequencies or notes, or a table of them with times."""

import csv
import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.notes import HIGHEST_MIDI, note_hertz, to_hertz
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array

MAX_ROWS = 1_000_000  # an hour at a step of 5 ms has 720,000

# How pandas, R, Praat and spreadsheets write a missing value.
_UNVOICED = {"", "nan", "na", "n/a", "#n/a", "null", "none", "--undefined--", "?"}
_TIME = re.compile(r"time|^t\b|^sec")
_HERTZ = re.compile(r"hz|hertz|^(?!.*(midi|note)).*(f0|freq)")
_MIDI = re.compile(r"midi|^note")
_FREQUENCY = re.compile(r"f0|freq|pitch|hz|hertz|midi")
_NOTE, _CENTS = re.compile(r"^note"), re.compile(r"^cents")
_MILLISECONDS = re.compile(r"(\b|_)(ms|msec|milli)")
_COMMENT = re.compile(r"#( |$)|sep=$|```")
_SHEET_ERROR = re.compile(r"#\S+[!?]")
_GROUPED = re.compile(r"\d{1,3}([,' ]\d{3}\.|[. ]\d{3},)\d*")  # 1,046.5, 1.046,5 or 1 046,5


class F0Table(NamedTuple):
    hertz: Array  # NaN where a cell is empty
    seconds: Array | None  # None: one value a frame
    has_unit: bool  # if not, `hertz` is the numbers as they were written


class _Row(NamedTuple):
    line: int
    cells: list[str]


def parse_f0_table(text: str, label: str) -> F0Table:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    header, rows = _header_and_body(_split(text, label), label)
    if len(rows) == 1 and not header and len(rows[0].cells) > 3:  # the whole track on one line
        rows = [_Row(rows[0].line, [cell]) for cell in rows[0].cells]

    time, frequency = _columns(header, rows, label)
    hertz, has_unit = _pitches(header, rows, frequency, label)
    if time is None:
        return F0Table(hertz, None, has_unit)
    seconds = _column(rows, time, label)
    rising = np.isfinite(seconds) & np.append(True, seconds[1:] > seconds[:-1])
    if not rising.all():
        raise InputError(
            f"{label}, line {rows[rising.argmin()].line}: column {time + 1} should be a time"
            " later than the one above. Give 'time,frequency' rows in order, or one column of Hz."
        )
    per_second = 1000 if _MILLISECONDS.search(" ".join(header)) else 1
    return F0Table(hertz, seconds / per_second, has_unit)


def _columns(header: list[str], rows: list[_Row], label: str) -> tuple[int | None, int]:
    """The indices of the time and frequency columns. Without a header, time comes first."""
    names = header if len(header) == len(rows[0].cells) else []
    time, frequency = _named(_TIME, names), _named(_HERTZ, names)
    if frequency is None:
        frequency = _named(_FREQUENCY, names)
    if time is not None and frequency is not None and frequency != time:
        return time, frequency

    numeric = sorted({i for row in rows for i, cell in enumerate(row.cells) if _is_number(cell)})
    note = _named(_NOTE, names)
    if frequency is None and note is not None:
        may_be_hertz = [index for index in numeric if index != time and any(names[index:][:1])]
        if not may_be_hertz or note in numeric or _named(_CENTS, names) is not None:
            return time, note
    if len(numeric) > 1 and time != numeric[0] and _counts_rows(_column(rows, numeric[0], label)):
        del numeric[0]  # an index, as pandas and R write
    if time is None and len(numeric) > 1 and frequency != numeric[0]:
        time = numeric[0]
    numbers = [index for index in numeric if index != time]
    if not numbers:
        raise InputError(f"{label} has times but no frequencies. Add a column of Hz.")
    return time, frequency if frequency is not None and frequency in numbers else numbers[0]


def _named(pattern: re.Pattern[str], names: list[str]) -> int | None:
    return next((index for index, name in enumerate(names) if pattern.search(name)), None)


def _pitches(header: list[str], rows: list[_Row], column: int, label: str) -> tuple[Array, bool]:
    """That column in Hz, and whether its unit is known. A cell may hold a note's name."""
    names = header if len(header) == len(rows[0].cells) else []
    name = names[column] if column < len(names) else ""
    typed = np.array([note_hertz(_text(row, column)) or 0 for row in rows])
    numbers = np.array(
        [0 if hertz else _cell(row, column, label) for row, hertz in zip(rows, typed, strict=True)]
    )
    is_hertz = bool(_HERTZ.search(name))
    are_notes = not is_hertz and bool(_MIDI.search(name))
    if are_notes and not (numbers > HIGHEST_MIDI).any():
        numbers = to_hertz(numbers)
    hertz = np.where(typed > 0, typed, numbers)
    if are_notes and (cents := _named(_CENTS, names)) is not None:
        hertz *= 2 ** (np.nan_to_num(_column(rows, cents, label)).clip(-2400, 2400) / 1200)
    if is_hertz and (note := _named(_NOTE, names)) is not None:
        _warn_of_other_notes(rows, hertz, note, label)
    return hertz, is_hertz or are_notes or bool(typed.any())


def _warn_of_other_notes(rows: list[_Row], hertz: Array, column: int, label: str) -> None:
    named = [note_hertz(_text(row, column)) for row in rows]
    for row, written, meant in zip(rows, hertz.tolist(), named, strict=True):
        if meant and written > 0 and abs(math.log2(written) - math.log2(meant)) > 0.6 / 12:
            notify(
                "left out",
                f"{label}, line {row.line}: the f0 is not the note beside it, and the f0 is"
                " followed. To go by the notes, delete the f0 column.",
            )
            break


def _split(text: str, label: str) -> list[_Row]:
    every_line = text.splitlines()
    _check_count(len(every_line), label)
    lines = [(number, line) for number, line in enumerate(every_line, 1) if line.strip(" \t,;")]
    delimiter = _delimiter([line for _, line in lines])
    rows = []
    for number, line in lines:
        spaced = line.strip() if delimiter == " " else line
        try:
            cells = next(csv.reader([spaced], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise InputError(f"{label}, line {number}: {error}. Save it as plain CSV.") from error
        _check_count(len(cells), label)
        cells = [cell.strip().lower() for cell in cells]
        if cells and not _COMMENT.match(cells[0]):
            rows.append(_Row(number, cells))
    return rows


def _check_count(count: int, label: str) -> None:
    if count > MAX_ROWS:
        raise InputError(
            f"{label} has {count:,} rows or columns, and the limit is {MAX_ROWS:,}. Save the f0 at"
            " a step of 5 ms or more."
        )


def _delimiter(lines: list[str]) -> str:
    """The delimiter of most numeric lines. A comma may be a decimal mark, so it is tried last."""
    numeric = [line.strip(" ") for line in lines if re.match(r"[\s\"',;|]*[-+.]?\d", line)]
    patterns = {";": ";", "\t": "\t", "|": r"\|", " ": r"\d +[-\d]", ",": ","}
    votes = Counter(
        next((mark for mark, pattern in patterns.items() if re.search(pattern, line)), " ")
        for line in numeric
    )
    if votes[","] and _is_column_with_decimal_commas(numeric):
        return ";"
    return max(votes, key=votes.__getitem__, default=",")


def _is_column_with_decimal_commas(lines: list[str]) -> bool:
    """'220,5' is one number unless the parts before the comma rise, as a time or an index does."""
    if not all(re.fullmatch(r"-?\d{1,9}(,\d+)?", line) for line in lines):
        return False
    wholes = [int(line.partition(",")[0]) for line in lines]
    return wholes[0] > 20 or bool((np.diff(wholes) <= 0).any())


def _header_and_body(rows: list[_Row], label: str) -> tuple[list[str], list[_Row]]:
    """The column names and the rows of data. Titles and a row of units are skipped."""
    if rows and rows[0].cells == ["", "0"]:  # pandas's header for a column with no name
        rows = rows[1:]
    start = next((i for i, row in enumerate(rows) if _is_data(row, len(rows[-1].cells))), None)
    if start is None:
        raise InputError(
            f"{label} holds no f0 values. Give a .npy array, a column of Hz, or 'time,frequency'"
            " rows."
        )
    while start and all(cell in _UNVOICED for cell in rows[start - 1].cells):
        start -= 1
    headers = [row.cells for row in rows[:start] if any(map(_names_a_column, row.cells))]
    above = rows[start - 1].cells if start else []
    # A first row that is damaged must be reported, not passed over as if it were a title.
    if headers and above is not headers[-1] and re.search(r"\d|#", "".join(above)):
        start -= 1
    return (headers[-1] if headers else []), rows[start:]


def _is_data(row: _Row, width: int) -> bool:
    words = [cell for cell in row.cells if _number(cell) is None]
    has_numbers = any(map(_is_number, row.cells)) or any(map(_SHEET_ERROR.fullmatch, words))
    is_header = any(map(_names_a_column, words))
    return has_numbers and (not words or (len(row.cells) == width and not is_header))


def _names_a_column(cell: str) -> bool:
    return bool(_TIME.search(cell) or _FREQUENCY.search(cell) or cell == "note")


def _is_number(cell: str) -> bool:
    return cell not in _UNVOICED and _number(cell) is not None


def _column(rows: list[_Row], index: int, label: str) -> Array:
    return np.array([_cell(row, index, label) for row in rows])


def _counts_rows(column: Array) -> bool:
    return column[0] in (0, 1) and np.array_equal(column, column[0] + np.arange(len(column)))


def _text(row: _Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _cell(row: _Row, index: int, label: str) -> float:
    cell = _text(row, index)
    value = _number(cell)
    if value is None:
        raise InputError(
            f"{label}, line {row.line}: '{cell[:40]}' is not a number. Correct or remove that line."
        )
    return value


def _number(cell: str) -> float | None:
    if cell in _UNVOICED:
        return math.nan
    if _GROUPED.fullmatch(cell):
        cell = cell.replace(re.sub(r"\d", "", cell)[0], "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
