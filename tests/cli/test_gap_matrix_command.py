import json
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from onnx import helper

from voiceclone_cli.checks.gradcheck.components import supertonic
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS
from voiceclone_cli.checks.miniatures.graph_builder import GraphBuilder
from voiceclone_cli.cli.console import stdout

SUPERTONIC = [
    "RESHAPE, PERMUTE, CONT | latent unpack | OK | OK | out of scope",
    "SCALE, ADD, MUL | denorm, batch norm, gamma, residuals | OK | OK | out of scope",
    "MUL_MAT, IM2COL | conv1d | OK | OK | out of scope",
    "NORM | channel layer norm | MISSING | none | none",
    "GELU_ERF | ConvNeXt feed-forward | MISSING | none | none",
    "leaky ReLU, PReLU | head | partial: STEP and RELU only | none | none",
    r"custom ggml_supertonic\_\* | causal depthwise, edge pad, fused block | MISSING | none"
    " | forward runs on the CPU only",
]


def our_column(run):
    return {
        row["op"]: row["numpy"] for path in json.loads(run.out)["paths"] for row in path["rows"]
    }


def test_the_default_is_the_supertonic_table(cli):
    out = cli("gap-matrix", "--format", "markdown").out
    _, _, *rows = (line for line in out.splitlines() if line.startswith("|"))
    assert rows == [f"| {row} | OK |" for row in SUPERTONIC]
    assert "MISSING: aborts or is absent" in out
    assert "falls back to the analytic CPU backward pass" in out
    assert "d99724f2" in out


def test_the_plain_table_fits_80_columns_with_whole_words(cli, monkeypatch):
    monkeypatch.setattr(stdout, "_width", 80)
    plain = cli("gap-matrix", "--path", "all").out
    assert max(map(len, plain.splitlines())) <= 80
    assert plain.isascii() and "\x1b" not in plain
    paths = json.loads(cli("gap-matrix", "--path", "all", "--json").out)["paths"]
    assert [path["path"] for path in paths] == ["supertonic-vocoder", "nsf-hifigan"]
    for row in (row for path in paths for row in path["rows"]):
        del row["components"], row["measured"]
        assert set(" ".join(row.values()).split()) <= set(plain.split())


def test_our_column_comes_from_the_registry(cli, monkeypatch):
    assert set(our_column(cli("gap-matrix", "--path", "all", "--json")).values()) == {"OK"}
    monkeypatch.setattr("voiceclone_cli.api.gap_matrix.COMPONENTS", COMPONENTS.keys() - {"gelu"})
    column = our_column(cli("gap-matrix", "--format", "json"))
    assert [op for op, status in column.items() if status != "OK"] == ["GELU_ERF"]
    assert column["GELU_ERF"] == "MISSING"


def test_verify_runs_the_checks(cli, monkeypatch):
    run = cli("gap-matrix", "--verify", "--json")
    assert (run.code, set(our_column(run).values())) == (0, {"PASS"})

    def gelu(x, real=supertonic.gelu):
        return real(x)[0], lambda grad: grad

    monkeypatch.setattr(supertonic, "gelu", gelu)
    run = cli("gap-matrix", "--verify", "--json")
    assert (run.code, our_column(run)["GELU_ERF"], our_column(run)["NORM"]) == (1, "FAIL", "PASS")
    assert "gelu" in run.err


def test_it_imports_nothing_slow():
    code = """
import sys
from voiceclone_cli.cli.app import app
app(["gap-matrix"], standalone_mode=False)
sys.exit(str({"numpy", "scipy", "onnx", "onnxruntime", "huggingface_hub"} & sys.modules.keys()))
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "GELU_ERF" in run.stdout
    assert run.stderr.strip() == "set()"


def test_a_graph_that_pads_gets_the_recipes_for_padding(cli):
    node = GraphBuilder()
    node("Pad", node.input("x", [5]), [2, 0], mode="edge")
    node.save(Path("g.onnx"), "y", [7])
    out = cli("gap-matrix", "--onnx", "g.onnx").out
    assert "ggml lacks: Pad." in out and "reflect or zero pad (exact)" in out
    assert "edge pad (exact): GET_ROWS(x, max(t - padding, 0))." in out
    assert "depthwise" not in out


def test_a_very_long_op_name_leaves_room_for_the_other_columns(cli, monkeypatch):
    monkeypatch.setattr(stdout, "_width", 80)
    node = GraphBuilder()
    node("Long" * 25, node.input("x", [5]))
    node.save(Path("g.onnx"), "y", [5])
    out = cli("gap-matrix", "--onnx", "g.onnx").out
    assert "| unknown | MISSING" in " ".join(out.split())


def test_a_graphs_own_names_stay_text(cli):
    port = lambda name: [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1])]  # noqa: E731
    node = helper.make_node("<b>|[red]", ["x"], ["y"])
    onnx.save(helper.make_model(helper.make_graph([node], "g", port("x"), port("y"))), "g.onnx")
    plain = cli("gap-matrix", "--onnx", "g.onnx")
    assert plain.code == 0
    assert "voiceclone lacks: <b>|[red]." in plain.out
    assert "Verdict: not differentiable here." in plain.out
    markdown = cli("gap-matrix", "--onnx", "g.onnx", "--format", "markdown").out
    assert r"| \<b\>\|\[red\] | 1 |  | unknown | MISSING |" in markdown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--path", "nsf-hifgan"], "Did you mean 'nsf-hifigan'?"),
        (["--wrt", "style"], "Give --onnx"),
        (["--path", "all", "--onnx", "notes.onnx"], "Leave out --path"),
        (["--onnx", "absent.onnx"], "absent.onnx"),
        (["--onnx", "notes.onnx"], "not a whole ONNX model"),
    ],
)
def test_bad_input_exits_2(cli, tmp_path, arguments, message):
    (tmp_path / "notes.onnx").write_text("These are not weights.")
    run = cli("gap-matrix", *arguments)
    assert (run.code, run.out) == (2, "")
    assert message in run.err
