"""What an NSF-HiFiGAN's weights do not say, from config.json, config.yaml or vocoder.yaml."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.formats.bounded import SYMPTOMS

MAX_SETTINGS_BYTES = 2**17

_Small = Annotated[int, Meta(ge=1, le=64)]
_Several = Annotated[list[_Small], Meta(min_length=1, max_length=8)]
_Size = Annotated[int, Meta(ge=1, le=2**14)]
_Hertz = Annotated[float, Meta(ge=0, le=192_000)]

# How OpenUtau's and the trainer's YAML spell the keys of config.json.
_SYNONYMS = {
    "sample_rate": "sampling_rate",
    "audio_sample_rate": "sampling_rate",
    "num_mel_bins": "num_mels",
    "audio_num_mel_bins": "num_mels",
    "fft_size": "n_fft",
    "mel_fmin": "fmin",
    "mel_fmax": "fmax",
    "pitch_controllable": "pc_aug",
}


class NsfSettings(msgspec.Struct, frozen=True):
    """None is what the file leaves unsaid."""

    sampling_rate: Annotated[int, Meta(ge=4000, le=384_000)] | None = None
    hop_size: _Size | None = None
    n_fft: _Size | None = None
    win_size: _Size | None = None
    num_mels: _Size | None = None
    fmin: _Hertz | None = None
    fmax: _Hertz | None = None
    upsample_rates: _Several | None = None
    resblock_dilation_sizes: Annotated[list[_Several], Meta(max_length=8)] | None = None
    mini_nsf: bool | None = None
    pc_aug: bool | None = None  # trained to follow an f0 that the mel does not have
    noise_sigma: Annotated[float, Meta(ge=0, le=10)] | None = None
    # Only in OpenUtau's file.
    model: Any = None
    mel_scale: str | None = None


def parse_settings(content: bytes, label: str) -> NsfSettings:
    import yaml

    try:
        text = content.decode("utf-8-sig")
        table = msgspec.json.decode(text) if label.endswith(".json") else yaml.safe_load(text)
        table = {**table, **table.get("model_args", {})}
        table = {_SYNONYMS.get(key, key): value for key, value in table.items()}
        if "upsample_rates" in table:  # where the generator is described, a missing key means off
            table = {"mini_nsf": False, "pc_aug": False} | table
        settings = msgspec.convert(table, NsfSettings, strict=False)
    except (*SYMPTOMS, msgspec.MsgspecError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())[:120]
        raise InputError(
            f"{label} is not a vocoder's config ({cause}). Correct it, or remove it if the model is"
            " one of the releases."
        ) from error
    if settings.mel_scale not in (None, "slaney"):
        raise InputError(
            f"{label} asks for the '{settings.mel_scale}' mel scale, and voiceclone makes only"
            " Slaney's. Use one of OpenVPI's vocoders."
        )
    return settings
