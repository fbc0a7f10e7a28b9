"""How a voice is fitted into Supertonic.

None of it has been tuned on the released weights. The budget, the rate and the length of the
prompts follow other projects' working recipes, and the loss follows Kokoro's.
"""

from voiceclone_cli.tts.recipe import Recipe

FLOW_STEPS = 5  # of the vector estimator, while fitting

RECIPE = Recipe(
    steps=3000,
    learning_rate=2e-4,
    speed=1.05,
    start_presets=1,
    fastest=1.2,
    sentences_per_prompt=2,
    momentum=0.9,
    final_rate=0.1,  # an update keeps its length as the gradient fades, so the rate must fall
    check_every=25,
    views=4,
    spectral_weight=1,
    pitch_weight=2,
    guard_weight=1,
    largest_term=1,
)
