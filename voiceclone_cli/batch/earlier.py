"""What a batch does about a voice that an earlier run left in its output folder."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.batch.speakers import Speaker
from voiceclone_cli.enrollment.results.outputs import Outputs
from voiceclone_cli.enrollment.sources import sources_digest
from voiceclone_cli.tts.voice_files import stored_metadata


def is_done(speaker: Speaker, outputs: Outputs, options: Sequence[object]) -> bool:
    """Whether the speaker's voice is finished. Refuses one that is of other recordings.

    `options` are the batch's flags, for the command that makes this voice again.
    """
    if not outputs.is_finished():
        if not outputs.checkpoint.exists():
            outputs.refuse_to_replace_preview()
        return False
    if fault := _mismatch(speaker, outputs.voice):
        words = ["voiceclone", "enroll", speaker.source, "-o", outputs.voice, "--force", *options]
        again = (subprocess.list2cmdline if os.name == "nt" else shlex.join)(map(str, words))
        raise InputError(f"{fault} It is left as it is. To make this voice again: {again}")
    return True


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
