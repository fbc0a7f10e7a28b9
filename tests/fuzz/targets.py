"""The parsers that we wrote: for each, its readers and the damaged files to try them on.

A reader asserts what the rest of the program relies on in a file that was accepted.
"""

import io
import json
import pickle
import re
import struct
import tempfile
import zipfile
from pathlib import Path
from random import Random

import cbor2
import numpy as np
import safetensors.numpy

from tests import nsf_support as nsf
from tests.fuzz.damage import either, in_zip, of_bytes, of_cells, of_instructions, of_values
from tests.models import write_three_files
from tests.sounds import saved, vowel
from voiceclone_cli.audio.features.mel import OPENVPI
from voiceclone_cli.audio.io.f0_files import read_f0
from voiceclone_cli.audio.io.mel_files import read_mel
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.enrollment.checkpoint import Checkpoint
from voiceclone_cli.enrollment.fit import State
from voiceclone_cli.enrollment.recordings import Selection
from voiceclone_cli.enrollment.scores import Check
from voiceclone_cli.formats.arrays import npy_bytes
from voiceclone_cli.speech.models import SpeechModels
from voiceclone_cli.text.transcripts import read_transcript
from voiceclone_cli.tts.kokoro import voice_file as kokoro
from voiceclone_cli.tts.kokoro.three_files import adapter_path, sidecar
from voiceclone_cli.tts.supertonic import voice_file as supertonic
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import read_voice, read_voices
from voiceclone_cli.vocoders.loading import load_vocoder

SETTINGS = load_config()
TINY = {"width": 4, "kernels": (3,), "rates": (2, 2), "bins": 2, "steps": 1}
TENSORS = nsf.toy_tensors(**TINY)
CONFIG = {"hop_size": 4, "num_mels": 2, "upsample_rates": [2, 2], "resblock_dilation_sizes": [[1]]}
MEL, F0 = nsf.toy_input(1)[0], np.array([220.0])
INPUTS = {"recordings": "a", "model": "b"}
METADATA = {"format": 1, "model": "kokoro", "model_source": "/absent", "finished": True}
MEAN = kokoro.mean_voice()
ADAPTED = MEAN | {"a.bias": np.float32([1, 2]), "b.bias": np.float32([3])}
KOKORO = MEAN["style"].astype("<f4").tobytes()
STYLE = np.zeros((510, 1, 256), np.float32)


def vocoder(path):
    path.with_name("config.json").write_bytes(as_json(CONFIG))
    model = load_vocoder(path, threads=1)
    with np.errstate(all="ignore"):
        assert len(model(np.zeros((2, model.mel_format.bins)), [220, 220])) == 2 * model.hop


def mel(path):
    for segment in read_mel(path, OPENVPI):
        assert np.isfinite(segment.features).all()


def f0(path):
    track = read_f0(path, 2, OPENVPI)
    assert track.shape == (2,)
    assert ((track >= 0) & (track < np.inf)).all()


def recording(path):
    samples = read_audio(path).samples
    assert len(samples) and np.isfinite(samples).all()


def transcript(path):
    assert "\0" not in read_transcript(path)


def enrollment(path):
    state = Checkpoint(path, INPUTS).load(Selection([], []), restart=False)
    for voice in (state.voice, state.best):
        assert {name: style.shape for name, style in voice.items()} == {"style": (2, 3)}


def supertonic_voice(path):
    voice = read_voice(path)
    assert isinstance(SpeechModels(SETTINGS).for_voice(voice), str)
    metadata = voice.metadata
    assert {name: style.shape for name, style in voice.items()} == supertonic.STYLE_SHAPES
    assert all(np.isfinite(style).all() for style in voice.values())
    assert isinstance(metadata, dict)


def kokoro_voice(path):
    voice = read_voice(path)
    assert isinstance(SpeechModels(SETTINGS).for_voice(voice), str)
    metadata = voice.metadata
    assert voice["style"].shape == kokoro.STYLE_SHAPE
    assert np.isfinite(voice["style"]).all()
    assert isinstance(metadata, dict)


def kokoro_pack(path):
    for name, voice in read_voices(path).items():
        assert name.encode()
        assert (voice["style"].shape, voice["style"].dtype) == (kokoro.STYLE_SHAPE, np.float32)
        assert np.isfinite(voice["style"]).all()


def kokoro_sidecar(path):
    voice = path.with_name("voice.bin")
    voice.write_bytes(KOKORO)
    sidecar(voice).write_bytes(path.read_bytes())
    kokoro_voice(voice)


def adapter(path):
    voice = path.with_name("voice.bin")
    voice.write_bytes(KOKORO)
    sidecar(voice).unlink(missing_ok=True)
    path.rename(adapter_path(voice))
    assert read_voice(voice).digest == ADAPTED.digest


def kokoro_block(path):
    path.write_bytes(KOKORO + path.read_bytes())
    assert path.stat().st_size == len(KOKORO) or read_voice(path).digest == ADAPTED.digest


def as_json(document):
    return json.dumps(document, separators=(",", ":")).encode()


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def of_json(document):
    return either(of_bytes(as_json(document)), of_values(document, as_json))


def of_torch_zip(root):
    members = members_of(content := nsf.checkpoint_bytes(root))
    body = members["any/data.pkl"]
    inner = {"any/data.pkl": either(of_bytes(body), *[of_instructions(body)] * 2)}
    return either(of_bytes(content), *[in_zip(members, **inner)] * 3)


def of_torch_legacy(root):
    content = nsf.checkpoint_bytes(root, legacy=True)
    body = members_of(nsf.checkpoint_bytes(root))["any/data.pkl"]
    inner = of_instructions(body)
    return either(of_bytes(content), lambda *how: content.replace(body, inner(*how)))


def of_burnpack():
    content = nsf.burnpack_bytes(TENSORS)
    end = 10 + struct.unpack_from("<I", content, 6)[0]
    index, data = content[10:end], content[end + -end % 256 :]
    inner = either(of_bytes(index), of_values(cbor2.loads(index), cbor2.dumps))
    return either(of_bytes(content), *[lambda *how: nsf.burnpack_of(inner(*how), data)] * 3)


def of_npy(array):
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": list(array.shape)}
    in_header = of_values(header, lambda header: nsf.npy_of(header, array.tobytes()))
    return either(of_bytes(npy_bytes(array)), in_header)


def of_object_npy(array):
    header = {"descr": "|O", "fortran_order": False, "shape": list(array.shape)}
    inner = of_instructions(body := pickle.dumps(array, 3))
    return either(of_bytes(nsf.npy_of(header, body)), lambda *how: nsf.npy_of(header, inner(*how)))


def of_npz(**arrays):
    members = {f"{name}.npy": npy_bytes(array) for name, array in arrays.items()}
    inner = {f"{name}.npy": of_npy(array) for name, array in arrays.items()}
    return either(of_bytes(nsf.zip_bytes(members, zipfile.ZIP_DEFLATED)), in_zip(members, **inner))


def of_safetensors(**arrays):
    content = safetensors.numpy.save(arrays)
    end = 8 + int.from_bytes(content[:8], "little")
    inner = of_json(json.loads(content[8:end]))

    def in_header(*how):
        return len(header := inner(*how)).to_bytes(8, "little") + header + content[end:]

    return either(of_bytes(content), in_header, in_header)


def of_enrollment():
    voice = Voice("kokoro", {"style": np.ones((2, 3), np.float32)})
    learnt = {"mean": np.ones(6)}, {"speaker": np.ones(4)}
    state = State(voice, voice, *learnt, (0.5,), (Check(1, 0.5, 0.5),))
    with tempfile.TemporaryDirectory() as folder:
        Checkpoint(path := Path(folder, "checkpoint"), INPUTS).save(state)
        content = path.read_bytes()
    arrays = dict(np.load(io.BytesIO(content)))
    header = of_json(json.loads(arrays["header"].tobytes()))
    inner = {"header.npy": lambda *how: npy_bytes(np.frombuffer(header(*how), np.uint8))}
    return either(of_npz(**arrays), in_zip(members_of(content), **inner))


def adapter_bytes():
    with tempfile.TemporaryDirectory() as folder:
        return adapter_path(write_three_files(Path(folder, "me.bin"), ADAPTED)).read_bytes()


def of_block(content):
    end = 8 + int.from_bytes(content[:8], "little")
    header = of_json(json.loads(content[8:end]))

    def in_header(*how):
        return len(damaged := header(*how)).to_bytes(8, "little") + damaged + content[end:]

    return either(of_bytes(content), in_header)


def of_joined(container):
    stereo = np.outer(vowel(8000, 0.05), (1, 0.5))
    return of_bytes(2 * saved(io.BytesIO(), stereo, 8000, None, container).getvalue())


def of_table(text):
    return either(of_bytes(text.encode()), *[of_cells(*re.split(r"([;\t\r\n ])", text))] * 2)


STATE = {"generator": nsf.with_weight_norm(TENSORS)}
PACKAGE = {"model": nsf.checkpoint_bytes(STATE)}
OLDER_ONNX = nsf.onnx_bytes(nsf.toy_tensors(harmonic=True, **TINY), dilations=[1])
SUPERTONIC = {
    "metadata": {"voiceclone": METADATA},
    "style_dp": {"data": [0.5] * 128, "dims": [1, 8, 16]},
    "style_ttl": {"data": [[[0] * 256] * 50], "dims": [1, 50, 256]},
}
CONTAINERS = ("WAV", "AIFF", "FLAC", "OGG")
TARGETS = {
    "checkpoint/zip": (vocoder, of_torch_zip(STATE)),
    "checkpoint/legacy": (vocoder, of_torch_legacy(STATE)),
    "checkpoint/mel": (mel, of_torch_zip([{"offset": 0.5, "mel": MEL, "f0": F0}])),
    "checkpoint/enrollment": (enrollment, of_enrollment()),
    "burnpack": (vocoder, of_burnpack()),
    "voice/supertonic": (supertonic_voice, of_json(SUPERTONIC)),
    "voice/kokoro": (kokoro_voice, of_bytes(KOKORO)),
    "pack/npy": (kokoro_pack, of_npy(STYLE)),
    "pack/npz": (kokoro_pack, of_npz(ann=STYLE, bo=STYLE)),
    "pack/pt": (kokoro_pack, of_torch_zip({"ann": STYLE, "bo": STYLE})),
    "pack/safetensors": (kokoro_pack, of_safetensors(ann=STYLE, bo=STYLE)),
    "voice/sidecar": (kokoro_sidecar, of_json(METADATA)),
    "voice/adapter": (adapter, of_block(adapter_bytes())),
    "voice/block": (kokoro_block, of_block(kokoro.voice_bytes(ADAPTED)[len(KOKORO) :])),
    "f0/table": (f0, of_table('take 1\r\ntime;"f0"\r\n0,00;220,5\r\n0,01;\r\n0,02;1.046,5\r\n')),
    "f0/praat": (f0, of_table("Time_s F0_Hz\n0 --undefined--\n0.01 220.5\n")),
    "f0/edited": (f0, of_table("time;f0;note;cents\n0;0;;\n0.01;220.5;A3;4\n0.02;Bb3+5;A#3;0\n")),
    "f0/notes": (f0, of_table("time\tnote\tcents\n0\t\t\n0.01\tA3\t4\n0.02\tF#5\t-12\n")),
    "f0/column": (f0, of_table(",0\n0,220.5\n1,nan\n")),
    "f0/npy": (f0, of_npy(np.array([220.0, 0.0]))),
    "f0/objects": (f0, of_object_npy(np.array([[220.0, 0.0], [1.0, 0.0]], object))),
    "f0/npz": (mel, of_npz(f0=F0, mel=MEL)),
    **{f"recording/{name}": (recording, of_joined(name)) for name in CONTAINERS},
    "transcript/cues": (
        transcript,
        of_table("WEBVTT\n\n1\n00:01.0 --> 00:02.5\n<i>Hi</i> &amp;\n"),
    ),
    "transcript/labels": (transcript, of_table("0.0\t1.5\tHi\n[00:01.5] there\n")),
    "package/json": (vocoder, in_zip(PACKAGE, **{"config.json": of_json(CONFIG)})),
    "package/yaml": (vocoder, in_zip(PACKAGE, **{"vocoder.yaml": of_json(CONFIG)})),
    "package/onnx": (vocoder, of_bytes(OLDER_ONNX)),
}


def read_damaged(target, seed, folder, edits=None):
    """Write the file that `seed` picks to `folder`, which is emptied first, and read it."""
    (reader, damage), random = TARGETS[target], Random(seed)
    for earlier in folder.iterdir():
        earlier.unlink()  # far quicker than writing over it
    path = folder / "file"
    path.write_bytes(damage(random, random.choice([1, 1, 1, 2, 3, 6]) if edits is None else edits))
    reader(path)
