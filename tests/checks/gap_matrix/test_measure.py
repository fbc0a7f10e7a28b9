"""`gap-matrix --ggml`, on a real ggml and on builds of it with faults planted."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from voiceclone_cli.checks.gap_matrix import child, library, probes, recipes
from voiceclone_cli.checks.gap_matrix.builder import Probe
from voiceclone_cli.checks.gap_matrix.ggml import load_ggml
from voiceclone_cli.checks.gap_matrix.measure import Bench, run_probe
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.checks.gradcheck.components import supertonic
from voiceclone_cli.checks.miniatures.graph_builder import GraphBuilder
from voiceclone_cli.ops.arithmetic import divide, subtract
from voiceclone_cli.ops.gelu import gelu

STATED = load_ggml()
PRELUDE = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include "ggml-cpu.h"
typedef struct ggml_tensor *T;
typedef struct ggml_context *C;
"""


@pytest.fixture
def patched(ggml, compile_c, tmp_path):
    """A build with no other backend, in which the given C functions replace ggml's."""

    def build(source=""):
        folder = tmp_path / "build" / "lib"
        folder.mkdir(parents=True)
        (folder / "libggml-base.so").symlink_to(ggml / "libggml-base.so")
        compile_c(PRELUDE + source, folder / "libggml-cpu.so", "-shared", "-fPIC")
        return folder

    return build


def save_graph(path, *ops):
    node = GraphBuilder()
    x = node.input("x", [3])
    for op in ops:
        x = node(op, x)
    node.save(path, "y", [3])
    return path


def test_every_op_in_a_table_has_a_probe_and_every_gap_a_recipe():
    rows = [row for path in STATED.paths.values() for row in path.rows]
    on_paths = {op for row in rows for op in STATED.ops_of(row)}
    mapped = {op for ops in STATED.onnx.values() for op in ops}
    assert on_paths | mapped <= dict(probes.op_probes(Draw(0))).keys()
    assert on_paths & STATED.missing <= {op for r in STATED.recipes for op in r.closes}
    assert all(STATED.missing.issuperset(recipe.closes) for recipe in STATED.recipes)
    assert {r.name for r in STATED.recipes} == dict(probes.recipe_probes(Draw(0))).keys()


def test_the_gelu_recipe_is_within_its_stated_error():
    x = np.concatenate([np.linspace(-12, 12, 100_003), np.linspace(-1000, 1000, 1001)])
    p = np.polynomial.Polynomial(recipes.GELU_POLYNOMIAL)
    gate = expit(x * p(x**2))
    slope = gate + x * gate * (1 - gate) * (p(x**2) + 2 * x**2 * p.deriv()(x**2))
    value, pullback = gelu(x)
    error = max(np.abs(x * gate - value).max(), np.abs(slope - pullback(np.ones_like(x))).max())
    [stated] = (recipe.error for recipe in STATED.recipes if recipe.name == "GELU_ERF")
    assert stated / 2 < error < stated
    assert p(x**2).min() > 1.5


def test_we_call_each_function_as_the_headers_declare_it(ggml):
    headers = "".join(path.read_text() for path in (ggml.parent / "include").glob("ggml*.h"))
    assert library.differences(headers) == []
    assert all(re.search(rf"\b{name} *\(", headers) for name in child.SIGNATURES)
    assert library.differences(headers.replace("float negative_slope", "double s")) == [
        "ggml_leaky_relu"
    ]


@pytest.mark.slow
def test_ggml_toml_agrees_with_every_measurement(patched):
    bench = Bench(patched())
    measured = {op: bench.ops([op]).status for op, _ in probes.op_probes(Draw(0))}
    assert measured == {op: "MISSING" if op in STATED.missing else "OK" for op in measured}
    assert measured.keys() <= STATED.missing | STATED.differentiable


@pytest.mark.slow
def test_both_vocoders_tables_and_their_recipes(cli, ggml):
    run = cli("gap-matrix", "--path", "all", "--ggml", ggml, "--json")
    matrix = json.loads(run.out)
    assert (run.code, matrix["build"]["faults"]) == (0, [])
    assert (ggml / f"libggml-base.so.{matrix['build']['version']}").exists()
    for row in (row for path in matrix["paths"] for row in path["rows"]):
        status = "OK" if row["graph_backward"] == "OK" else "MISSING"
        assert row["measured"]["graph_backward"] == row["measured"]["status"] == status
        assert row["measured"]["backends"]["metal"] == "not built"
    errors = {recipe["name"]: recipe["measured"]["error"] for recipe in matrix["recipes"]}
    assert errors.keys() == {r.name for r in STATED.recipes} - {"reflect or zero pad"}
    assert 0 < errors["ConvNeXt block"] < 2e-6
    assert "MEAN of a tensor that is also used later" in matrix["build"]["limits"]


def test_the_recipes_for_each_mode_of_padding_hold(patched):
    bench = Bench(patched())
    assert {bench.recipe(name, 0).status for name in ("edge pad", "reflect or zero pad")} == {"OK"}


def test_what_the_docs_offer_for_the_forms_that_abort(ggml):
    real, draw = library.open_library(ggml), Draw(0)
    full, row = draw(probes.FRAMES, probes.CHANNELS), draw(probes.CHANNELS)
    forms = dict(probes.limit_probes(Draw(0)))
    turned = forms["PERMUTE or TRANSPOSE straight after CONT"].ours
    column = draw.positive(probes.FRAMES, 1)

    def packed(g, x):
        return g.transpose(g.reshape_2d(x, *full.shape[::-1]))

    def times_row(x):
        y, pullback = turned(x * row)
        return y, lambda grad: pullback(grad) * row

    for probe in [
        Probe(
            column, lambda g, x: g.sub(full, g.repeat(x, full)), lambda x: subtract(full, x)[::2]
        ),
        Probe(column, lambda g, x: g.div(full, g.repeat(x, full)), lambda x: divide(full, x)[::2]),
        Probe(full, lambda g, x: packed(g, g.cont(x)), turned),
        Probe(full, lambda g, x: packed(g, g.mul(x, row)), times_row),
    ]:
        assert run_probe(real, probe).status == "OK"


@pytest.mark.slow
def test_a_convnext_block_of_supertonics_width(ggml, monkeypatch):
    for name, size in {"WIDTH": 512, "INNER": 2048, "KERNEL": 7, "DILATIONS": (4,)}.items():
        monkeypatch.setattr(supertonic, name, size)
    case = next(supertonic.convnext_cases(draw := Draw(5)))
    probe = Probe(draw(30, 512), lambda g, x: recipes.convnext(g, x, 30, case.constants), case.op)
    real = library.open_library(ggml)
    assert run_probe(real, probe).error < 2e-6

    one_gamma = case.constants | {"gamma": np.full(512, case.constants["gamma"][0])}
    wrong = replace(probe, theirs=lambda g, x: recipes.convnext(g, x, 30, one_gamma))
    assert run_probe(real, wrong).status == "WRONG"


@pytest.mark.slow
@pytest.mark.parametrize("form", ["table", "markdown"])
def test_a_graphs_table_shows_what_this_build_does(cli, patched, tmp_path, form):
    folder = patched("""
        // The right value, but a slope that is 1 too large.
        T ggml_exp(C c, T x) {
            T y = ggml_unary(c, x, GGML_UNARY_OP_EXP), same = ggml_dup_tensor(c, x);
            float *to = ggml_get_data(same), *from = ggml_get_data(x);
            for (int i = 0; i < ggml_nelements(x); i++) to[i] = from[i];
            return ggml_add(c, y, ggml_sub(c, x, same));
        }
        // A gap that its author has closed.
        T ggml_sigmoid(C c, T x) { return ggml_div(c, ggml_silu(c, x), x); }
    """)
    graph = save_graph(tmp_path / "g.onnx", "Exp", "Sigmoid", "Tanh", "Atan")
    run = cli("gap-matrix", "--onnx", graph, "--ggml", folder, "--format", form)
    lines = [" ".join(line.replace("|", " ").split()) for line in run.out.splitlines()]
    assert {
        "Exp 1 EXP OK WRONG OK",
        "Sigmoid 1 SIGMOID MISSING OK OK",
        "Tanh 1 TANH MISSING MISSING OK",
        "Atan 1 unknown unknown OK",
        "Exp not built not built not built not built",
        "On the gradient's path, ggml lacks: Tanh.",
    } <= set(lines)
    assert "EXP: the gradient is off" in run.out
    assert run.code == 1 and "gradient for EXP." in run.err


def test_a_recipe_that_does_not_hold_exits_1(cli, patched, tmp_path):
    folder = patched("T ggml_soft_max(C c, T x) { return ggml_soft_max_ext(c, x, 0, 1.01f, 0); }")
    run = cli("gap-matrix", "--onnx", save_graph(tmp_path / "g.onnx", "Tanh"), "--ggml", folder)
    assert run.code == 1 and "the recipe for TANH" in run.err


def test_a_probe_has_a_time_limit_and_leaves_no_core(patched, monkeypatch):
    resource = pytest.importorskip("resource")
    bench = Bench(patched("""
        T ggml_sin(C c, T x) { sleep(60); return x; }
        T ggml_cos(C c, T x) {
            struct rlimit core;
            getrlimit(RLIMIT_CORE, &core);
            fprintf(stderr, "cores of %ld bytes", (long) core.rlim_cur);
            abort();
        }
    """))  # fmt: skip
    limits = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (limits[1], limits[1]))
    try:
        assert bench.ops(["COS"]).detail == "COS: cores of 0 bytes"
    finally:
        resource.setrlimit(resource.RLIMIT_CORE, limits)
    monkeypatch.setattr(library, "TIME_LIMIT", 0.5)
    late = bench.ops(["SIN"])
    assert (late.status, late.detail) == ("MISSING", "SIN: no answer in 0.5 s")


def test_each_backend_is_asked(patched, compile_c):
    folder = patched()
    sources = {
        "cuda": "void *ggml_backend_cuda_reg(void) { return ggml_backend_cpu_reg(); }",
        "vulkan": "void *ggml_backend_init(void) { return 0; }",
    }
    for name, source in sources.items():
        compile_c(PRELUDE + source, folder / f"libggml-{name}.so", "-shared", "-fPIC")
    (folder / "libggml-opencl.so").write_text("not a library")
    bench = Bench(folder)
    others = {"metal": "not built", "vulkan": "no device", "opencl": "does not load"}
    assert bench.ops(["MUL_MAT"]).backends == {"cuda": "OK"} | others
    assert bench.ops(["ADD", "NORM"]).backends == {"cuda": "forward only"} | others


def test_a_portable_build_gets_the_cpu_library_that_rates_itself_best(patched, compile_c):
    folder = patched("int ggml_backend_score(void) { return 2; }")
    (folder / "libggml-cpu.so").rename(folder / "libggml-cpu-haswell.so")
    unfit = "int ggml_backend_score(void) { return 0; } T ggml_sum(C c, T x) { abort(); }"
    for name in ("alderlake", "icelake"):
        compile_c(PRELUDE + unfit, folder / f"libggml-cpu-{name}.so", "-shared", "-fPIC")
    assert Bench(folder).ops(["SIN"]).status == "OK"


def test_an_unknown_version_needs_headers_that_we_agree_with(cli, ggml, patched):
    folder = patched('const char *ggml_version(void) { return "7.0.0"; }')
    run = cli("gap-matrix", "--ggml", folder)
    assert (run.code, run.out) == (2, "")
    assert "ggml 7.0.0, whose interface voiceclone does not know. Use ggml 0.9 to" in run.err

    include = folder.parent / "include"
    include.mkdir()
    for header in (ggml.parent / "include").glob("ggml*.h"):
        shutil.copy(header, include)
    assert library.open_library(folder).version == "7.0.0"
    header = include / "ggml.h"
    header.write_text(header.read_text().replace("ggml_set_param(", "ggml_set_param(int slot, "))
    run = cli("gap-matrix", "--ggml", folder)
    assert (run.code, run.out) == (2, "") and "declares ggml_set_param in a way" in run.err


def test_the_headers_of_a_build_tree_are_found(ggml, patched):
    folder = patched('const char *ggml_version(void) { return "7.0.0"; }')
    (folder.parents[1] / "ggml").mkdir()
    (folder.parents[1] / "ggml" / "include").symlink_to(ggml.parent / "include")
    assert library.open_library(folder).version == "7.0.0"


def test_a_build_that_runs_nothing_gives_no_table(cli, patched):
    run = cli("gap-matrix", "--ggml", patched("T ggml_sum(C c, T x) { abort(); }"))
    assert (run.code, run.out) == (2, "") and "cannot differentiate even a sum" in run.err


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (None, "cannot be read"),
        ([], "holds no libggml-base. Build ggml with"),
        (["libggml-base.so"], "holds no libggml-cpu"),
        (["lib/libggml-base.so"], "Give env/lib."),
        (["libggml-base.so", "libggml-cpu.so"], "cannot be used"),
    ],
)
def test_a_folder_with_no_library_exits_2(cli, tmp_path, files, message):
    if files is not None:
        (tmp_path / "env/lib").mkdir(parents=True)
    for name in files or ():
        (tmp_path / "env" / name).write_text("not a library")
    run = cli("gap-matrix", "--ggml", "env")
    assert (run.code, run.out) == (2, "") and message in run.err
