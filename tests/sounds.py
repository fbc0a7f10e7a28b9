"""Audio for the tests."""

import av
import numpy as np
import soundfile

RATE = 16_000  # of `tune` and `speech_of_person`


def vowel(rate=48000, seconds=2.0):
    t = np.arange(round(rate * seconds)) / rate
    harmonics = sum(np.sin(2 * np.pi * 140 * k * t + k) / k for k in range(1, 12))
    return (0.2 * harmonics * np.sin(np.pi * t / seconds) ** 2).astype(np.float32)


def saved(path, samples, rate=48000, subtype="FLOAT", container="WAV"):
    soundfile.write(path, samples, rate, subtype, format=container)
    return path


def saved_by_av(path, samples, rate=48000, codec="aac", video_seconds=0, **options):
    """As a phone or a browser would. `samples` is [samples] or [samples, channels]."""
    samples = np.asarray(samples, np.float32).reshape(len(samples), -1)
    layout = f"{samples.shape[1]}c"
    with av.open(str(path), "w", container_options=options) as file:
        video = file.add_stream("mpeg4", 5, width=16, height=16) if video_seconds else None
        sound = file.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.rate, frame.pts = rate, 0
        file.mux(sound.encode(frame) + sound.encode())
        if video:
            picture = np.zeros((16, 16, 3), np.uint8)
            for _ in range(5 * video_seconds):
                file.mux(video.encode(av.VideoFrame.from_ndarray(picture)))
            file.mux(video.encode())
    return path


def tune(seconds):
    """Plucked chords, two a second."""
    t = np.arange(RATE // 2) / RATE
    chords = []
    for beat in range(2 * seconds):
        notes = 220 * 2 ** ((np.array([0, 4, 7]) + 5 * beat % 12) / 12)
        partials = np.outer(notes, [1, 2, 3]).ravel()
        chords.append(np.sin(2 * np.pi * np.outer(t, partials)).sum(axis=1) * np.exp(-3 * t) / 40)
    return np.concatenate(chords).astype(np.float32)


def speech_of_person(shared, person):
    paths = sorted((shared / "speech" / str(person)).glob("*.flac"))
    return [soundfile.read(path, dtype="float32")[0] for path in paths]
