"""Which stages a run has, and how many steps each gets."""

import math
from collections.abc import Sequence

from msgspec import structs

from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.stage import Stage
from voiceclone_cli.enrollment.stages.adapter import AdapterStage
from voiceclone_cli.enrollment.stages.style import StyleStage
from voiceclone_cli.enrollment.state import State
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript


def plan_stages(
    job: Job, models: Models, target: Target, transcript: Transcript, resumed: Sequence[State]
) -> list[Stage]:
    """`--steps` is shared out in the proportion that the config has."""
    recipe, adaptation = models.tts.recipe, models.config.adapter
    for_style, for_adapter = recipe.steps, 0
    # Fitted to a mean spectrum alone, an adapter makes the likeness worse.
    if (
        job.adapt
        and models.tts.takes_adapter
        and (transcript.can_be_aligned or not target.is_spectral)
    ):
        speech = sum(clip.speech_seconds for clip in target.reference.clips)
        grown = round(adaptation.steps * math.sqrt(max(speech / 10, 1)))
        for_adapter = min(grown, adaptation.most_steps)
        if target.is_spectral:
            # Copying is then all there is to learn from. The adapter copies better than the style,
            # and with no encoder to fool, it can move faster.
            for_style, for_adapter = for_style // 3, for_adapter + for_style - for_style // 3
            adaptation = structs.replace(adaptation, learning_rate=1.6 * adaptation.learning_rate)
    if models.steps is not None:
        share = for_adapter / max(for_style + for_adapter, 1)
        left = models.steps - (resumed[0].step if resumed else 0)
        for_adapter = max(min(int(share * models.steps), left), 0)
        for_style = models.steps - for_adapter

    style = StyleStage(
        models, structs.replace(recipe, steps=for_style), target, transcript, job.keep_pace
    )
    if not for_adapter:
        return [style]
    return [style, AdapterStage(style, structs.replace(adaptation, steps=for_adapter))]
