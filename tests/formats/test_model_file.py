import pytest

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.formats.model_file import require_model_file

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 101424195\n"


@pytest.mark.parametrize(
    ("content", "message"), [(POINTER, "git lfs pull"), (b"", "is empty"), (None, "is missing")]
)
def test_what_stands_in_for_a_model_is_named(tmp_path, content, message):
    path = tmp_path / "vocoder.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=rf"vocoder\.onnx.*{message}"):
        require_model_file(path)


def test_a_file_passes_and_a_folder_does_not(tmp_path):
    (tmp_path / "a.onnx").write_bytes(b"\x08\x09")
    assert require_model_file(tmp_path / "a.onnx") == tmp_path / "a.onnx"
    with pytest.raises(InputError, match="cannot be read"):
        require_model_file(tmp_path)
