import numpy as np
import pytest

from tests.nsf_support import toy_input, toy_model
from voiceclone_cli import InputError, VoicecloneError, load_vocoder

MEL, F0 = toy_input(8)


def test_a_vocoder_is_loaded_by_its_name_in_the_config(tmp_path):
    assert load_vocoder("source-filter")(MEL, F0).shape == (8 * 512,)
    with pytest.raises(VoicecloneError, match="models download pc-nsf-hifigan"):
        load_vocoder("pc-nsf-hifigan")
    with pytest.raises(InputError, match="no separate vocoder"):
        load_vocoder("kokoro")
    by_path = load_vocoder(toy_model(tmp_path))
    (tmp_path / "my.toml").write_text('[models.pc-nsf-hifigan]\npath = "model.ckpt"')
    by_name = load_vocoder("pc-nsf-hifigan", config=tmp_path / "my.toml")
    np.testing.assert_array_equal(by_name(MEL, F0), by_path(MEL, F0))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_every_entry_refuses_what_is_not_finite(tmp_path, tiny_model, value):
    nsf, supertonic = load_vocoder(toy_model(tmp_path, harmonic=True)), load_vocoder(tiny_model)
    built_in = load_vocoder("source-filter")
    mel, latent = MEL.copy(), np.zeros((supertonic.latent_channels, 3))
    mel[5, 7] = latent[1, 2] = value
    for call, *arguments in [
        (nsf, mel, F0),
        (nsf.vjp, mel, F0),
        (nsf.stream, mel, F0, 4),
        (lambda: nsf(MEL, F0, phases=value),),
        (built_in, mel, F0),
        (built_in.stream, mel, F0, 4),
        (supertonic, latent),
        (supertonic.vjp, latent),
    ]:
        with pytest.raises(InputError, match="NaN or infinite"):
            call(*arguments)
