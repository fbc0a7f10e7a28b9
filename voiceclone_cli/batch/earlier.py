"""What a batch does about a voice that an earlier run left in its output folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.names import shell_line
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.batch.speakers import Speaker
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.sources import sources_digest
from voiceclone_cli.tts.voice_files import stored_metadata


def is_done(speaker: Speaker, outputs: Outputs, options: EnrollOptions) -> bool:
    """Whether the speaker's voice is finished. Refuses one that is of other recordings."""
    if not outputs.is_finished():
        if not outputs.checkpoint.exists():
            outputs.refuse_to_replace_preview()
        return False
    if fault := _mismatch(speaker, outputs.voice):
        again = shell_line(
            "enroll", speaker.source, "-o", outputs.voice, "--force", *_flags(options)
        )
        raise InputError(f"{fault} It is left as it is.", run_command(again, to="make it again"))
    return True


def _flags(options: EnrollOptions) -> Iterator[object]:
    """The options that shape a voice, as the command line has them."""
    for name in ("model", "speaker_encoder", "presets", "steps", "seed", "lang", "config"):
        if isinstance(value := getattr(options, name), str | int | os.PathLike):
            yield from (f"--{name.replace('_', '-')}", value)
    yield from ["--keep-pace"] * options.keep_pace + ["--no-adapt"] * (not options.adapt)


def _mismatch(speaker: Speaker, voice: Path) -> str | None:
    if (digest := stored_metadata(voice).get("recordings")) is not None:
        if digest != sources_digest(speaker.recordings):
            return f"{voice} was made from other recordings than {speaker.source} now holds."
    # A voice of an earlier release has no digest, so dates are all there is to go by.
    elif any(_came_after(path, voice) for path in (speaker.source, *speaker.recordings)):
        return f"{speaker.source} has changed since {voice} was made, to judge by their dates."
    return None


def _came_after(path: Path, voice: Path) -> bool:
    """Whether `path` was written, or took its name, after `voice` was."""
    with suppress(OSError):
        own, made = path.stat(), voice.stat()
        # To move a file keeps its date, but changes its status and the date of its folder.
        moved = min(own.st_ctime, path.parent.stat().st_mtime)
        return moved > made.st_ctime or (os.path.isfile(path) and own.st_mtime > made.st_mtime)
    return False
