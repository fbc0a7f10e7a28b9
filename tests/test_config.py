import pytest

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.config import settings as config
from voiceclone_cli.config.settings import load_config, overridden


def written(folder, text, name="mine.toml"):
    path = folder / name
    path.write_bytes(text.encode())
    return path


def test_a_file_changes_only_the_keys_that_it_names(tmp_path):
    mine = load_config(written(tmp_path, "[models.kokoro]\nsteps = 7"))
    default = load_config()
    assert mine.tuning("kokoro", "kokoro") == {"steps": 7}
    assert mine.models == default.models


def test_the_given_file_beats_the_users_own_which_beats_the_defaults(tmp_path, monkeypatch):
    own = written(tmp_path, "threads = 3\n[audio]\nbits = 24", "own.toml")
    monkeypatch.setattr(config, "user_config_path", lambda: own)
    settings = load_config(written(tmp_path, "threads = 5"))
    assert (settings.threads, settings.audio.bits) == (5, 24)


def test_a_relative_path_is_relative_to_its_file(tmp_path):
    settings = load_config(written(tmp_path, "[models.mine]\npath = 'models/x'"))
    assert settings.models["mine"].path == str(tmp_path / "models" / "x")


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    assert load_config(written(tmp_path, "\ufeff[audio]\r\n\r\nbits = 24\r\n")).audio.bits == 24


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[enrol]", "unknown key 'enrol'. Did you mean 'enroll'?"),
        ("[enroll]\nsed = 1", "unknown key 'enroll.sed'. Did you mean 'seed'?"),
        ("[models.kokoro]\nstep = 1", "Did you mean 'steps'?"),
        ("[models.kokoro]\nsteps = -1", "Expected int >= 0 for models[...].steps"),
        ("[models.kokoro]\nlearning_rate = nan", "learning_rate"),
        ("[audio]\nbits = 12", "for audio.bits"),
        ("[models.supertonic3]\nsteps = 1", "Did you mean 'supertonic-3'?"),
        ("models = 3", "for models"),
        ("threads = ", "is not valid TOML"),
        ("version = 2", "Upgrade voiceclone"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=r"mine\.toml") as refusal:
        load_config(written(tmp_path, text))
    assert message in str(refusal.value)


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'fast'"):
        load_config("fastt")


def test_flags_are_held_to_the_same_limits():
    with pytest.raises(InputError, match="seed"):
        overridden(load_config().enroll, seed=-1)


def test_kokoro_is_the_default_model():
    assert load_config().enroll.models[0] == "kokoro"


def test_an_earlier_releases_config_opens_and_its_retired_keys_are_named(tmp_path, caplog):
    text = "[adapter]\nsteps = 9\n[recipes.kokoro]\nsteps = 5\nviews = 3"
    assert load_config(written(tmp_path, text)).tuning("kokoro") == {"steps": 5}
    assert "[adapter], recipes.kokoro.views" in caplog.text
