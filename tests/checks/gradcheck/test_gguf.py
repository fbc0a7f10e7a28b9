"""The export as a ggml port reads it."""

import json
import subprocess

import numpy as np
import pytest
from gguf import GGUFReader

from tests.support import ROOT
from voiceclone_cli.api.gradcheck import gradcheck
from voiceclone_cli.checks.gradcheck.case import Case, Draw
from voiceclone_cli.checks.gradcheck.differences import Evaluation
from voiceclone_cli.checks.gradcheck.export import write_export
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS

PORT = (ROOT / "examples" / "ggml_vocoder.c").read_text()
LIST_TENSORS = r"""
#include <stdio.h>
#include "ggml-cpu.h"
#include "gguf.h"
int main(int argc, char **argv) {
    struct ggml_context *c;
    if (!gguf_init_from_file(argv[1], (struct gguf_init_params){.ctx = &c})) return 1;
    for (struct ggml_tensor *t = ggml_get_first_tensor(c); t; t = ggml_get_next_tensor(c, t))
        printf("%s|%d|%.9g\n", t->name, (int) t->ne[0], t->type == GGML_TYPE_F32 && t->ne[0]
            ? ggml_get_f32_1d(t, ggml_nelements(t) - 1) : 0);
}
"""


def test_it_holds_what_the_npz_holds(cli, tmp_path):
    for form in ("npz", "gguf"):
        run = cli("gradcheck", "--component", "convnext", "--export", ".", "--export-format", form)
        assert run.code == 0
    reader = GGUFReader(tmp_path / "convnext.gguf")
    with np.load(tmp_path / "convnext.npz") as npz:
        assert {tensor.name for tensor in reader.tensors} == {*npz} - {"version", "manifest"}
        for tensor in reader.tensors:
            np.testing.assert_array_equal(tensor.data, npz[tensor.name].astype(np.float32))
            assert tuple(tensor.shape) == npz[tensor.name].shape[::-1]
    assert "ne[0] = channels" in reader.fields["voiceclone.axis_order"].contents()
    assert reader.fields["voiceclone.dilation-4.depthwise.dilation"].contents() == 4
    assert reader.fields["voiceclone.version"].contents() == 1


def awkward_points():
    x = np.arange(48.0).reshape(2, 2, 2, 2, 3)
    return [
        Evaluation(Case(f"/{n}/{'é' * 40}", None, {"x": x}, {"rates": [4, 2]}), x, x, {"x": x})
        for n in ("first", "second")
    ]


def test_long_names_and_a_fifth_axis_are_made_to_fit(tmp_path):
    reader = GGUFReader(
        write_export(tmp_path, COMPONENTS["gelu"], awkward_points(), 0, True, "gguf")
    )
    listed = json.loads(reader.fields["voiceclone.manifest"].contents())["tensors"]
    tensors = {tensor.name: tensor.data for tensor in reader.tensors}
    assert len(tensors) == len(listed) == 8 and max(len(name.encode()) for name in tensors) < 64
    for entry in listed.values():
        assert (tensors[entry["name"]].shape, entry["shape"]) == ((4, 2, 2, 3), [2, 2, 2, 2, 3])
    assert reader.fields[f"voiceclone./first/{'é' * 40}.rates"].contents() == [4, 2]


@pytest.mark.slow
def test_real_ggml_reads_every_component(compile_c, tmp_path):
    program = compile_c(LIST_TENSORS, tmp_path / "list")
    for name, component in COMPONENTS.items():
        points = awkward_points()
        for case in component.cases(Draw(0)):
            y = np.asarray(case.op(*case.inputs.values())[0])
            points.append(Evaluation(case, y, y, dict(case.inputs)))
        path = write_export(tmp_path, component, points, 0, True, "gguf")
        lines = subprocess.check_output([program, path], text=True).splitlines()
        read = {key: rest for key, *rest in (line.split("|") for line in lines)}
        listed = json.loads(GGUFReader(path).fields["voiceclone.manifest"].contents())["tensors"]
        for point in points:
            width, last = read[listed[f"{point.case.name}/output"]["name"]]
            output = np.atleast_1d(point.output).astype(np.float32)
            assert (int(width), np.float32(last)) == (output.shape[-1], output.flat[-1]), name


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("", "", "PASS: 25 layers"),
        ('weight(b, ".gamma")', 'ggml_mean(ctx, weight(b, ".gamma"))', "output of blocks.0,"),
        # The right value, but below 0 the slope is lost: the oracle's copy of x is a constant.
        (
            "ggml_sub(ctx, x, positive)",
            'ggml_neg(ctx, ggml_relu(ctx, ggml_neg(ctx, stored("layers/", "head", "/output"))))',
            "gradient of head,",
        ),
    ],
)
def test_the_example_port(compile_c, tmp_path, right, wrong, said):
    [oracle] = gradcheck("vocoder", export=tmp_path, export_format="gguf", layers=True).exported
    assert right in PORT
    port = compile_c(PORT.replace(right, wrong), tmp_path / "port", "-Wall", "-Werror")
    run = subprocess.run([port, oracle], capture_output=True, text=True)
    assert said in run.stdout and run.returncode == (0 if said.startswith("PASS") else 1)
