"""Keeping the configs of earlier releases readable."""

from pathlib import Path
from typing import Any

from voiceclone_cli.base.events import notify

_RETIRED = """
    warm_up final_rate betas sharing largest_gradient crop_share prompts check_every patience
    start_presets pooling views room_noise spectral_weight reconstruction_weight pitch_weight
    guard_weight offset_weight largest_term flow_steps
"""


def drop_retired_keys(table: dict[str, Any], path: Path) -> None:
    """Take out the settings that are now a model family's own, and name them in a notice."""
    dropped = ["[adapter]"] if table.pop("adapter", None) is not None else []
    for group in ("recipes", "models"):
        sections = table.get(group)
        for name, section in sections.items() if isinstance(sections, dict) else ():
            for key in _RETIRED.split() if isinstance(section, dict) else ():
                if section.pop(key, None) is not None:
                    dropped.append(f"{group}.{name}.{key}")
    if dropped:
        keys = ", ".join(dropped)
        notify("left out", f"{path} has settings that no longer act: {keys}. Remove them.")
