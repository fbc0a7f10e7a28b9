"""Whatever is in a file, reading it ends in a result or in our own error."""

import pytest

from tests.fuzz.targets import TARGETS, read_damaged
from voiceclone_cli.base.errors import InputError


@pytest.mark.parametrize("target", TARGETS)
def test_the_undamaged_file_is_read(target, tmp_path):
    for seed in range(10):
        read_damaged(target, seed, tmp_path, edits=0)


@pytest.mark.parametrize("target", TARGETS)
def test_a_damaged_file_is_read_or_refused_by_name(target, tmp_path):
    refusals = []
    for seed in range(100):
        try:
            read_damaged(target, seed, tmp_path)
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert [message for message in refusals if str(tmp_path) not in message] == []
