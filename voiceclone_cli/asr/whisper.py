"""Whisper, run by onnxruntime."""

import re
import textwrap
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import Config
from voiceclone_cli.graph.runtime import session_options
from voiceclone_cli.parallel.memory import release_memory
from voiceclone_cli.store.catalog import locate

_FASTEST = 40  # letters a second; hurried speech has 20
_LOOP_COMPRESSION = 2.4  # Whisper's authors take text that zlib shrinks by more for a loop
_LANGUAGE = re.compile(r"<\|[a-z]{2,3}\|>")
_REPEATS = re.compile(r"(.+?)\1{2,}", re.DOTALL)
# onnxruntime has no exception of its own for it.
_NO_MEMORY = re.compile(r"bad.alloc|(to|not) allocate|out of memory|failed to map", re.IGNORECASE)


@dataclass
class Whisper:
    """An export with 8-bit weights, laid out as onnx-community's are. It is loaded on first use."""

    folder: Path
    threads: int | None
    _model: Any = None

    def transcribe(self, stretches: Iterable[Array], lang: str) -> Iterator[str]:
        """Each is at most 30 s at 16 kHz. What follows a long pause is apt to be dropped."""
        model, language = self._loaded(), lang.partition("-")[0].lower()
        for samples in stretches:
            with _failing_as("Whisper failed as it ran"):
                text = model.recognize(samples, language=language)
            yield _without_loops(text.strip(), len(samples) / RATE)

    def languages(self, samples: Array) -> dict[str, float]:
        """The probability of each language, by its code, for the first 30 s of 16 kHz speech."""
        asr, samples = self._loaded().asr, samples[: 30 * RATE]
        # onnx-asr detects the language, but tells neither it nor how sure it is.
        with _failing_as("Whisper failed as it ran"):
            encoded = asr._encode(samples[None], np.array([len(samples)]))
            logits = asr._decode(asr._detect_lang_input, asr._create_state(), encoded)[0][0, -1]
        ids = {token[2:-2]: i for token, i in asr._tokens.items() if _LANGUAGE.fullmatch(token)}
        odds = np.exp(logits[[*ids.values()]] - logits[[*ids.values()]].max())
        return dict(zip(ids, (odds / odds.sum()).tolist(), strict=True))

    def unload(self) -> None:
        """Free its 550 MB until it is next used."""
        self._model = None
        release_memory()

    def _loaded(self) -> Any:
        with _failing_as(f"{self.folder} is not a whole Whisper model"):
            self._model = self._model or self._load()
        return self._model

    def _load(self) -> Any:
        import onnx_asr

        options = session_options(self.threads)
        # Otherwise the whole vocabulary is dequantised again for every token.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        return onnx_asr.load_model(
            "whisper",
            self.folder,
            quantization="quantized",
            sess_options=options,
            providers=["CPUExecutionProvider"],
        )


def open_whisper(config: Config, threads: int | None) -> Whisper:
    """The config's, or the first that it lists if enrollment is to do without."""
    name = config.enroll.transcriber or next(iter(config.transcribers))
    located = locate(name, config.transcribers)
    if located.path is None:
        raise InputError(f"The config gives the transcriber {located.name} no `path`. Add one.")
    return Whisper(located.path, threads)


def could_be_said(text: str, seconds: float) -> bool:
    """Whether anyone speaks fast enough to say `text` in that time."""
    return sum(map(str.isalnum, text)) <= _FASTEST * seconds


def _without_loops(text: str, seconds: float) -> str:
    """Whisper can repeat a phrase until it runs out of tokens. Empty if that cannot be undone."""
    content = text.encode()
    is_repetitive = len(content) > _LOOP_COMPRESSION * len(zlib.compress(content))
    if is_repetitive or not could_be_said(text, seconds):
        text = _REPEATS.sub(r"\1", f" {text} ").strip()
    return text if could_be_said(text, seconds) else ""


@contextmanager
def _failing_as(fault: str) -> Iterator[None]:
    """Report an error in this block as `fault`, unless it is a lack of memory."""
    try:
        yield
    except Exception as error:  # onnx-asr's and onnxruntime's share no other base
        if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
            raise VoicecloneError(
                "Memory ran out for Whisper, which needs about 550 MB. Close other programs."
            ) from error
        cause = textwrap.shorten(str(error), 120) or type(error).__name__
        raise InputError(f"{fault} ({cause}).", run_command("models check")) from error
