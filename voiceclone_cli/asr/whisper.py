"""Whisper, run by onnxruntime."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voiceclone_cli.config import Config
from voiceclone_cli.errors import InputError
from voiceclone_cli.graph.runtime import session_options
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.types import Array


@dataclass(frozen=True)
class Whisper:
    """An export with 8-bit weights, laid out as onnx-community's are.

    It is loaded for each call, since it takes 550 MB that a fit needs in between.
    """

    folder: Path
    threads: int | None

    def transcribe(self, stretches: Iterable[Array], lang: str) -> Iterator[str]:
        """Each is at most 30 s at 16 kHz. What follows a long pause is apt to be dropped."""
        model, language = self._load(), lang.partition("-")[0].lower()
        for samples in stretches:
            yield model.recognize(samples, language=language).strip()

    def _load(self) -> Any:
        import onnx_asr

        options = session_options(self.threads)
        # Otherwise the whole vocabulary is dequantised again for every token.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        try:
            return onnx_asr.load_model(
                "whisper",
                self.folder,
                quantization="quantized",
                sess_options=options,
                providers=["CPUExecutionProvider"],
            )
        except Exception as error:  # its own and onnxruntime's share no other base
            raise InputError(
                f"{self.folder} is not a whole Whisper model. Run `voiceclone models check`."
            ) from error


def open_whisper(config: Config, threads: int | None) -> Whisper:
    located = locate(config.enroll.transcriber, config.transcribers)
    if located.path is None:
        raise InputError(f"The config gives the transcriber {located.name} no `path`. Add one.")
    return Whisper(located.path, threads)
