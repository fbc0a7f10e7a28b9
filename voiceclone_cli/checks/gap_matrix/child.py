"""The child process that loads ggml. It is separate because ggml aborts on a missing op.

It reads one request as JSON, and writes each fact as a line of JSON as soon as it is known, so the
parent can tell how far it got. It imports only the standard library, and so starts quickly.
"""

import ctypes
import json
import os
import sys
from collections.abc import Iterator
from typing import Any

Facts = Iterator[dict[str, Any]]

# Each function's result type, then its parameters'. No struct is read, so layouts do not matter.
CORE = {
    "ggml_version": "text",
    "ggml_commit": "text",
    "ggml_init": "pointer ggml_init_params",
    "ggml_new_tensor_4d": "pointer pointer int int64_t int64_t int64_t int64_t",
    "ggml_get_data": "pointer pointer",
    "ggml_nbytes": "size_t pointer",
    "ggml_nelements": "int64_t pointer",
    "ggml_set_param": "void pointer",
    "ggml_set_loss": "void pointer",
    "ggml_new_graph_custom": "pointer pointer size_t bool",
    "ggml_build_forward_expand": "void pointer pointer",
    "ggml_build_backward_expand": "void pointer pointer pointer",
    "ggml_graph_get_grad": "pointer pointer pointer",
    "ggml_graph_reset": "void pointer",
    "ggml_graph_n_nodes": "int pointer",
    "ggml_graph_node": "pointer pointer int",
    "ggml_graph_compute_with_ctx": "int pointer pointer int",
    "ggml_backend_reg_dev_count": "size_t pointer",
    "ggml_backend_reg_dev_get": "pointer pointer size_t",
    "ggml_backend_dev_supports_op": "bool pointer pointer",
}
# An op returns a tensor, and takes the context, a tensor, and then these.
_OPS = {
    "": """abs cont cos cumsum dup exp gelu_erf log mean neg relu sigmoid silu sin soft_max
        softplus sqr sqrt step sum sum_rows tanh transpose""",
    "pointer": "add cpy div get_rows mul mul_mat repeat sub",
    "float": "norm rms_norm scale",
    "float bool": "leaky_relu",
    "float float": "clamp",
    "pointer int": "concat",
    "pointer int int int": "conv_1d conv_transpose_1d",
    "pointer int int int int int int bool int": "im2col",
    "pointer int pointer": "map_custom1",
    "int int int int": "pad permute",
    "int int int int int float float": "pool_2d",
    "int64_t int64_t": "reshape_2d",
    "int64_t int64_t int64_t": "reshape_3d",
    "int64_t int64_t size_t size_t": "view_2d",
}
SIGNATURES = CORE | {
    f"ggml_{op}": f"pointer pointer pointer {rest}".strip()
    for rest, ops in _OPS.items()
    for op in ops.split()
}

_ARENA_BYTES, _GRAPH_NODES = 2**28, 2048  # only the pages that are written take up memory
_REGISTERED_AS = {"vulkan": "vk", "hip": "cuda", "musa": "cuda"}


class _InitParams(ctypes.Structure):
    _fields_ = (
        ("mem_size", ctypes.c_size_t),
        ("mem_buffer", ctypes.c_void_p),
        ("no_alloc", ctypes.c_bool),
    )


_TYPES: dict[str, Any] = {
    "void": None,
    "bool": ctypes.c_bool,
    "int": ctypes.c_int,
    "int64_t": ctypes.c_int64,
    "size_t": ctypes.c_size_t,
    "float": ctypes.c_float,
    "text": ctypes.c_char_p,
    "pointer": ctypes.c_void_p,
    "ggml_init_params": _InitParams,
}


class GgmlFunctions:
    """`ggml.add` is the C function `ggml_add`."""

    def __init__(self, base: str, cpus: list[str]) -> None:
        ctypes.CDLL(base, ctypes.RTLD_GLOBAL)
        # A portable build has one CPU library for each instruction set, and each rates itself.
        self._library = max(
            map(ctypes.CDLL, cpus), key=lambda cpu: getattr(cpu, "ggml_backend_score", int)()
        )

    def __getattr__(self, name: str) -> Any:
        function = self._library[f"ggml_{name}"]  # also searches the base, which it links
        function.restype, *parameters = (_TYPES[t] for t in SIGNATURES[f"ggml_{name}"].split())
        function.argtypes = parameters
        return function


def identify(ggml: GgmlFunctions) -> Facts:
    for name in CORE:
        getattr(ggml, name.removeprefix("ggml_"))
    yield {"version": ggml.version().decode(), "commit": ggml.commit().decode()}


def count_devices(ggml: GgmlFunctions, backend: list[str]) -> Facts:
    yield {"devices": len(_devices(ggml, *backend))}


def differentiate(ggml: GgmlFunctions, calls: list[Any], cotangent: Any) -> Facts:
    """The gradient of sum(y x cotangent), where the first call makes x and the last y."""
    context, graph, x, y = _forward(ggml, calls)
    output = _add_loss(ggml, context, graph, y, cotangent)
    ggml.build_backward_expand(context, graph, None)
    gradient = ggml.cont(context, ggml.graph_get_grad(graph, x) or ggml.scale(context, x, 0))
    ggml.build_forward_expand(graph, gradient)
    yield {"built": True}

    ggml.graph_reset(graph)
    if status := ggml.graph_compute_with_ctx(context, graph, 1):
        sys.exit(f"ggml_graph_compute gave status {status}")
    for name, tensor in {"output": output, "gradient": gradient}.items():
        yield {name: ctypes.string_at(ggml.get_data(tensor), ggml.nbytes(tensor)).hex()}


def ask(ggml: GgmlFunctions, calls: list[Any], cotangent: Any, backend: list[str]) -> Facts:
    """Whether a device claims every node of the forward graph, and then of the backward one."""
    device = _devices(ggml, *backend)[0]
    context, graph, x, y = _forward(ggml, calls)

    def nodes() -> list[int]:
        return [ggml.graph_node(graph, i) for i in range(ggml.graph_n_nodes(graph))]

    def supports(some: list[int]) -> bool:
        return all(ggml.backend_dev_supports_op(device, node) for node in some if node != x)

    yield {"forward": supports(nodes())}
    _add_loss(ggml, context, graph, y, cotangent)
    ggml.build_backward_expand(context, graph, None)
    after_loss = nodes().index(ggml.graph_get_grad(graph, y)) + 1
    yield {"backward": supports(nodes()[after_loss:])}


def _forward(ggml: GgmlFunctions, calls: list[Any]) -> tuple[int, int, int, int]:
    context, tensors = ggml.init(_InitParams(_ARENA_BYTES)), list[int]()
    for op, *arguments in calls:
        if op == "constant":
            tensors.append(_constant(ggml, context, *arguments))
        else:
            values = (tensors[a["index"]] if isinstance(a, dict) else a for a in arguments)
            tensors.append(getattr(ggml, op)(context, *values))
    graph = ggml.new_graph_custom(context, _GRAPH_NODES, True)
    ggml.set_param(tensors[0])
    ggml.build_forward_expand(graph, tensors[-1])
    return context, graph, tensors[0], tensors[-1]


def _add_loss(ggml: GgmlFunctions, context: int, graph: int, y: int, cotangent: Any) -> int:
    flat = ggml.reshape_2d(context, ggml.cont(context, y), ggml.nelements(y), 1)
    loss = ggml.sum(context, ggml.mul(context, flat, _constant(ggml, context, *cotangent)))
    ggml.set_loss(loss)
    ggml.build_forward_expand(graph, loss)
    return flat


def _constant(ggml: GgmlFunctions, context: int, kind: int, sizes: list[int], digits: str) -> int:
    tensor, content = ggml.new_tensor_4d(context, kind, *sizes), bytes.fromhex(digits)
    ctypes.memmove(ggml.get_data(tensor), content, len(content))
    return tensor


def _devices(ggml: GgmlFunctions, name: str, path: str) -> list[int]:
    library = ctypes.CDLL(path)
    linked = f"ggml_backend_{_REGISTERED_AS.get(name, name)}_reg"
    register = library[linked if hasattr(library, linked) else "ggml_backend_init"]
    register.restype = ctypes.c_void_p
    registry = register()
    count = ggml.backend_reg_dev_count(registry) if registry else 0
    return [ggml.backend_reg_dev_get(registry, index) for index in range(count)]


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever ggml prints stays out of the answers
    request = json.load(sys.stdin)
    tasks: dict[str, Any] = {f.__name__: f for f in (identify, count_devices, differentiate, ask)}
    try:
        ggml = GgmlFunctions(request.pop("base"), request.pop("cpus"))
        for fact in tasks[request.pop("task")](ggml, **request):
            print(json.dumps(fact), file=answers, flush=True)
    except (OSError, AttributeError) as error:  # a library or a function is not there
        sys.exit(str(error))


if __name__ == "__main__":
    main()
