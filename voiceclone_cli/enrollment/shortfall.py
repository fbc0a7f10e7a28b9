"""What people are told when something could not be downloaded, and a weaker thing stands in."""

from collections.abc import Sequence

from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import some_of
from voiceclone_cli.base.remedies import give, run_command
from voiceclone_cli.speaker.embedding import SpeakerEncoder


def tell_of_shortfall(
    model: str,
    missing_presets: Sequence[str],
    is_average: bool,
    encoders: Sequence[str],
    encoder: SpeakerEncoder,
) -> None:
    """One notice for all that an enrollment lacks: what it is, what that costs, and the remedy.

    `is_average` says that the built-in average voice stands in for the presets. `encoders` were
    passed over for `encoder`.
    """
    lacks, downloads = [], []
    if is_average:
        lacks.append(
            f"{model.title()}'s ready-made voices are missing, so yours starts from a built-in"
            " average voice and may end up less like the recording."
        )
    elif missing_presets:
        lacks.append(
            f"Some of {model.title()}'s ready-made voices are missing ({some_of(missing_presets)}),"
            " so yours starts from the nearest of the others."
        )
    if missing_presets:
        downloads.append(model)
    if encoders:
        lacks.append(
            f"The speaker encoder {encoders[0]}, which judges how alike two voices are, could not"
            " be downloaded."
        )
        weaker = "A simpler measure stands in, so the likeness will be weaker."
        lacks.append(f"It is replaced by {encoder.name}." if encoder.files else weaker)
        downloads.append(encoders[0])
    if lacks:
        again = run_command(f"models download {' '.join(downloads)}", to="try again")
        notify(
            "stand-in",
            " ".join(lacks),
            again if downloads else give("presets", to="use a folder of them"),
        )
