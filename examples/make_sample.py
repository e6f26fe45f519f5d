"""Makes sample.mp4 and its known timeline, sample.timeline.json.

    pip install piper-tts
    python examples/make_sample.py

The talk has nothing to do with the pictures, so neither gives the other away. The voices are Piper's
`ljspeech` and `john`, from rhasspy/piper-voices on the Hugging Face hub.
"""

import json
import tempfile
import wave
from functools import cache
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import sample_scenes as scenes
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw
from piper import PiperVoice, SynthesisConfig

RATE = 22_050
FPS = 12
SCENE_S = 6
SCENES = [
    (scenes.house, "A red house on a lawn under drifting clouds."),
    (scenes.sailboat, "A sailboat on the sea at sunset."),
    (scenes.rocket, "A rocket flying through a starry sky."),
    (scenes.snowman, "A snowman with a black hat in falling snow."),
    (scenes.car, "A yellow car on a road."),
    (scenes.fish, "An orange fish swimming among weeds."),
    (scenes.cactus, "A green cactus in a desert."),
    (scenes.cake, "A pink cake with five candles."),
]
VOICES = {"woman": "ljspeech", "man": "john"}
# The third and the last line each run across a cut.
LINES = [
    (1.2, "woman", "Did you remember to call your sister this morning?"),
    (7.4, "man", "I tried twice, but nobody picked up the phone."),
    (16.5, "woman", "Then we should write her a letter before the weekend."),
    (25.2, "man", "That is a good idea, but I have lost her address."),
    (31.3, "woman", "Look in the top drawer, under the old tickets."),
    (40.5, "man", "Here it is, exactly where you said it would be."),
]


def struck(hertz, seconds, decay, overtones=(1,)):
    t = np.arange(int(seconds * RATE)) / RATE
    tone = sum(np.sin(2 * np.pi * hertz * ratio * t) / n for n, ratio in enumerate(overtones, 1))
    return tone * np.exp(-decay * t) * np.minimum(1, 400 * t) * np.minimum(1, 30 * (seconds - t))


def bell():
    return np.concatenate([struck(hertz, 1.1, 3, (1, 2.76, 5.4)) for hertz in (659, 523)])


def knocks():
    return np.tile(struck(170, 0.32, 38, (1, 1.6, 2.7, 4.3, 6.1)), 4)


def tune():
    notes = (523, 659, 784, 659, 698, 587, 494, 523)
    return np.concatenate(
        [struck(hertz, 0.36, 5, (1, 2, 3)) + struck(hertz / 4, 0.36, 3, (1, 1.5, 2)) for hertz in notes]
    )


SOUNDS = [(12.8, "A bell rings twice", bell), (21.6, "Four knocks", knocks), (44.6, "A short tune", tune)]


@cache
def voice(name):
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    files = [hf_hub_download("rhasspy/piper-voices", file) for file in (model, f"{model}.json")]
    return PiperVoice.load(*files)


def speak(speaker, text):
    """Trimmed of silence, so that the timeline holds the first and last sound of the words."""
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=1.05)
    chunks = voice(VOICES[speaker]).synthesize(text, steady)
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    audible = np.flatnonzero(np.abs(samples) > 0.02)
    return samples[audible[0] : audible[-1]]


def place(track, start_s, samples, peak):
    first = round(start_s * RATE)
    track[first : first + len(samples)] += peak * samples / np.abs(samples).max()
    return {"start_s": start_s, "end_s": round(start_s + len(samples) / RATE, 2)}


def write_video(path, track):
    with tempfile.TemporaryDirectory() as folder:
        sound = f"{folder}/sound.wav"
        with wave.open(sound, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((track * 32767).astype("<i2").tobytes())
        writer = imageio_ffmpeg.write_frames(
            str(path),
            (scenes.WIDTH, scenes.HEIGHT),
            fps=FPS,
            quality=None,
            macro_block_size=2,
            audio_path=sound,
            audio_codec="aac",
            output_params=["-crf", "26", "-b:a", "64k", "-movflags", "+faststart"],
        )
        writer.send(None)
        for draw, _ in SCENES:
            for frame in range(SCENE_S * FPS):
                canvas = Image.new("RGB", (scenes.WIDTH, scenes.HEIGHT))
                draw(ImageDraw.Draw(canvas), frame / FPS)
                writer.send(canvas.tobytes())
        writer.close()


def main():
    duration_s = SCENE_S * len(SCENES)
    track = np.zeros(duration_s * RATE)
    timeline = {
        "duration_s": duration_s,
        "lines": [
            {**place(track, start_s, speak(speaker, text), 0.8), "speaker": speaker, "text": text}
            for start_s, speaker, text in LINES
        ],
        "sounds": [{**place(track, start_s, make(), 0.5), "text": text} for start_s, text, make in SOUNDS],
        "shots": [
            {"start_s": n * SCENE_S, "end_s": (n + 1) * SCENE_S, "subject": draw.__name__, "text": text}
            for n, (draw, text) in enumerate(SCENES)
        ],
    }
    write_video(Path(__file__).with_name("sample.mp4"), track)
    Path(__file__).with_name("sample.timeline.json").write_text(json.dumps(timeline, indent=2) + "\n")


if __name__ == "__main__":
    main()
