"""The safetensors format: eight bytes of length, a JSON header, and the values."""

from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.bounded import check_count, check_size, first_bytes, open_binary

_MOST_HEADER_BYTES = 1 << 20


def is_safetensors(path: Path) -> bool:
    with open_binary(path) as stream:
        return first_bytes(stream)[4:9] == b"\0\0\0\0{"


def read_safetensors(path: Path, most_arrays: int) -> dict[str, Array]:
    import ml_dtypes  # noqa: F401  (it teaches NumPy the bfloat16 of MLX's files)
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    with open_binary(path) as stream:
        header = int.from_bytes(stream.read(8), "little")
    check_size(header, f"{path}: its header", _MOST_HEADER_BYTES)
    try:
        arrays = load_file(path)
    except (SafetensorError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is a damaged or incomplete safetensors file ({error}). Download or save it"
            " again."
        ) from error
    check_count(len(arrays), str(path), most_arrays)
    return arrays
