"""Building the carrier into a model's graph, so that any runtime speaks short replies as we do."""

from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import onnx

from voiceclone_cli.base.types import Tensors
from voiceclone_cli.tts.kokoro import carrier
from voiceclone_cli.tts.kokoro.graph_names import DURATIONS, ENERGY, PHONEMES, PITCH, WAVEFORM
from voiceclone_cli.tts.kokoro.style import SAMPLES_PER_DURATION

_SOURCE = Path(__file__).with_name("carrier.onnxtxt")
# The model's tensors, by the names under which the carrier reads them.
_READ = {"durations": DURATIONS, "phonemes": PHONEMES, "pitch": PITCH, "energy": ENERGY}
# What the model's own nodes read in place of each of these.
_REPLACED = {
    "input_ids": "encoder_ids",
    "speed": "encoder_speed",
    PHONEMES: "decoder_phonemes",
    PITCH: "decoder_pitch",
    ENERGY: "decoder_energy",
}
_UNSPOKEN = carrier.CLOSING_MARKS + carrier.WRAPPING + "$"  # the last pads both ends of a text


def takes_carrier(graph: onnx.GraphProto) -> bool:
    """False for an export whose inner tensors have other names, or are not float32."""
    names = {name for node in graph.node for name in node.output}
    is_half = any(tensor.data_type == tensor.FLOAT16 for tensor in graph.initializer)
    return names >= {*_READ.values(), WAVEFORM} and not is_half


def add_carrier(graph: onnx.GraphProto, vocabulary: Mapping[str, int]) -> None:
    """Edit `graph` in place. Its inputs and its output keep their names and shapes."""
    for node in graph.node:
        node.input[:] = [_REPLACED.get(name, name) for name in node.input]
        node.output[:] = ["decoded" if name == WAVEFORM else name for name in node.output]
    added = onnx.parser.parse_graph(_SOURCE.read_text("utf-8"))
    aliases = [onnx.helper.make_node("Identity", [name], [alias]) for alias, name in _READ.items()]
    nodes = _in_order([*graph.node, *aliases, *added.node])
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.initializer.extend(added.initializer)
    graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in _constants(vocabulary).items()
    )
    graph.ClearField("value_info")  # it equates lengths that now differ


def _constants(vocabulary: Mapping[str, int]) -> Tensors:
    def ids(symbols: str) -> list[int]:
        return [vocabulary[symbol] for symbol in symbols]

    before, after = [0, *ids(carrier.BEFORE)], [*ids(carrier.AFTER), 0]
    every_id = np.arange(max(vocabulary.values()) + 1)
    is_closing = np.isin(every_id, ids(carrier.CLOSING_MARKS))
    pause = len(before) - 2  # the full stop that ends the first sentence; a space follows it
    integers = {
        "IS_SOUND": ~np.isin(every_id, ids(_UNSPOKEN)),
        "CLOSING_MARK": np.where(is_closing, every_id, ids(".")),
        "MOST_TOKENS": [carrier.MOST_PHONEMES + 2],
        "BEFORE": [before],
        "AFTER": [after],
        "LANDMARK_TOKENS": [pause, len(before), -len(after) - 1],
        "FRAMES_BEFORE": [carrier.FRAMES_BEFORE],
        "FRAMES_AFTER": [carrier.FRAMES_AFTER],
        "SAMPLES_PER_FRAME": [SAMPLES_PER_DURATION],
        "SILENCE": [0, carrier.SILENCE[0], 0, carrier.SILENCE[1]],
    }
    floats = {
        "STRETCH_BEFORE": [[1] * pause + [carrier.PAUSE_STRETCH, carrier.WORD_STRETCH]],
        "WORD_STRETCH": carrier.WORD_STRETCH,
        "STRETCH_AFTER": [[1] * (1 + len(after))],
        "FADE_IN": carrier.FADE_IN,
        "FADE_OUT": carrier.FADE_OUT,
    }
    return {name: np.array(x, np.int64) for name, x in integers.items()} | {
        name: np.array(x, np.float32) for name, x in floats.items()
    }


def _in_order(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Each after those whose outputs it reads, as ONNX requires."""
    maker = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    needs = {i: {maker[name] for name in _reads(n) if name in maker} for i, n in enumerate(nodes)}
    return [nodes[index] for index in TopologicalSorter(needs).static_order()]


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    """Its inputs, and those of the nodes in its branches."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _reads(inner)
