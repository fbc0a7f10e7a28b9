"""One direction of an LSTM layer."""

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.activations import sigmoid
from voiceclone_cli.ops.linear import Linear


def lstm(x: Array, weight: Array, bias: Array, recurrent: Array, hidden: Array, cell: Array) -> Vjp:
    """[time, batch, inputs] -> [time, batch, hidden], from a constant initial state.

    The weights' columns are the gates in ONNX's order: input, output, forget, candidate.
    """
    drive, pull_drive = Linear(weight, bias)(x)
    steps, batch, size = len(x), x.shape[1], len(recurrent)
    gates = drive.reshape(steps, batch, 4, size)
    y = np.empty((steps, batch, size), x.dtype)
    cells = np.empty((steps + 1, batch, size), x.dtype)
    cells[0] = cell
    for t, gate in enumerate(gates):
        gate += (hidden @ recurrent).reshape(gate.shape)
        gate[:, :3], gate[:, 3] = sigmoid(gate[:, :3])[0], np.tanh(gate[:, 3])
        cells[t + 1] = gate[:, 2] * cells[t] + gate[:, 0] * gate[:, 3]
        hidden = y[t] = gate[:, 1] * np.tanh(cells[t + 1])

    def pullback(grad: Array) -> Array:
        admit, emit, keep, candidate = np.moveaxis(gates, 2, 0)
        squashed = np.tanh(cells[1:])
        hidden_by_cell = emit * (1 - squashed**2)
        d_gates = np.stack(
            [
                candidate * admit * (1 - admit),
                squashed * emit * (1 - emit),
                cells[:-1] * keep * (1 - keep),
                admit * (1 - candidate**2),
            ],
            axis=2,
        )
        d_hidden = d_cell = np.zeros_like(cells[0])
        for t in reversed(range(steps)):
            d_hidden = d_hidden + grad[t]
            d_cell = d_cell + d_hidden * hidden_by_cell[t]
            d_gates[t] *= np.stack([d_cell, d_hidden, d_cell, d_cell], axis=1)
            d_hidden = d_gates[t].reshape(batch, -1) @ recurrent.T
            d_cell = d_cell * keep[t]
        return pull_drive(d_gates.reshape(steps, batch, -1))

    return y, pullback
