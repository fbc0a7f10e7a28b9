"""Targets for a take's notes from a MIDI file that runs in time with it."""

import io
from itertools import pairwise
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.notes import note_name
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import read_bytes
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.pitch.notes import Line, Note
from voiceclone_cli.pitch.segmentation import SHORTEST_NOTE

MAX_BYTES = 2**20  # an hour of one voice is 0.1 MB
DRUM_CHANNEL = 9
TIMING_SLACK = 0.12  # seconds by which a singer may be early or late
SAME_PITCH_SEMITONES = 0.75
LEAST_SHARED = 0.4  # of the shorter of a sung note and a written one, if their pitches differ
LEAST_OVERLAP = 0.5  # of the singing with the file's notes, and of its notes with the singing
NEAR_SEMITONES = 1.5
LEAST_NEAR, FEWEST_NOTES_TO_JUDGE = 0.45, 6  # the share of the singing that is near the tune


def read_tune(path: Path) -> list[Note]:
    """The file's notes in order, none overlapping. Drums and pitch bends are ignored."""
    import mido

    content = read_bytes(path, MAX_BYTES)
    try:
        file = mido.MidiFile(file=io.BytesIO(content), clip=True)
        if file.ticks_per_beat <= 0 or file.type == 2:
            raise InputError(f"{path} is not timed in beats of one song. Export it as type 0 or 1.")
        messages = list(file)
    except (OSError, EOFError, ValueError, LookupError, mido.KeySignatureError) as error:
        raise InputError(f"{path} is not a MIDI file, or is damaged. Export it again.") from error

    notes, now = [], 0.0
    sounding: dict[tuple[int, int], list[float]] = {}
    for message in messages:
        now += message.time
        if message.type in ("note_on", "note_off") and message.channel != DRUM_CHANNEL:
            starts = sounding.setdefault((message.channel, message.note), [])
            if message.type == "note_on" and message.velocity:
                starts.append(now)
            elif starts:
                notes.append(Note(starts.pop(0), now, message.note))
    notes += [Note(start, now, key) for (_, key), starts in sounding.items() for start in starts]
    if not (notes := sorted({note for note in notes if note.end > note.start})):
        raise InputError(f"{path} holds no notes. Export the melody's track.")
    return [*(_ended_by(*pair, path) for pair in pairwise(notes)), notes[-1]]


def _ended_by(note: Note, following: Note, path: Path) -> Note:
    """`note` without the overlap of legato playing. A longer overlap is a chord."""
    overlap = min(note.end, following.end) - following.start
    shorter = min(note.end - note.start, following.end - following.start)
    if overlap > shorter / 2 and note.pitch != following.pitch:
        raise InputError(
            f"{path} has a chord at {following.start:.1f} s: {note_name(round(note.pitch))} with"
            f" {note_name(round(following.pitch))}. A voice sings one note at a time, so export"
            " the melody alone."
        )
    return note._replace(end=min(note.end, following.start))


def follow_midi(path: Path, line: Line) -> list[Note]:
    """The notes of `line`, each with the file's note at that time, if any, as its target."""
    tune = read_tune(path)
    transposition = _check_fit(tune, line, path)
    if octaves := round(transposition / 12):
        notify(
            "info",
            f"{path} is written {abs(octaves)} octave(s) {'above' if octaves > 0 else 'below'} the"
            " take, and is followed in the singer's octave.",
            give("shift", 12 * octaves, to="go to the written one"),
        )
    # [notes, 3]: the start, the end, and the pitch in the key in which the take was sung
    written = np.array([note[:3] for note in tune]) - [0, 0, transposition]

    # Where one sung note spans several written ones, it is cut at those that nothing else sings.
    sung = line.notes()
    unsung = np.delete(written, [i for note in sung if (i := _match(note, written)) is not None], 0)
    notes = [part for note in sung for part in _cut(note, unsung, line)]
    matches = (_match(note, written) for note in notes)
    return [
        note._replace(target=None if index is None else tune[index].pitch - 12 * octaves)
        for note, index in zip(notes, matches, strict=True)
    ]


def _overlaps(note: Note, written: Array) -> Array:
    return np.minimum(written[:, 1], note.end) - np.maximum(written[:, 0], note.start)


def _match(note: Note, written: Array) -> int | None:
    """The index of the written note that overlaps `note` most. One of its pitch is favoured.

    One of another pitch must do more than touch it, or a note that the file lacks would move.
    """
    overlaps = _overlaps(note, written)
    is_same = np.abs(written[:, 2] - note.pitch) < SAME_PITCH_SEMITONES
    shorter = np.minimum(written[:, 1] - written[:, 0], note.end - note.start)
    scores = (overlaps + TIMING_SLACK) * np.where(is_same, 2, overlaps > LEAST_SHARED * shorter)
    return int(scores.argmax()) if scores.max() > 0 else None


def _cut(note: Note, unsung: Array, line: Line) -> list[Note]:
    inside = unsung[_overlaps(note, unsung) > (unsung[:, 1] - unsung[:, 0]) / 2]
    edges = [note.start]
    for time in inside[:, :2].ravel().tolist():
        if edges[-1] + SHORTEST_NOTE < time < note.end - SHORTEST_NOTE:
            edges.append(time)
    return [part for span in pairwise([*edges, note.end]) if (part := line.note(*span))]


def _check_fit(tune: list[Note], line: Line, path: Path) -> float:
    """Refuse a tune that is not the take's. Returns how many semitones higher it is written."""
    voiced = np.isfinite(line.pitch)
    advice = "Export it from the start of the take, at the take's tempo."
    if not voiced.any():
        raise InputError(f"Nothing is sung in the take, so it cannot follow {path}.")
    if tune[-1].start > line.end + 1:
        raise InputError(
            f"{path} does not fit the take: it lasts {tune[-1].end:.1f} s, and the take"
            f" {line.end:.1f} s. {advice}"
        )
    written = np.full(len(voiced), np.nan)
    for note in tune:
        written[line.frames(note.start, note.end)] = note.pitch

    lag = _best_lag(line.pitch, written) * line.step
    if abs(lag) > 1.5 * TIMING_SLACK:
        raise InputError(
            f"{path} does not fit the take: its notes come {abs(lag):.1f} s too"
            f" {'early' if lag > 0 else 'late'}. {advice}"
        )
    intervals = (written - line.pitch)[voiced & np.isfinite(written)]
    if len(intervals) <= LEAST_OVERLAP * max(voiced.sum(), np.isfinite(written).sum()):
        first, last = line.start + line.step * np.flatnonzero(voiced)[[0, -1]]
        raise InputError(
            f"{path} does not fit the take: its notes, from {tune[0].start:.1f} to"
            f" {tune[-1].end:.1f} s, miss most of the singing, from {first:.1f} to {last:.1f} s."
            f" {advice}"
        )
    usual = float(np.median(intervals))
    is_near = np.abs(intervals - usual) < NEAR_SEMITONES
    if len(tune) >= FEWEST_NOTES_TO_JUDGE and is_near.mean() < LEAST_NEAR:
        raise InputError(
            f"{path} does not fit the take: it has another tune, or another tempo. {advice}",
            give("notes", to="rewrite the tune from a table"),
        )
    return usual


def _best_lag(sung: Array, written: Array) -> int:
    """The frames by which `written` must be delayed to match `sung`, if that is clearly better.

    Pitches are compared as angles, one turn to an octave, so a transposition makes no difference.
    """
    size = 2 * len(sung)
    spectra = np.fft.fft(np.nan_to_num(np.exp(2j * np.pi / 12 * np.stack([sung, written]))), size)
    match = np.abs(np.fft.ifft(spectra[0] * spectra[1].conj()))
    best = int(match.argmax())
    is_close = match[best] > 0.8 * min(np.isfinite(sung).sum(), np.isfinite(written).sum())
    if not is_close or match[best] <= 1.15 * match[0]:
        return 0
    return best if best < len(sung) else best - size  # the second half holds the negative lags
