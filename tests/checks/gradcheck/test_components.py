"""Every component passes, and no pullback of the package escapes them."""

import ast
import re
import sys
from pathlib import Path

import pytest

import voiceclone_cli
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.checks.gradcheck.differences import Contract, check_component
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS, RULE_COMPONENTS
from voiceclone_cli.enrollment.losses.treble import Treble
from voiceclone_cli.graph import program
from voiceclone_cli.ops.activations import snake
from voiceclone_cli.ops.conv import fast as conv
from voiceclone_cli.ops.conv.direct import DirectKernel
from voiceclone_cli.ops.fused.convnext import FusedConvNext
from voiceclone_cli.ops.gelu import gelu_in_place
from voiceclone_cli.ops.linear import FeedForward
from voiceclone_cli.ops.norms import standardize
from voiceclone_cli.ops.shapes import regroup
from voiceclone_cli.speaker.onnx_encoder import OnnxEncoder

PACKAGE = Path(voiceclone_cli.__file__).parent
# An output with its pullbacks, or a loss with its gradient.
DIFFERENTIABLE = re.compile(r"Vjp|Pullback|Prosody|Array, Callable|float, Array")
CHECKED_ELSEWHERE = {
    PACKAGE / "ops/fused/snake_conv.py",  # see ops/fused/test_snake_conv.py
    PACKAGE / "tts/kokoro/generator.py",  # held to the graph in kokoro/test_differentiable.py
    PACKAGE / "tts/kokoro/decoder.py",  # needs real weights: see kokoro/test_differentiable.py
    PACKAGE / "tts/kokoro/differentiable.py",  # needs real weights: see test_real_weights.py
    PACKAGE / "enrollment/fit.py",  # only chains the pullbacks of enroll-step and objective
    PACKAGE / "enrollment/verification.py",  # is itself a check against differences
}
SURROGATES = {"_smooth_relu"}  # their pullbacks differ from the derivative on purpose


@pytest.mark.parametrize("name", COMPONENTS)
def test_the_component_passes(name):
    verdict, points = check_component(COMPONENTS[name], Contract(), seed=0)
    assert verdict.passed, verdict.worst
    assert len({point.case.name for point in points}) == len(points)
    for point in points:
        arrays = (point.output, *point.case.inputs.values(), *point.gradients.values())
        assert {array.dtype.name for array in arrays} == {"float64"}


def test_the_crop_loss_fails_without_the_gradient_of_the_inner_layers(monkeypatch):
    def layers_vjp(encoder, features, real=OnnxEncoder.layers_vjp):
        layers, pullback = real(encoder, features)
        return layers, lambda grads: pullback([0 * grads[0], *grads[1:]])

    monkeypatch.setattr(OnnxEncoder, "layers_vjp", layers_vjp)
    assert not check_component(COMPONENTS["crop-loss"], Contract(), seed=0)[0].passed


def test_the_treble_loss_fails_with_a_gradient_that_is_one_percent_off(monkeypatch):
    def call(treble, wav, real=Treble.__call__):
        value, gradient = real(treble, wav)
        return value, 1.01 * gradient

    monkeypatch.setattr(Treble, "__call__", call)
    assert not check_component(COMPONENTS["treble-loss"], Contract(), seed=0)[0].passed


def test_the_names_that_ports_rely_on_are_there():
    names = """denorm latent-unpack conv1d-causal depthwise-causal layer-norm gelu pointwise
        convnext batch-norm leaky-relu vocoder conv1d conv-transpose resblock sine-source
        nsf-hifigan enroll"""
    assert set(names.split()) <= COMPONENTS.keys()


def executed_by(names):
    """The file and first line of each function that runs, forward or backward."""
    seen = set()

    def note(frame, event, _):
        if event == "call":
            seen.add((frame.f_code.co_filename, frame.f_code.co_firstlineno))

    for name in names:
        for case in COMPONENTS[name].cases(Draw(0)):
            earlier = sys.getprofile()
            sys.setprofile(note)
            try:
                y, *pullbacks = case.op(*case.inputs.values())
                for pullback in pullbacks:
                    pullback(Draw(0)(*y.shape))
            finally:
                sys.setprofile(earlier)
    return seen


def differentiable_functions(path):
    """Those that return a pullback or a gradient, and the pullbacks themselves."""
    module = ast.parse(path.read_text(encoding="utf-8"))
    module.body = [node for node in module.body if getattr(node, "name", "") not in SURROGATES]
    for node in ast.walk(module):
        if isinstance(node, ast.Lambda):
            if [argument.arg for argument in node.args.args] == ["grad"]:
                yield node.lineno, "a lambda"
        elif isinstance(node, ast.FunctionDef) and not is_declaration(node):
            returns = ast.unparse(node.returns) if node.returns else ""
            builds = returns.startswith("Callable")
            if node.name.startswith("pull") or (DIFFERENTIABLE.search(returns) and not builds):
                yield min(part.lineno for part in (node, *node.decorator_list)), node.name


def is_declaration(function):
    return all(
        isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
        for line in function.body
    )


def unchecked_by(names):
    seen = executed_by(names)
    return [
        f"{name} at {path.relative_to(PACKAGE).as_posix()}:{line}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if not path.is_relative_to(PACKAGE / "checks") and path not in CHECKED_ELSEWHERE
        for line, name in differentiable_functions(path)
        if (str(path), line) not in seen
    ]


def test_some_component_runs_every_pullback():
    assert unchecked_by(COMPONENTS) == [], "add a component in checks/gradcheck/components"


def test_an_op_without_a_component_is_noticed():
    unchecked = "\n".join(unchecked_by(["gelu"]))
    assert "softplus at ops/activations.py" in unchecked
    assert "pull_copies at ops/shapes.py" in unchecked
    assert "rumble_guard at enrollment/losses/guards.py" in unchecked
    assert "gelu at" not in unchecked


def test_every_input_that_an_onnx_rule_differentiates_has_a_case():
    checked = {
        (node.op, node.inputs.index(name))
        for component in RULE_COMPONENTS
        for case in COMPONENTS[component].cases(Draw(0))
        for node in case.constants["nodes"]
        for name in case.inputs
    }
    promised = {
        (op, index)
        for op, rule in program.RULES.items()
        for index in range(2 if op == "Concat" else 8)
        if index in rule.gradients
    }
    assert checked == promised


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("conv1d", [DirectKernel.apply, DirectKernel.adjoint]),
        ("depthwise-causal", [conv.DepthwiseKernel.run, conv.DepthwiseKernel.adjoint]),
        ("conv1d-narrow", [conv.Im2colKernel.run, conv.Im2colKernel.adjoint]),
        ("conv1d-tiled", [conv.WinogradKernel.run, conv.WinogradKernel.adjoint]),
        ("onnx-graph", [snake, standardize, FeedForward.__call__]),
        ("onnx-graph", [gelu_in_place, FusedConvNext.__call__, regroup]),
    ],
)
def test_tuned_kernels_and_fusions_are_reached(name, functions):
    seen = executed_by([name])
    for code in (function.__code__ for function in functions):
        assert (code.co_filename, code.co_firstlineno) in seen


def test_every_case_of_a_tuned_kernel_gets_that_kernel():
    for name, kind in [("conv1d-narrow", conv.Im2colKernel), ("conv1d-tiled", conv.WinogradKernel)]:
        for case in COMPONENTS[name].cases(Draw(0)):
            assert case.op._repays_a_kernel(case.inputs["x"].shape[-2])
            assert isinstance(case.op._kernels[0], kind)
