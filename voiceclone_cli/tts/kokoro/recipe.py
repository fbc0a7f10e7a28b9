"""How a voice is fitted into Kokoro."""

from voiceclone_cli.tts.recipe import Recipe

RECIPE = Recipe(
    steps=32,
    learning_rate=0.185,  # as a share of each layer's spread over the presets
    start_presets=8,
    fastest=1.4,
    crop_share=0.6,
    style_share=0.2,
    momentum=0.7,
    warm_up=2,
    final_rate=0.3,
    averaged_share=0.25,
    views=2,
    models_the_room=True,
    spectral_weight=0.65,
    guard_weight=0.4,
)
