"""A recording to the mel and f0 that a vocoder takes."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.f0 import fill_unvoiced
from voiceclone_cli.audio.features.mel import OPENVPI, log_mel
from voiceclone_cli.audio.notes import to_semitones
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output, no_wider_than, replacing, write_bytes
from voiceclone_cli.base.remedies import give, run_command
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.formats.arrays import npy_bytes
from voiceclone_cli.pitch.notes import Line
from voiceclone_cli.pitch.tables import f0_csv, notes_csv
from voiceclone_cli.pitch.take import read_take
from voiceclone_cli.store.catalog import choose
from voiceclone_cli.vocoders.loading import open_vocoder
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.nsf.model import NsfHifigan
from voiceclone_cli.vocoders.nsf.refine import refine_mel


@dataclass(frozen=True)
class AnalyzeOptions(Options):
    audio: PathLike
    output: PathLike = "."  # a folder
    _: KW_ONLY
    model: PathLike | None = None  # the vocoder that sets the mel's format
    refine: int = 0  # steps of gradient descent that fit the mel to that vocoder
    csv: bool = False  # also writes f0.csv, with a row for each frame
    notes: bool = False  # also writes notes.csv, with a row for each note


@dataclass(frozen=True)
class Refinement:
    model: str
    steps: int
    distance_before: float  # mean gap between log spectra, in nepers
    distance_after: float


@dataclass(frozen=True)
class Analyzed:
    mel: Path
    f0: Path
    frames: int
    seconds: float
    voiced_share: float
    median_f0: float | None
    refinement: Refinement | None
    csv: Path | None = None
    notes: Path | None = None


@command(AnalyzeOptions)
def analyze(options: AnalyzeOptions) -> Analyzed:
    """Write `mel.npy` [T, 128] and `f0.npy` [T], 0 where unvoiced, into the folder `output`."""
    settings, audio, output = options.settings, Path(options.audio), options.output
    model, refine, threads = options.model, options.refine, settings.threads
    mel_path, f0_path = Path(output, "mel.npy"), Path(output, "f0.npy")
    csv_path = Path(output, "f0.csv") if options.csv else None
    notes_path = Path(output, "notes.csv") if options.notes else None
    if refine < 0:
        raise InputError("A number of steps cannot be negative.", give("refine", 50))

    form, vocoder, name = OPENVPI, None, ""
    if model is not None or refine:
        located, _ = choose(model, settings.vocode.models, settings.models)
        vocoder, name = open_vocoder(located, threads), located.name
        name_another = give("model", to="name an NSF-HiFiGAN")
        if not isinstance(vocoder, MelVocoder):
            raise InputError(f"{name} takes a latent, not a mel.", name_another)
        if refine and not isinstance(vocoder, NsfHifigan):
            raise InputError(
                f"Refining needs a backward pass, and {name} has none.",
                name_another,
                run_command("models download pc-nsf-hifigan", to="install one"),
            )
        form = vocoder.mel_format
    for path in filter(None, (mel_path, f0_path, csv_path, notes_path)):
        check_output(path, [audio])

    sound, _, f0 = read_take(audio, form, threads)
    samples, line = sound.at(form.sample_rate).samples, Line(to_semitones(f0), form.step)
    mel, f0, refinement = log_mel(samples, form), f0.astype(np.float32), None
    if refine and isinstance(vocoder, NsfHifigan):
        refined = refine_mel(vocoder, mel, fill_unvoiced(f0), samples, refine, settings.vocode.seed)
        mel = refined.mel
        refinement = Refinement(name, refine, refined.distance_before, refined.distance_after)

    # Both are written before either is put in place, so a full disk leaves no mismatched pair.
    with (
        no_wider_than([audio]),
        replacing(mel_path, is_default_name=True) as mel_scratch,
        replacing(f0_path, is_default_name=True) as f0_scratch,
    ):
        for scratch, array in ((mel_scratch, mel), (f0_scratch, f0)):
            scratch.write_bytes(npy_bytes(array))
        if csv_path:
            write_bytes(csv_path, f0_csv(line).encode(), is_default_name=True)
        if notes_path:
            write_bytes(notes_path, notes_csv(line.notes()).encode(), is_default_name=True)
    voiced = f0[f0 > 0]
    return Analyzed(
        mel_path,
        f0_path,
        len(mel),
        len(mel) * form.step,
        len(voiced) / len(f0),
        float(np.median(voiced)) if len(voiced) else None,
        refinement,
        csv_path,
        notes_path,
    )
