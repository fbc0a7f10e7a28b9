"""One recording of a person: NAME.wav as it came, its words in NAME.txt, and NAME.wav.json.

The last is its judgement, which is made again if it is missing. So a take is safe once its audio
is in the folder, however it got there.

What needs SciPy is imported late, since it would double the wait for the page.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events, Notice
from voiceclone_cli.enrollment.sources import is_audio, transcript_path, visible_in
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.studio.storage import Record, read_record, write_record

MOST_MINUTES = 20
_LEAST_SECONDS = 0.5
_QUIET_DB = -36  # of the loudest sounds, under full scale. Speech at a usual level has about -12.
_QUIET = "It is too quiet. Move closer to the microphone, or turn its level up."


class Judgement(Record):
    encoder: str  # the digest of the speaker encoder that made `embedding`
    seconds: float = 0
    speech_seconds: float = 0  # 0 if it cannot be used
    faults: tuple[str, ...] = ()  # a retake would mend these
    notes: tuple[str, ...] = ()  # of parts that are left out
    embedding: tuple[float, ...] = ()  # these three are its voiceprint
    octave: float = 0
    voiced_seconds: float = 0


def takes_in(folder: Path) -> list[Path]:
    """The oldest first."""
    return sorted(filter(is_audio, visible_in(folder)), key=lambda path: path.stat().st_mtime)


def files_of(take: Path) -> list[Path]:
    return [take, transcript_path(take), Path(f"{take}.json")]


def judgement_of(take: Path, encoder: SpeakerEncoder, limit: float) -> Judgement:
    """`limit` is the most seconds of speech that an enrollment uses."""
    *_, path = files_of(take)
    with suppress(InputError):
        if (stored := read_record(path, Judgement)).encoder == encoder.digest:
            return stored
    try:
        judgement = _judge(take, encoder, limit)
    except InputError as error:
        judgement = Judgement(encoder.digest, faults=(_about_it(error.message, take),))
    write_record(path, judgement)
    return judgement


def strangers(judgements: Sequence[Judgement], encoder: SpeakerEncoder) -> set[int]:
    """The indices of the takes that are not of the person who speaks most."""
    from voiceclone_cli.speaker.grouping import Voiceprint, group_by_speaker

    voiced = [index for index, each in enumerate(judgements) if each.embedding]
    prints = [
        Voiceprint(np.array(each.embedding), each.octave, each.voiced_seconds)
        for each in map(judgements.__getitem__, voiced)
    ]
    people = [{voiced[i] for i in group} for group in group_by_speaker(prints, encoder)]
    main = max(people, key=lambda p: sum(judgements[i].speech_seconds for i in p), default=set())
    return set(voiced) - main


def _judge(take: Path, encoder: SpeakerEncoder, limit: float) -> Judgement:
    from voiceclone_cli.enrollment.one_speaker import one_speaker
    from voiceclone_cli.enrollment.recordings import Selection, clip_of
    from voiceclone_cli.speaker.grouping import voiceprint

    notices: list[Notice] = []
    with Events(on_notice=notices.append).listening():
        sound = read_audio(take)
        if sound.seconds > MOST_MINUTES * 60:
            raise InputError(f"{take} lasts over {MOST_MINUTES} minutes. Use a shorter part of it.")
        whole = clip_of(take, sound, limit, _LEAST_SECONDS)
        [clip], _ = one_speaker(Selection([whole], []), encoder, limit)
    if not (found := voiceprint(clip.sound.at(RATE), encoder)):
        raise InputError(f"No voice was heard in {take}. Check the microphone, and speak up.")
    is_quiet = np.percentile(np.abs(sound.samples), 99.9) < 10 ** (_QUIET_DB / 20)
    return Judgement(
        encoder.digest,
        sound.seconds,
        clip.speech_seconds,
        (_QUIET, *clip.faults) if is_quiet else clip.faults,
        tuple(_about_it(notice.message, take) for notice in notices if notice.is_warning),
        tuple(found.embedding.tolist()),
        found.octave,
        found.voiced_seconds,
    )


def _about_it(message: str, take: Path) -> str:
    text = message.replace(f"{take}: ", "").replace(str(take), "this recording")
    return text[:1].upper() + text[1:]
