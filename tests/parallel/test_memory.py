from concurrent.futures import ThreadPoolExecutor

import numpy as np

from voiceclone_cli.parallel.memory import workspace


def test_a_workspace_is_reused_only_by_its_own_name_and_thread():
    first = workspace("a", (10, 10), np.float64)
    assert np.shares_memory(first, workspace("a", (7,), np.float32))
    assert not np.shares_memory(first, workspace("b", (7,), np.float32))
    with ThreadPoolExecutor(1) as pool:
        assert not np.shares_memory(first, pool.submit(workspace, "a", (7,), np.float32).result())


def test_a_workspace_grows_and_stays_aligned():
    for size in (1, 1000, 3, 100_000):
        array = workspace("c", (size,), np.float32)
        assert (array.shape, array.ctypes.data % 64) == ((size,), 0)
