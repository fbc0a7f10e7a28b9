from collections import Counter

import huggingface_hub
import numpy as np
import onnx
import pytest
from onnx import parser

from voiceclone_cli.api.gap_matrix import gap_matrix
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.checks.gap_matrix.ggml import load_ggml
from voiceclone_cli.graph.graph import load_graph
from voiceclone_cli.tts.kokoro.differentiable import TIMBRE

PIPER = "787e2bde51f316fdd6727dbe37b765f37c766413"


@pytest.fixture
def table_of(tmp_path):
    def table(body, wrt=(), opset=17, inputs="float[2,3] x"):
        header = f'<ir_version: 8, opset_import: ["" : {opset}, "vendor" : 1]>'
        model = parser.parse_model(f"{header} g ({inputs}) => (float[2,3] y) {{ {body} }}")
        onnx.save(model, tmp_path / "model.onnx")
        return gap_matrix(onnx=tmp_path / "model.onnx", wrt=wrt).graph

    return table


def counts(table):
    return {row.op: row.count for row in table.rows}


def lacking(table):
    return [reason for row in table.rows for reason in row.lacking]


def test_only_what_the_gradient_crosses_is_counted(table_of):
    body = """a = Tanh(x)  b = Tanh(a)  s = Shape(b)  r = Round(x)  e = Exp(r)  c = Cos(z)
        m = Mul(e, c)  p = Reshape(b, s)  y = Add(p, m)  unused = Sin(x)"""
    table = table_of(body, ["x"], inputs="float[2,3] x, float[2,3] z")
    assert counts(table) == {"Tanh": 2, "Add": 1, "Reshape": 1}
    assert [row.ggml for row in table.rows] == ["MISSING", "OK", "OK"]
    assert table.differentiable


def test_the_path_is_followed_through_what_we_lack(table_of):
    table = table_of("a = Exp(x)  b = Elu(a)  c = vendor.Magic(b)  y = Sin(c)")
    assert counts(table) == {"Exp": 1, "Elu": 1, "vendor.Magic": 1, "Sin": 1}
    assert lacking(table) == ["Elu", "vendor.Magic"]
    assert {row.ggml for row in table.rows if row.numpy == "MISSING"} == {"unknown"}
    assert not table.differentiable


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("y = Pow(x, x)", "Pow with a gradient to input 1"),
        ("k = Constant<value_int = 1>()  y = CumSum<reverse = 1>(x, k)", "CumSum with reverse = 1"),
        ("y = Conv(x, x)", "Conv with weights that are not constants"),
        (
            """c = Constant<value = bool {1}>()  e = Exp(x)
            y = If(c) <then_branch = a () => (float[2,3] p) { p = Sin(e) },
                       else_branch = b () => (float[2,3] q) { q = Cos(e) }>""",
            "If",
        ),
    ],
)
def test_what_we_lack_is_named(table_of, body, reason):
    table = table_of(body)
    assert (lacking(table), table.unreached, table.differentiable) == ([reason], [], False)


def test_a_gap_in_the_forward_pass_also_decides(table_of):
    table = table_of("c = Ceil(x)  y = Add(x, c)")
    assert (counts(table), table.lacking_off_path) == ({"Add": 1}, ["Ceil"])
    assert not table.differentiable


def test_an_old_opset_is_counted_and_named(table_of):
    table = table_of("y = Sin(x)", opset=11)
    assert (counts(table), table.lacking_off_path) == ({"Sin": 1}, ["opset 11"])
    assert not table.differentiable


def test_an_input_that_no_gradient_reaches(table_of):
    table = table_of("y = Round(x)")
    assert (table.rows, table.unreached, table.differentiable) == ([], ["x"], False)


def test_an_inner_tensor_can_be_named_but_not_an_integer_input(table_of):
    body, inputs = "x = Cast<to = 1>(ids)  y = Sin(x)", "int64[2,3] ids"
    assert counts(table_of(body, ["x"], inputs=inputs)) == {"Sin": 1}
    for wrt in ([], ["ids"]):
        with pytest.raises(InputError, match="no floating-point input"):
            table_of(body, wrt, inputs=inputs)
    with pytest.raises(InputError, match="Did you mean 'style'"):
        table_of("y = Sin(style)", ["styl"], inputs="float[2,3] style")


def test_the_mapping_uses_only_ggml_ops_whose_state_is_known():
    ggml = load_ggml()
    assert ggml.differentiable.isdisjoint(ggml.missing)
    assert {op for ops in ggml.onnx.values() for op in ops} <= ggml.differentiable | ggml.missing
    assert all(map(onnx.defs.has, ggml.onnx))


def ops_in(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)


def test_a_differentiable_verdict_can_be_acted_on(tiny_model):
    path = tiny_model / "onnx" / "vocoder.onnx"
    table = gap_matrix(onnx=path, verify=True).graph
    assert table.differentiable and {row.numpy for row in table.rows} == {"PASS"}
    outputs, pullback = load_graph(path).vjp({"latent": np.ones((1, 144, 2))}, table.wrt)
    assert pullback(outputs)["latent"].any()


@pytest.mark.parametrize("twin", ["v2-small", "v3-small"])
def test_supertonic_twins(shared, twin):
    folder = shared / "oracles" / "supertonic" / twin / "onnx"
    tables = {path.stem: gap_matrix(onnx=path).graph for path in folder.glob("*.onnx")}
    vocoder, whole = tables["vocoder"], ops_in(folder / "vocoder.onnx")
    assert vocoder.differentiable
    missing = {row.op: row.count for row in vocoder.rows if row.ggml == "MISSING"}
    assert missing == {op: whole[op] for op in ("Pad", "LayerNormalization", "Erf", "PRelu")}

    assert gap_matrix(
        onnx=folder / "duration_predictor.onnx", wrt=["style_dp"]
    ).graph.differentiable
    assert gap_matrix(onnx=folder / "vector_estimator.onnx", wrt=["style_ttl"]).graph.differentiable
    text = gap_matrix(onnx=folder / "text_encoder.onnx", wrt=["style_ttl"]).graph
    assert text.differentiable
    assert "Conv" not in counts(text)  # the style enters after the last one
    assert counts(text)["LayerNormalization"] == 1


def test_campplus(campplus):
    table, whole = gap_matrix(onnx=campplus).graph, ops_in(campplus)
    assert table.differentiable
    for op in ("Conv", "Relu", "Sigmoid", "BatchNormalization", "AveragePool"):
        assert counts(table)[op] == whole[op] > 0
    assert "ReduceProd" in whole.keys() - counts(table).keys()  # it only counts frames


@pytest.mark.slow
@pytest.mark.kokoro
def test_kokoro(kokoro_folder):
    path = kokoro_folder / "onnx" / "model.onnx"
    table = gap_matrix(onnx=path).graph
    assert (table.wrt, table.unreached, table.differentiable) == (
        ["style", "speed"],
        ["speed"],
        True,
    )
    assert (counts(table)["ConvTranspose"], counts(table)["STFT"]) == (6, 1)
    timbre = counts(gap_matrix(onnx=path, wrt=[TIMBRE]).graph)
    assert timbre["Gemm"] == 58 and "LSTM" not in timbre


def test_piper():
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    try:
        path = huggingface_hub.hf_hub_download("rhasspy/piper-voices", name, revision=PIPER)
    except OSError as error:
        pytest.skip(f"needs a Piper voice: {error}")
    table = gap_matrix(onnx=path).graph
    assert not table.differentiable
    assert {"RandomNormalLike", "GatherElements", "Ceil"} <= set(table.lacking_off_path)
    assert counts(table)["ConvTranspose"] == ops_in(path)["ConvTranspose"]
    with pytest.raises(InputError) as refusal:
        load_graph(path)
    assert ", ".join(table.lacking_off_path) in str(refusal.value)
