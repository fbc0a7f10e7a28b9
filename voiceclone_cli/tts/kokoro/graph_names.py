"""Inner tensors of the onnx-community export."""

TIMBRE = "/decoder/Slice_output_0"
PROSODY = "/encoder/Slice_output_0"
DURATIONS = "/encoder/Div_output_0"  # [1, tokens], before rounding
PHONEMES = "/encoder/MatMul_1_output_0"  # [1, 512, the sum of the durations]
PITCH = "/encoder/Squeeze_output_0"  # [1, 2 x the sum of the durations], in hertz
ENERGY = "/encoder/Squeeze_1_output_0"  # likewise, on a log scale
FEATURES = "/decoder/decoder/decode.3/Div_4_output_0"  # [1, 512, as the pitch], for the generator
SINES = "/decoder/decoder/generator/Reshape_3_output_0"  # [1, samples + 20], for the source's STFT
SOURCE = "/decoder/decoder/generator/Concat_3_output_0"
WAVEFORM = "waveform"
