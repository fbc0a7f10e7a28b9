"""The frame-by-frame feature loss, on a tiny wav2vec 2.0 with random weights."""

from voiceclone_cli.base.types import Tensors
from voiceclone_cli.checks.gradcheck.case import Case, Cases, Draw, as_op
from voiceclone_cli.speaker.frame_features import FrameFeatures
from voiceclone_cli.speaker.wav2vec2 import Architecture, stages

TINY = Architecture(layers=2, channels=6, width=8, heads=2, position_kernel=4, position_groups=2)
SAMPLES = 1400  # four frames


def random_weights(draw: Draw) -> Tensors:
    return {
        name: draw.kernel(*shape) if len(shape) > 1 else draw.nonzero(*shape)
        for name, shape in TINY.weight_shapes().items()
    }


def frame_features_cases(draw: Draw) -> Cases:
    """wav2vec 2.0's first layers, and the loss on their features."""
    weights, wav, recording = random_weights(draw), draw(SAMPLES), draw(SAMPLES)
    convolutions, transformer, *_ = network = stages(TINY, weights)
    loss = as_op(FrameFeatures(network).loss)
    yield Case("convolutions", convolutions, {"wav": wav}, weights)
    yield Case("transformer", transformer, {"x": draw(5, TINY.channels)}, weights)
    constants = weights | {"recording": recording}
    yield Case("loss", lambda wav: loss(wav, recording), {"wav": wav}, constants)
