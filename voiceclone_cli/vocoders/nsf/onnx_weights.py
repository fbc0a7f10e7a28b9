"""An NSF-HiFiGAN's weights, lifted from its ONNX export and given their checkpoint names.

Simplifiers rename tensors and interleave the blocks, so layers are told by the flow of data.
"""

from collections import defaultdict

import msgspec

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.onnx import Node, OnnxFile
from voiceclone_cli.vocoders.nsf.settings import NsfSettings


def lift_weights(file: OnnxFile, settings: NsfSettings) -> tuple[dict[str, Array], NsfSettings]:
    """The tensors, and `settings` with the graph's own strides and dilations."""
    constants = _constants(file)
    layers: dict[str, Node] = {}
    rates: list[int] = []
    blocks: dict[tuple[int, int], list[Node]] = defaultdict(list)  # by stage and kernel size
    injections: list[Node] = []
    # For what depends on the mel: the convolutions passed since the last upsampling.
    depths = {"mel": 0}

    convs = [node for node in file.nodes if _is_layer(node, constants)]
    for node in file.nodes:
        depth = max((depths[name] for name in node.inputs if name in depths), default=None)
        if depth is None or node.op == "Shape":
            if _is_layer(node, constants):
                injections.append(node)
            continue
        if node.op == "ConvTranspose" and _is_layer(node, constants):
            layers[f"ups.{len(rates)}"] = node
            rates.append(_first(node, "strides"))
            depth = 0
        elif _is_layer(node, constants):
            if not layers:
                layers["conv_pre"] = node
            elif node is convs[-1]:
                layers["conv_post"] = node
            else:
                block = blocks[len(rates), constants[node.inputs[1]].shape[-1]]
                if depth != len(block):
                    raise _foreign(file)
                block.append(node)
            depth += 1
        depths.update(dict.fromkeys(node.outputs, depth))
    if "f0" not in file.inputs or not rates or not blocks:
        raise _foreign(file)

    for index, key in enumerate(sorted(blocks)):
        for place, node in enumerate(blocks[key]):
            layers[f"resblocks.{index}.convs{1 + place % 2}.{place // 2}"] = node
    # Each stage is narrower than the last, which puts the source's convolutions in order.
    injections.sort(key=lambda node: -len(constants[node.inputs[1]]))
    for index, node in enumerate(injections):
        layers["source_conv" if len(injections) == 1 else f"noise_convs.{index}"] = node

    tensors = _mixer(file, constants)
    for name, node in layers.items():
        tensors[f"{name}.weight"], tensors[f"{name}.bias"] = map(
            constants.__getitem__, node.inputs[1:]
        )
    first_stage = [blocks[key] for key in sorted(blocks) if key[0] == 1]
    dilations = [[_first(node, "dilations") for node in block[::2]] for block in first_stage]
    found = {"upsample_rates": rates, "resblock_dilation_sizes": dilations}
    try:
        return tensors, msgspec.convert(msgspec.structs.asdict(settings) | found, NsfSettings)
    except msgspec.ValidationError as error:
        raise _foreign(file) from error


def _constants(file: OnnxFile) -> dict[str, Array]:
    constants = dict(file.initializers)
    for node in file.nodes:
        if node.op == "Constant" and hasattr(node.attributes.get("value"), "shape"):
            constants.update(dict.fromkeys(node.outputs, node.attributes["value"]))
        elif node.op in ("Identity", "Cast") and node.inputs and node.inputs[0] in constants:
            constants.update(dict.fromkeys(node.outputs, constants[node.inputs[0]]))
    return constants


def _is_layer(node: Node, constants: dict[str, Array]) -> bool:
    """The older source takes differences with a 2-D convolution, which is not one."""
    return (
        node.op in ("Conv", "ConvTranspose")
        and len(node.inputs) == 3
        and all(name in constants for name in node.inputs[1:])
        and constants[node.inputs[1]].ndim == 3
    )


def _first(node: Node, attribute: str) -> int:
    values = node.attributes.get(attribute)
    return values[0] if isinstance(values, tuple) and values else 1


def _mixer(file: OnnxFile, constants: dict[str, Array]) -> dict[str, Array]:
    """The older source's linear layer: a product with a column, then a sum."""
    products = {
        output: constants[node.inputs[1]].T
        for node in file.nodes
        if node.op == "MatMul" and len(node.inputs) == 2 and node.inputs[1] in constants
        for output in node.outputs
    }
    for node in file.nodes:
        if node.op == "Add" and len(node.inputs) == 2:
            for product, bias in (node.inputs, node.inputs[::-1]):
                if product in products and bias in constants:
                    return {
                        "m_source.l_linear.weight": products[product],
                        "m_source.l_linear.bias": constants[bias].reshape(-1),
                    }
    return {}


def _foreign(file: OnnxFile) -> InputError:
    return InputError(
        f"{file.label} is neither Supertonic's vocoder nor an NSF-HiFiGAN with inputs 'mel' and"
        " 'f0'. If it is a quantised one, use the original."
    )
