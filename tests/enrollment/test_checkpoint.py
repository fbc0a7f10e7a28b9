import json

import numpy as np
import pytest

from voiceclone_cli.enrollment.checkpoint import load_checkpoint


@pytest.mark.parametrize(("name", "kept"), [("style", 0), ("style_ttl", 1)])
def test_scores_of_format_1_are_kept_only_where_the_loss_is_the_same(tmp_path, name, kept):
    """Kokoro's has gained terms, so no new voice could beat an old score."""
    checks = [{"step": 1, "loss": 0.1, "similarity": 0.9}]
    history = {"presets": ["a"], "syllable_rate": 4, "similarities": [0.5], "checks": checks}
    inputs = {"recordings": "samples"}
    header = json.dumps({"format": 1, "inputs": inputs, "history": history}).encode()
    names = ("mean", "mean_square", *(f"{role}/{name}" for role in ("start", "voice", "best")))
    arrays = dict.fromkeys(names, np.zeros(2, np.float32))
    np.savez(path := tmp_path / "old.npz", header=np.frombuffer(header, np.uint8), **arrays)
    (state,) = load_checkpoint(path, {"recordings": "bytes"}, "samples")
    assert (state.step, len(state.checks)) == (1, kept)
