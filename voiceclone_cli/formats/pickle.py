"""Pickles, read as data.

A pickle is a program for a small stack machine. This one imports nothing and calls only the
builders on its allow-list; any other name becomes an inert `Foreign`, so the hooks and settings
in a training checkpoint are ignored. `pickle.Unpickler` is not used, since even behind an
allow-list it lets a file choose the size of an allocation or overflow the C stack.
"""

import pickletools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from voiceclone_cli.base.types import Array

MAX_INSTRUCTIONS = 4_000_000  # a training checkpoint has some 100,000

_LITERAL = re.compile(r"(SHORT_)?(BIN)?(INT|LONG|FLOAT|STRING|BYTES|UNICODE)\d?")
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_NUMPY_TYPE = re.compile(r"[biufO]\d")


@dataclass(frozen=True)
class Foreign:
    """A global that is not on the allow-list, or whatever calling it would have made."""

    name: str


class _UnfilledArray:
    """NumPy pickles an empty array first, and its contents as a later state."""


def _numpy_type(code: str, *_: object) -> np.dtype[Any] | Foreign:
    return np.dtype(code) if _NUMPY_TYPE.fullmatch(code) else Foreign("numpy.dtype")


def _numpy_scalar(dtype: object, content: bytes) -> object:
    return np.frombuffer(content, dtype).item() if isinstance(dtype, np.dtype) else dtype


def _numpy_array(_: int, shape: Any, dtype: object, fortran: bool, content: Any) -> Array | Foreign:
    if not isinstance(dtype, np.dtype):
        return Foreign("numpy.ndarray")
    if dtype.hasobject:
        return np.fromiter(content, object, len(content)).reshape(shape)
    return np.frombuffer(content, dtype).reshape(shape, order="F" if fortran else "C")


_ALLOWED: dict[str, Any] = {
    "collections.OrderedDict": lambda: {},
    "_codecs.encode": lambda text, _: str.encode(text, "latin-1"),  # how protocol 2 writes bytes
    "numpy.dtype": _numpy_type,
    "numpy.core.multiarray.scalar": _numpy_scalar,
    "numpy.core.multiarray._reconstruct": lambda *_: _UnfilledArray(),
}


def unpickle(
    stream: IO[bytes],
    allowed: Mapping[str, Any] | None = None,
    persistent: Callable[[Any], Any] | None = None,
) -> Any:
    """The next pickle in `stream`. Run it under `bounded.parsing`, which explains a failure."""
    machine = _Machine({**_ALLOWED, **(allowed or {})}, persistent)
    for count, (opcode, argument, _) in enumerate(pickletools.genops(stream)):
        if count > MAX_INSTRUCTIONS:
            raise ValueError(f"it has over {MAX_INSTRUCTIONS:,} pickle instructions")
        machine.step(opcode.name, argument)
    return machine.stack.pop()


class _Machine:
    def __init__(self, allowed: Mapping[str, Any], persistent: Callable[[Any], Any] | None) -> None:
        self.allowed = allowed
        self.persistent = persistent
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}
        self.filled: dict[_UnfilledArray, Any] = {}

    def step(self, instruction: str, argument: Any) -> None:
        push, pop = self.stack.append, self.stack.pop
        match instruction:
            case "PROTO" | "FRAME" | "STOP":
                pass
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                self.memo[argument] = self.stack[-1]
            case "MEMOIZE":
                self.memo[len(self.memo)] = self.stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                value = self.memo[argument]
                push(self.filled[value] if isinstance(value, _UnfilledArray) else value)
            case "MARK":
                self.marks.append(len(self.stack))
            case "EMPTY_LIST" | "EMPTY_SET":
                push([])
            case "EMPTY_DICT":
                push({})
            case "TUPLE" | "FROZENSET":
                push(tuple(self._since_mark()))
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                push(tuple(reversed([pop() for _ in range(int(instruction[-1]))])))
            case "APPEND":
                self._extend([pop()])
            case "APPENDS" | "ADDITEMS":
                self._extend(self._since_mark())
            case "SETITEM":
                self._update([pop(-2), pop()])
            case "SETITEMS":
                self._update(self._since_mark())
            case "GLOBAL":
                push(self._global(*argument.split(" ", 1)))
            case "STACK_GLOBAL":
                push(self._global(pop(-2), pop()))
            case "REDUCE" | "NEWOBJ":
                builder, arguments = pop(-2), pop()
                push(builder if isinstance(builder, Foreign) else builder(*arguments))
            case "BUILD":
                self._build(pop())
            case "BINPERSID" if self.persistent:
                push(self.persistent(pop()))
            case _ if instruction in _CONSTANTS:
                push(_CONSTANTS[instruction])
            case _ if _LITERAL.fullmatch(instruction):
                push(argument)
            case _:
                raise ValueError(f"it uses the pickle instruction {instruction}")

    def _since_mark(self) -> list[Any]:
        mark = self.marks.pop()
        items = self.stack[mark:]
        del self.stack[mark:]
        return items

    def _extend(self, items: list[Any]) -> None:
        if not isinstance(self.stack[-1], Foreign):
            self.stack[-1].extend(items)

    def _update(self, items: list[Any]) -> None:
        if not isinstance(self.stack[-1], Foreign):
            pairs = zip(items[::2], items[1::2], strict=True)
            # Only names are ever looked up, and hashing a nested tuple can take for ever.
            self.stack[-1].update(pair for pair in pairs if isinstance(pair[0], str))

    def _global(self, module: str, name: str) -> Any:
        qualified = ".".join([module[:100], name[:100]]).replace("numpy._core", "numpy.core")
        return self.allowed.get(qualified, Foreign(qualified))

    def _build(self, state: Any) -> None:
        target = self.stack[-1]
        if isinstance(target, _UnfilledArray):
            self.stack[-1] = self.filled[target] = _numpy_array(*state)
        elif isinstance(target, np.dtype) and state[1] == ">":
            raise ValueError("it holds big-endian arrays")
