import os

import pytest

from voiceclone_cli.ops.threads import thread_count


@pytest.mark.parametrize("unset", [None, 0])
def test_the_default_is_the_cores_that_the_process_may_use(monkeypatch, unset):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 5, 9}, raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    assert (thread_count(unset), thread_count(7)) == (3, 7)
