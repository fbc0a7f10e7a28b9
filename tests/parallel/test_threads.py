import os
from threading import Barrier, Event, get_ident

import pytest

from voiceclone_cli.ops.compose import grad_enabled, no_grad
from voiceclone_cli.parallel.threads import current_threads, spread, thread_count, using_threads

PATIENCE = 30  # seconds, reached only when a test fails


@pytest.mark.parametrize("unset", [None, 0])
def test_the_default_is_the_cores_that_the_process_may_use(monkeypatch, unset):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 5, 9}, raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    assert (thread_count(unset), thread_count(7)) == (3, 7)


def run_at_once(count):
    barrier = Barrier(count, timeout=PATIENCE)
    return sorted(spread(lambda _: barrier.wait(), range(count)))


def test_the_thread_count_is_one_inside_spread_and_restored_after():
    with using_threads(3):
        assert spread(lambda i: (i, current_threads()), range(7)) == [(i, 1) for i in range(7)]
        assert current_threads() == 3


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_work_keeps_its_order_and_is_cut_as_for_one_thread(threads):
    def row(i):
        return spread(lambda j: (i, j, current_threads()), range(i))

    with using_threads(threads):
        assert spread(row, range(30)) == [[(i, j, 1) for j in range(i)] for i in range(30)]
        assert run_at_once(threads) == list(range(threads))


@pytest.mark.parametrize("busy", ["caller", "helper"])
def test_a_thread_that_is_done_helps_the_other(busy):
    caller, both = get_ident(), Barrier(2, timeout=PATIENCE)

    def shared():
        workers = set()

        def note(_):
            workers.add(get_ident())
            Event().wait(0.01)

        spread(note, range(2))
        return len(workers) == 2

    def work(_):
        both.wait()
        if (get_ident() == caller) == (busy == "caller"):
            return any(shared() for _ in range(PATIENCE * 50))
        return False

    with using_threads(2):
        assert any(spread(work, range(2)))


@pytest.mark.parametrize("failing", ["caller", "helper"])
def test_an_error_in_either_thread_reaches_the_caller(failing):
    caller, both = get_ident(), Barrier(2, timeout=PATIENCE)

    def work(_):
        both.wait()  # so that the caller cannot take both pieces
        if (get_ident() == caller) == (failing == "caller"):
            raise ZeroDivisionError(failing)

    with using_threads(2), pytest.raises(ZeroDivisionError, match=failing):
        spread(work, range(2))


def test_a_helper_works_in_the_callers_context():
    both = Barrier(2, timeout=PATIENCE)
    with using_threads(2):
        with no_grad():
            assert not any(spread(lambda _: (both.wait(), grad_enabled.get())[1], range(2)))
        assert all(spread(lambda _: (both.wait(), grad_enabled.get())[1], range(2)))


def test_an_error_in_nested_work_reaches_the_caller_and_costs_no_thread():
    with using_threads(3):
        for failing in range(12):
            with pytest.raises(ZeroDivisionError):
                spread(lambda row: spread(lambda n: 1 / n, row), _rows_with_a_zero(failing))
        assert run_at_once(3) == [0, 1, 2]


def _rows_with_a_zero(position):
    return [range(start - position, start + 6 - position) for start in (0, 6)]
