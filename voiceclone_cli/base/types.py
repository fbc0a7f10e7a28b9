"""The shape that everything differentiable has.

An op returns its output, then one pullback for each input that can have a gradient. A caller
keeps only the pullbacks that it needs, and the arrays that the others hold are freed at once.
No op or pullback writes to its argument.
"""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = dict[str, Array]
Pullback = Callable[[Array], Array]
Vjp = tuple[Array, Pullback]  # a value, and its vector-Jacobian product
BinaryVjp = tuple[Array, Pullback, Pullback]
PairVjp = tuple[Array, Callable[[Array], tuple[Array, Array]]]  # one pullback for two inputs
Op = Callable[[Array], Vjp]
