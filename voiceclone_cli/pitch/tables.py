"""Notes and pitch curves as CSV, for people to edit in a spreadsheet."""

import math
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.io.table import Row, number_in, split_rows
from voiceclone_cli.audio.notes import HIGHEST_MIDI, note_name, note_number, to_hertz
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import read_text
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.pitch.notes import Line, Note

MAX_BYTES = 4 * 2**20  # an hour of notes is 0.3 MB
_SLACK_SECONDS = 1
_NEEDED = {"start", "end", "target"}
_ANALYZE = run_command("analyze TAKE --notes", to="write this take's notes")


def notes_csv(notes: Iterable[Note]) -> str:
    """A row for each note, with its nearest name, and how many cents above that it was sung."""
    lines = ["start,end,note,cents,target"]
    for start, end, pitch, _ in notes:
        name, cents = note_name(round(pitch)), round(100 * (pitch - round(pitch)))
        lines.append(f"{start:.3f},{end:.3f},{name},{cents},")
    return "\n".join(lines) + "\n"


def f0_csv(line: Line) -> str:
    """A row for each frame.

    `note` is the centre of the note that the frame is in, such as A3+35, and `cents` is the
    frame's distance from it. So a new name in `note` moves the centre and keeps the vibrato.
    """
    centres = np.rint(line.pitch)
    for note in line.notes():
        centres[line.frames(note.start, note.end)] = round(note.pitch, 2)
    lines = ["time,f0,note,cents"]
    rows = zip(to_hertz(line.pitch), line.pitch.tolist(), centres.tolist(), strict=True)
    for index, (hertz, pitch, centre) in enumerate(rows):
        named = ","
        if hertz:
            offset = f"{round(100 * (centre - round(centre))):+}".removeprefix("+0")
            named = f"{note_name(round(centre))}{offset},{round(100 * (pitch - centre))}"
        lines.append(f"{line.start + (index + 0.5) * line.step:.4f},{hertz:.2f},{named}")
    return "\n".join(lines) + "\n"


def read_notes(path: Path, line: Line) -> list[Note]:
    """The rows that have a target, in order of time.

    Each one's pitch is measured in `line`, so rows may be split, joined or deleted.
    """
    rows = split_rows(read_text(path, MAX_BYTES), str(path))
    header = next((row for row in rows if set(_names(row)) >= _NEEDED), None)
    if header is None:
        raise InputError(f"{path} has no columns headed start, end and target.", _ANALYZE)
    names, notes = _names(header), []
    for row in rows:
        if row.line <= header.line or _names(row) == names:
            continue
        place, cells = f"{path}, line {row.line}", dict(zip(names, row.cells, strict=False))
        for cell in row.cells[max(index for index, name in enumerate(names) if name) + 1 :]:
            if cell.isdigit() or note_number(cell):  # a delimiter too many, or a decimal comma
                raise InputError(f"{place}: '{cell[:40]}' is in no column. Put it under target.")
        if note := _read_row(cells, line, place):
            notes.append((note, row.line))
    notes.sort()
    for (earlier, one), (later, other) in pairwise(notes):
        if later.start < earlier.end - line.step:
            raise InputError(f"{path}: lines {one} and {other} overlap in time. Correct one.")
    if not notes:
        notify("info", f"{path} has nothing in its target column, so no note moves.")
    return [note for note, _ in notes]


def _names(row: Row) -> list[str]:
    """Without a unit, as in "start (s)"."""
    return [cell.partition("(")[0].strip() for cell in row.cells]


def _read_row(cells: dict[str, str], line: Line, place: str) -> Note | None:
    written = cells.get("target", "")
    target = note_number(written) or number_in(written)
    if written == "-" or (target is not None and math.isnan(target)):
        return None
    if target is None or not 12 <= target <= HIGHEST_MIDI:
        raise InputError(
            f"{place}: '{written[:40]}' is not a note. Give a name with its octave, such as C4 or"
            " Bb3-15, or a MIDI number."
        )
    start, end = (number_in(cells.get(name, "")) for name in ("start", "end"))
    if start is None or end is None or not 0 <= start < end < 1e9:
        raise InputError(f"{place}: start and end must be seconds, and start the earlier.")
    if not (note := line.note(start, end)):
        raise InputError(f"{place}: nothing is sung from {start:g} to {end:g} s.", _ANALYZE)
    if end > line.end + _SLACK_SECONDS:
        raise InputError(
            f"{place}: the note ends at {end:g}, and the take at {line.end:.1f} s. Give seconds."
        )
    if (named := note_number(cells.get("note", ""))) and abs(named - note.pitch) > 1.5:
        notify(
            "poor input",
            f"{place}: the take has {note_name(round(note.pitch))} there, not"
            f" {note_name(round(named))}. Check that the table is this take's.",
        )
    return note._replace(target=target)
