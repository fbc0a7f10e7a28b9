import json

import pytest

from voiceclone_cli.api import gradcheck as api
from voiceclone_cli.base.errors import CancelledError
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS
from voiceclone_cli.ops.conv.depthwise import DepthwiseKernel


def test_the_table_of_two_components(cli):
    run = cli("gradcheck", "--component", "convnext", "--component", "gelu")
    header, convnext, gelu, _, summary = run.out.splitlines()
    assert (run.code, run.err) == (0, "")
    assert " ".join(header.split()) == "component count step max abs max rel worst verdict"
    assert convnext.split()[:3] == ["convnext", "160", "1e-04"]
    assert convnext.endswith("PASS") and gelu.startswith("gelu")
    assert summary.startswith("2 of 2 passed")


def test_with_no_component_it_runs_all(cli, monkeypatch):
    monkeypatch.setattr(api, "COMPONENTS", {name: COMPONENTS[name] for name in ("gelu", "pad")})
    report = json.loads(cli("gradcheck", "--json").out)
    assert [each["component"] for each in report["components"]] == ["gelu", "pad"]


def test_it_reports_each_component_and_can_be_cancelled():
    heard = []
    events = Events(heard.append, is_cancelled=lambda: len(heard) == 2)
    with pytest.raises(CancelledError):
        api.gradcheck(["gelu", "pad", "lstm"], events=events)
    assert heard == [Progress("Checking gelu", 0, 3), Progress("Checking pad", 1, 3)]


def test_the_list_describes_each_within_80_columns(cli):
    lines = cli("gradcheck", "--list").out.splitlines()
    assert [line.split()[0] for line in lines] == list(COMPONENTS)
    assert all(30 < len(line) <= 80 for line in lines)
    assert list(json.loads(cli("gradcheck", "--list", "--json").out)) == list(COMPONENTS)


def test_a_wrong_gradient_exits_1_and_says_where(cli, monkeypatch):
    monkeypatch.setattr(DepthwiseKernel, "adjoint", lambda self: self)
    run = cli("gradcheck", "--component", "depthwise-causal", "--component", "gelu")
    assert run.code == 1
    assert "FAIL" in run.out and "1 of 2 passed" in run.out
    assert "depthwise-causal, case dilation-" in run.err and "analytic" in run.err
    assert "step" not in run.err


def test_the_flags_change_the_contract(cli):
    coarse = ("gradcheck", "--component", "gelu", "--step", "0.1")
    run = cli(*coarse)
    assert run.code == 1 and "1e-01" in run.out and "depends on the step" in run.err
    assert cli(*coarse, "--atol", "0.1").code == 0
    assert cli(*coarse, "--rtol", "100").code == 0


def test_a_seed_repeats_and_another_differs(cli):
    reports = [
        json.loads(cli("gradcheck", "--component", "vocoder", "--json", "--seed", seed).out)
        for seed in (1, 1, 2)
    ]
    assert reports[0] == reports[1]
    assert reports[0]["components"] != reports[2]["components"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--component", "convnet"], "Did you mean 'convnext'?"),
        (["--step", "0"], "The step is 0"),
        (["--atol", "nan"], "The atol is nan"),
        (["--rtol", "-1"], "The rtol is -1"),
        (["--seed", "-1"], "The seed is -1"),
        (["--export", "taken"], "cannot be written"),
        (["--model", "absent"], "neither a file"),
    ],
)
def test_bad_input_exits_2(cli, tmp_path, arguments, message):
    (tmp_path / "taken").write_text("a file")
    run = cli("gradcheck", *arguments)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_model_is_checked_and_exported(cli, tiny_model, tmp_path):
    run = cli("gradcheck", "--model", tiny_model, "--export", "oracle")
    assert run.code == 0
    assert "against onnxruntime" in run.out and "6 of 6 passed" in run.out
    assert {path.name for path in (tmp_path / "oracle").iterdir()} == {"enroll.npz", "prosody.npz"}
