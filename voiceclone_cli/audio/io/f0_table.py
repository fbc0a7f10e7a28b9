"""f0 as text: a column of frequencies or notes, or a table of them with times."""

import re
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.io.table import MISSING, Row, number_in, split_rows
from voiceclone_cli.audio.notes import HIGHEST_MIDI, note_number, to_hertz, to_semitones
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array

_TIME = re.compile(r"time|^t\b|^sec")
_HERTZ = re.compile(r"hz|hertz")
_LIKELY_HERTZ = re.compile(r"hz|hertz|^(?!.*(midi|note)).*(f0|freq)")
_MIDI = re.compile(r"midi|^note")
_FREQUENCY = re.compile(r"f0|freq|pitch|hz|hertz|midi")
_NOTE, _CENTS = re.compile(r"^note"), re.compile(r"^cents")
_MILLISECONDS = re.compile(r"(\b|_)(ms|msec|milli)")
_TIME_IN_WORDS = re.compile(r"(time\S*|\bt(_\S*)?)( in)?( \W?m\S*)?(?= |$)")  # as "time (ms)"
_SHEET_ERROR = re.compile(r"#\S+[!?]")
_SAME_NOTE_SEMITONES = 0.6


class F0Table(NamedTuple):
    hertz: Array  # NaN where a cell is empty
    seconds: Array | None  # None: one value a frame
    has_unit: bool  # if not, `hertz` is the numbers as they were written


def parse_f0_table(text: str, label: str) -> F0Table:
    header, rows = _header_and_body(split_rows(text, label), label)
    if len(rows) == 1 and not header and len(rows[0].cells) > 3:  # the whole track on one line
        rows = [Row(rows[0].line, [cell]) for cell in rows[0].cells]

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
    per_second = 1000 if _MILLISECONDS.search(_time_name(header, rows, time)) else 1
    return F0Table(hertz, seconds / per_second, has_unit)


def _names(header: list[str], rows: list[Row]) -> list[str]:
    """A name for each column, or none if the header's cells do not line up with them."""
    return header if len(header) == len(rows[0].cells) else []


def _time_name(header: list[str], rows: list[Row], column: int) -> str:
    if names := _names(header, rows):
        return names[column]
    match = _TIME_IN_WORDS.search(" ".join(header))
    return match[0] if match else ""


def _columns(header: list[str], rows: list[Row], label: str) -> tuple[int | None, int]:
    """The indices of the time and frequency columns. Without a header, time comes first."""
    names = _names(header, rows)
    time, frequency = _named(_TIME, names), _named(_LIKELY_HERTZ, names)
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


def _pitches(header: list[str], rows: list[Row], column: int, label: str) -> tuple[Array, bool]:
    """That column in Hz, and whether its unit is known. A cell may hold a note's name."""
    names = _names(header, rows)
    name = names[column] if column < len(names) else ""
    typed = _typed_notes(rows, column)
    numbers = np.array(
        [0 if hertz else _cell(row, column, label) for row, hertz in zip(rows, typed, strict=True)]
    )
    is_hertz = bool(_LIKELY_HERTZ.search(name))
    are_notes = not is_hertz and bool(_MIDI.search(name))
    if are_notes and not (numbers > HIGHEST_MIDI).any():
        numbers = to_hertz(numbers)
    hertz = np.where(typed > 0, typed, numbers)
    bend = np.ones(len(rows))
    if (cents := _named(_CENTS, names)) is not None:
        written = np.array([number_in(_text(row, cents)) or 0 for row in rows])
        offsets = _column(rows, cents, label) if are_notes else written
        bend = 2 ** (np.nan_to_num(offsets).clip(-2400, 2400) / 1200)
    if are_notes:
        hertz *= bend
    has_unit = bool(_HERTZ.search(name) or are_notes or typed.any())
    if is_hertz and (note := _named(_NOTE, names)) is not None:
        named = bend * _typed_notes(rows, note)
        distances = np.abs(to_semitones(hertz) - to_semitones(named))
        _warn_of_other_notes(rows, distances > _SAME_NOTE_SEMITONES, label)
        has_unit |= bool((distances <= _SAME_NOTE_SEMITONES).any())  # the names show it is Hz
    return hertz, has_unit


def _typed_notes(rows: list[Row], column: int) -> Array:
    """The Hz of each cell that holds a note's name, and 0 for the others."""
    return to_hertz(np.array([note_number(_text(row, column)) or 0 for row in rows]))


def _warn_of_other_notes(rows: list[Row], differs: Array, label: str) -> None:
    if differs.any():
        notify(
            "left out",
            f"{label}, line {rows[differs.argmax()].line}: the f0 is not the note beside it, and"
            " the f0 is followed. To go by the notes, delete the f0 column.",
        )


def _header_and_body(rows: list[Row], label: str) -> tuple[list[str], list[Row]]:
    """The column names and the rows of data. Titles and a row of units are skipped."""
    if rows and rows[0].cells == ["", "0"]:  # pandas's header for a column with no name
        rows = rows[1:]
    start = next((i for i, row in enumerate(rows) if _is_data(row, len(rows[-1].cells))), None)
    if start is None:
        raise InputError(
            f"{label} holds no f0 values. Give a .npy array, a column of Hz, or 'time,frequency'"
            " rows."
        )
    while start and all(cell in MISSING for cell in rows[start - 1].cells):
        start -= 1
    headers = [row.cells for row in rows[:start] if any(map(_names_a_column, row.cells))]
    above = rows[start - 1].cells if start else []
    # A first row that is damaged must be reported, not passed over as if it were a title.
    if headers and above is not headers[-1] and re.search(r"\d|#", "".join(above)):
        start -= 1
    return (headers[-1] if headers else []), rows[start:]


def _is_data(row: Row, width: int) -> bool:
    words = [cell for cell in row.cells if number_in(cell) is None]
    has_numbers = any(map(_is_number, row.cells)) or any(map(_SHEET_ERROR.fullmatch, words))
    is_header = any(map(_names_a_column, words))
    return has_numbers and (not words or (len(row.cells) == width and not is_header))


def _names_a_column(cell: str) -> bool:
    return bool(_TIME.search(cell) or _FREQUENCY.search(cell) or cell == "note")


def _is_number(cell: str) -> bool:
    return cell not in MISSING and number_in(cell) is not None


def _column(rows: list[Row], index: int, label: str) -> Array:
    return np.array([_cell(row, index, label) for row in rows])


def _counts_rows(column: Array) -> bool:
    return column[0] in (0, 1) and np.array_equal(column, column[0] + np.arange(len(column)))


def _text(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _cell(row: Row, index: int, label: str) -> float:
    cell = _text(row, index)
    value = number_in(cell)
    if value is None:
        raise InputError(
            f"{label}, line {row.line}: '{cell[:40]}' is not a number. Correct or remove that line."
        )
    return value
