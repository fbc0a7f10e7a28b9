"""Ways to damage a file at each of its levels: bytes, pickle instructions, values, table cells.

Each returns a `Damage`, which makes a given number of random edits and gives the file's content.
"""

import math
import pickle
import pickletools
from collections.abc import Callable
from itertools import pairwise
from random import Random

from tests.nsf_support import zip_bytes

Damage = Callable[[Random, int], bytes]

_NUMBERS = [0, 1, -1, 2, 3, 255, 2**31, 2**47, 2**63, 10**400, 0.5, 1e39, math.inf, math.nan]
_VALUES = [*_NUMBERS, None, True, "", "0", "F16", "BF16", "\0", "\ud7ff", [], {}, [[]], [0, 2**40]]
_INSTRUCTIONS = [
    *(pickle.dumps(value, 2)[2:-1] for value in _VALUES),
    *(opcode.code.encode("latin-1") for opcode in pickletools.opcodes),
    *(f"ctorch\n{kind}Storage\n".encode() for kind in ("Half", "Bool", "Long", "ComplexFloat")),
]
_CELLS = [*map(str, _NUMBERS), "1e999", "220", "time", "f0", "ms", *'#"\0²,,;\t \n\n\r']


def of_bytes(content) -> Damage:
    def odd(random):
        return random.choice([*b"\0\1\2\x7f\xff019-[]{}:,", *random.randbytes(16)])

    return lambda random, edits: bytes(_edited(bytearray(content), odd, random, edits))


def of_instructions(content) -> Damage:
    """Whole instructions of a pickle, so that the rest of it still parses."""
    starts = [start for *_, start in pickletools.genops(content)]
    pieces = [content[start:end] for start, end in pairwise([*starts, None])]
    return _of_pieces(pieces, _INSTRUCTIONS)


def of_cells(*pieces) -> Damage:
    return _of_pieces([piece.encode() for piece in pieces], [cell.encode() for cell in _CELLS])


def of_values(document, encode) -> Damage:
    """Values at any depth of a document, which `encode` then writes without fault."""

    def damage(random, edits):
        changed = document
        for _ in range(edits):
            changed = _with_odd_value(changed, random)
        return encode(changed)

    return damage


def either(*damages) -> Damage:
    return lambda random, edits: random.choice(damages)(random, edits)


def in_zip(members, **damages) -> Damage:
    """One member is damaged and then zipped, since damage from outside stops at the checksum."""

    def damage(random, edits):
        name = random.choice(list(damages))
        return zip_bytes(members | {name: damages[name](random, edits)})

    return damage


def _of_pieces(pieces, strangers):
    def odd(random):
        return random.choice(random.choice([pieces, strangers]))

    return lambda random, edits: b"".join(_edited(pieces, odd, random, edits))


def _edited(items, odd, random, edits):
    items = items.copy()
    for _ in range(edits):
        near = int((len(items) + 1) ** random.random()) - 1  # headers and indexes lie at the ends
        at = random.choice([near, len(items) - near, *random.choices(range(len(items) + 1), k=2)])
        removed, inserted = random.choice([(1, 1)] * 12 + [(0, 1), (1, 0), (4, 4), (8, 2), (2, 8)])
        end = len(items) if random.random() < 0.02 else at + removed
        items[at:end] = [odd(random) for _ in range(inserted)]
    return items


def _with_odd_value(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        copy = value.copy()
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.1:
            del copy[key]
        else:
            copy[key] = _with_odd_value(value[key], random)
        return copy
    if isinstance(value, int) and random.random() < 0.5:
        return value + random.choice([-4, -1, 1, 4, value])
    return random.choice([*_VALUES, [value]])
