import os
import time
from unittest.mock import Mock

import pytest

from voiceclone_cli.base import cache
from voiceclone_cli.base.cache import content_digest


def test_a_digest_follows_content_not_names(tmp_path):
    def digest(**files):
        for name, content in files.items():
            (tmp_path / name).write_text(content)
        return content_digest(tmp_path / name for name in files)

    assert digest(a="xy", b="z") == digest(c="xy", d="z") != digest(a="x", b="yz")


@pytest.fixture
def hashing(monkeypatch):
    """Every file counts as large."""
    monkeypatch.setattr(cache, "_SLOW_TO_HASH", 0)
    monkeypatch.setattr(cache, "sha256_of", spy := Mock(wraps=cache.sha256_of))
    return spy


def test_a_large_file_is_read_again_only_once_it_changes(tmp_path, hashing, monkeypatch):
    monkeypatch.setattr(cache, "_CLOCK_TICK", -1)
    (model := tmp_path / "model").write_bytes(b"old")
    old, dates = content_digest([model]), model.stat()
    assert content_digest([model]) == old
    assert hashing.call_count == 1

    time.sleep(0.05)
    model.write_bytes(b"new")
    if os.name == "posix":  # Windows keeps no date that would still tell
        os.utime(model, ns=(dates.st_atime_ns, dates.st_mtime_ns))  # as `cp -p` would
    assert content_digest([model]) != old


def test_a_file_that_was_just_written_is_always_read(tmp_path, hashing, monkeypatch):
    monkeypatch.setattr(cache, "_CLOCK_TICK", 3600)
    (model := tmp_path / "model").write_bytes(b"old")
    assert content_digest([model]) == content_digest([model])
    assert hashing.call_count == 2


def test_a_damaged_entry_is_made_again(tmp_path, hashing, monkeypatch):
    monkeypatch.setattr(cache, "_CLOCK_TICK", -1)
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path))
    (model := tmp_path / "model").write_bytes(b"old")
    expected = content_digest([model])
    [entry] = (tmp_path / "digests").iterdir()
    entry.write_bytes(b"")
    assert content_digest([model]) == expected


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, hashing, monkeypatch):
    (model := tmp_path / "model").write_bytes(b"old")
    expected = content_digest([model])
    monkeypatch.setattr(cache, "_CLOCK_TICK", -1)
    monkeypatch.setenv("VOICECLONE_CACHE", str(model))
    assert content_digest([model]) == expected
