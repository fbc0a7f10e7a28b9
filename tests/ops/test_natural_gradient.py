import numpy as np
import pytest

from voiceclone_cli.ops import natural_gradient
from voiceclone_cli.ops.natural_gradient import Layout, update

LAYOUT = Layout(np.ones(6), [], [])


def directions(steps, layout=LAYOUT, momentum=0.5):
    memory, found = {}, []
    for rows in steps:
        direction, memory = update(np.asarray(rows, float), memory, layout, momentum)
        found.append(direction)
    return found, memory


def test_it_is_damped_where_the_spans_pull_against_each_other():
    agreed, disputed = np.ones(6), np.array([1, -1] * 3)
    rows = [agreed + 11 * disputed, agreed - 9 * disputed] * 2  # they add up to 4 of each
    [natural], _ = directions([rows])
    [plain], _ = directions([[np.sum(rows, axis=0)]])
    assert natural @ agreed > 5 * abs(natural @ disputed)
    assert plain @ agreed == pytest.approx(plain @ disputed)


def test_the_size_of_a_gradient_changes_nothing(rng):
    steps = rng.standard_normal((3, 4, 6))
    outsized = steps * np.array([1, 1e6, 1e-3])[:, None, None]
    assert directions(outsized)[0][-1] == pytest.approx(directions(steps)[0][-1])


def test_each_part_moves_by_the_same_share_of_its_rates(rng):
    layout = Layout(np.array([1, 1, 1, 1, 50, 50.0]), [4], [4])
    [direction], _ = directions(rng.standard_normal((1, 3, 6)), layout)
    first, second = (np.sqrt(np.mean(part**2)) for part in np.split(direction, [4]))
    assert second == pytest.approx(50 * first)


def test_only_recent_rows_are_kept_and_their_gram_matrix_follows(monkeypatch, rng):
    monkeypatch.setattr(natural_gradient, "_MEMORY", 2)
    _, memory = directions([rng.standard_normal((spans, 6)) for spans in (2, 3, 4, 5)])
    blocks = [memory[name] for name in sorted(memory) if name.startswith("rows")]
    assert [*map(len, blocks)] == [4, 5]
    kept = np.concatenate(blocks)
    assert memory["gram"] == pytest.approx(kept @ kept.T)
