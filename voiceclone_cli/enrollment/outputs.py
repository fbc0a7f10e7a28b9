"""The files that an enrollment writes, and which existing ones it may replace."""

import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.audio.io.writing import is_synthetic
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output
from voiceclone_cli.base.remedies import give
from voiceclone_cli.enrollment.models import ModelInfo
from voiceclone_cli.enrollment.sources import PREVIEW_SUFFIX, name_of
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.voice_files import stored_metadata

_REMEDIES = (give("force", True, to="replace it"), give("output", to="keep both"))


@dataclass(frozen=True)
class Outputs:
    voice: Path

    @classmethod
    def of(cls, output: PathLike | None, source: Path, info: ModelInfo) -> "Outputs":
        voice = Path(name_of(source) + info.voice_suffix if output is None else output)
        if voice.suffix.lower() != info.voice_suffix:
            raise InputError(
                f"{voice} would be a {info.model} voice, and its runtimes expect a name that ends"
                f" in {info.voice_suffix}. Change the name.",
                give("model", to="make another kind of voice"),
            )
        return cls(voice)

    @property
    def preview(self) -> Path:
        return self.voice.with_suffix(PREVIEW_SUFFIX)

    @property
    def checkpoint(self) -> Path:
        return self.voice.with_name(f"{self.voice.name}.checkpoint")

    def check_writable(self, inputs: Sequence[Path]) -> None:
        with suppress(OSError):  # it is ours to rewrite, even if a copy came read-only
            self.checkpoint.chmod(self.checkpoint.stat().st_mode | stat.S_IWUSR)
        for path in (self.voice, self.preview, self.checkpoint):
            check_output(path, inputs)

    def refuse_to_replace(self, run: str, resume: bool) -> None:
        """Unless it is forced, a run replaces only its own earlier work. `run` is its digest."""
        if self.checkpoint.exists() and not resume:
            raise InputError(
                f"{self.checkpoint} holds an unfinished run.",
                give("resume", True, to="continue it"),
                give("force", True, to="start again"),
            )
        # A run that was killed just as it ended may be repeated: it gives the same voice.
        is_ours = resume and (
            self.checkpoint.exists() or stored_metadata(self.voice).get("run") == run
        )
        if self.voice.exists() and not is_ours:
            raise InputError(f"{self.voice} exists.", *_REMEDIES)
        if not is_ours:
            self.refuse_to_replace_preview()

    def refuse_to_replace_preview(self) -> None:
        """Only an earlier preview of this very voice may go. me.json and me.bin share the name."""
        if not self.preview.exists():
            return
        if not is_synthetic(self.preview):
            raise InputError(f"{self.preview} exists, and enroll did not write it.", *_REMEDIES)
        for family in families().values():
            other = self.voice.with_suffix(family.voice_suffixes[0])
            if other.suffix != self.voice.suffix.lower() and "finished" in stored_metadata(other):
                raise InputError(f"{self.preview} is the preview of {other}.", *_REMEDIES)

    def is_finished(self) -> bool:
        """Refuses to answer for a file that no enrollment wrote, so that it is not replaced."""
        if not self.voice.exists():
            return False
        metadata = stored_metadata(self.voice)
        if "finished" not in metadata:
            raise InputError(f"{self.voice} exists, and enroll did not write it. Move it away.")
        return bool(metadata["finished"])

    def takes_unfinished(self) -> bool:
        """Whether an unfinished voice may be written: it replaces nothing but another such."""
        try:
            return not self.is_finished()
        except InputError:
            return False

    def remove_checkpoint(self) -> None:
        with suppress(OSError):  # a virus scanner may hold it, and beside a voice it does no harm
            self.checkpoint.unlink()
