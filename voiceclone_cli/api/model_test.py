"""Trying a model's weights before anything depends on them."""

import platform
import tempfile
from dataclasses import KW_ONLY, dataclass, fields
from importlib.metadata import version
from pathlib import Path

from voiceclone_cli.api.vocode import vocode
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import Progress
from voiceclone_cli.base.input import PathLike, sha256_of
from voiceclone_cli.checks.gradcheck.real_weights import examine
from voiceclone_cli.checks.model_test.network import network_checks, round_trip
from voiceclone_cli.checks.model_test.verdict import SAMPLE, Check, Verdict, verdict_of
from voiceclone_cli.checks.model_test.voice_model import SpeechModelTest
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.config.settings import Config
from voiceclone_cli.enrollment.models import load_models
from voiceclone_cli.enrollment.options import FitOptions
from voiceclone_cli.enrollment.run import working
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.store.identify import identify
from voiceclone_cli.tts.family import is_speech_model

FORMAT = 1


@dataclass(frozen=True)
class ModelTest:
    """Fit for a bug report: it holds no audio, and no name or path of the user's."""

    format: int
    passed: bool
    model: str  # a published model's name, or a kind of model
    speaker_encoder: str | None
    sha256: list[str]  # of the model's files
    checks: dict[str, Verdict]
    software: dict[str, str]


@dataclass(frozen=True)
class ModelTestOptions(Options):
    model: PathLike
    _: KW_ONLY
    speaker_encoder: PathLike | None = None
    presets: PathLike | None = None


@command(ModelTestOptions)
def try_model(options: ModelTestOptions) -> ModelTest:
    """A failed check is reported, not raised."""
    settings, events, model, threads = (
        options.settings,
        options.events,
        options.model,
        options.settings.threads,
    )
    with working(threads):
        located = locate(model, settings.encoders | settings.models)
        kind, path = identify(located.path) if located.path else (located.name, None)
        kind = "encoder" if located.source.kind == "encoder" else kind
        encoder = None
        if (is_speech_model(kind) or kind == "tts") and located.source.kind != "vocoder":
            models = load_models(
                FitOptions(**{f.name: getattr(options, f.name) for f in fields(options)})
            )
            name, files = models.tts.name, models.tts.files
            encoder = models.encoder.name if models.encoder.name in settings.encoders else "own"
            checks = SpeechModelTest(models, events).checks
        else:
            name, files = kind, [path] if path and path.is_file() else []
            checks = _checks_of_network(model, kind, path is not None, settings, threads)

        verdicts = {}
        for label, check in checks.items():
            events.report(Progress(f"Checking the {label}"))
            verdicts[label] = verdict_of(label, check)
    passed = all(verdict.passed is not False for verdict in verdicts.values())
    return ModelTest(FORMAT, passed, name, encoder, [*map(sha256_of, files)], verdicts, _software())


def _checks_of_network(
    model: PathLike, kind: str, has_weights: bool, settings: Config, threads: int
) -> dict[str, Check]:
    def vocode_sample() -> Sound:
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "sample.wav")
            vocode(SAMPLE, output, model=model, config=settings, threads=threads)
            return read_audio(output)

    is_built_in_vocoder = not has_weights and kind != "encoder"
    checks = {} if is_built_in_vocoder else network_checks(examine(model, settings, threads))
    if kind not in ("nsf", "encoder") and has_weights:
        checks["round trip"] = lambda: Verdict(None, "it takes latents, so test its whole model")
    elif kind != "encoder":
        checks["round trip"] = lambda: round_trip(vocode_sample)
    return checks


def _software() -> dict[str, str]:
    packages = {name: version(name) for name in ("voiceclone-cli", "numpy", "onnxruntime")}
    system = f"{platform.system()} {platform.machine()}"
    return packages | {"python": platform.python_version(), "system": system}
