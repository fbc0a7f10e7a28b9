"""The shape that everything differentiable has.

An op returns its output, then one pullback for each input that can have a gradient. A caller
keeps only the pullbacks that it needs, and the arrays that the others hold are freed at once.
No op or pullback writes to its argument.
"""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Pullback = Callable[[Array], Array]
Unary = tuple[Array, Pullback]
Binary = tuple[Array, Pullback, Pullback]
Op = Callable[[Array], Unary]
