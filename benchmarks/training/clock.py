"""Videos whose picture and sound both tell the time, so that a model's input shows where it came from.

The lowest quarter of a frame holds its number in stripes, one for each bit. Each second of sound holds its
number in tones, one for each bit. The first stripe and the first tone are always on.
"""

import av
import numpy as np

FPS, RATE_HZ = 4, 16_000
STRIPES, TONES_HZ = 14, np.geomspace(400, 6000, 12).round()
SCENE_S = 7


def bits(number, count):
    return np.array([1, *(number >> place & 1 for place in range(count - 1))])


def numbers(on):
    return on[:, 1:] @ (1 << np.arange(on.shape[1] - 1))


def make_video(path, seconds, size, first_s=0):
    """Its clock starts at `first_s`, and must end before 2,048 s."""
    width, height = size
    random, scene = np.random.default_rng(seconds), None
    with av.open(str(path), "w") as video:
        picture = video.add_stream("libx264", FPS, {"preset": "ultrafast", "crf": "20", "threads": "1"})
        picture.width, picture.height = size
        sound = video.add_stream("aac", RATE_HZ, {"aac_coder": "fast"}, layout="mono")
        tones = np.sin(2 * np.pi * np.outer(TONES_HZ, np.arange(RATE_HZ)) / RATE_HZ) / 16
        for second in range(seconds):
            if second % SCENE_S == 0:
                blocks = av.VideoFrame.from_ndarray(random.integers(0, 256, (5, 8, 3), np.uint8), "rgb24")
                scene = blocks.reformat(*size).to_ndarray()
            for number in range(second * FPS, (second + 1) * FPS):
                stripes = bits(first_s * FPS + number, STRIPES)[np.arange(width) * STRIPES // width]
                scene[-height // 4 :] = 255 * stripes[:, None]
                frame = av.VideoFrame.from_ndarray(scene, "rgb24")
                frame.pts = number
                video.mux(picture.encode(frame))
            samples = (bits(first_s + second, len(TONES_HZ)) @ tones).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE_HZ, second * RATE_HZ
            video.mux(sound.encode(frame))
        video.mux(picture.encode())
        video.mux(sound.encode())
    return path


def frame_times_s(rows):
    """From the lowest row of pixels of each frame, normalised so that grey is near 0."""
    middles = ((np.arange(STRIPES) + 0.5) * rows.shape[1] / STRIPES).astype(int)
    return numbers(rows[:, middles] > 0) / FPS


def sound_seconds(features):
    """Which second each whole second of Whisper's log-mel features holds, or -1 for silence."""
    middles = features[:, 50 : features.shape[1] - 25 : 100].T
    levels = np.stack([middles[:, band - 1 : band + 2].max(1) for band in _mel_bands(TONES_HZ)], 1)
    on = levels > levels[:, :1] - 0.4  # 16 dB below the first tone.
    return np.where(levels[:, 0] > 0, numbers(on), -1)


def _mel_bands(hz):
    """On Slaney's scale, with 128 bands up to 8 kHz."""

    def mel(hz):
        return np.where(hz < 1000, 3 * hz / 200, 15 + 27 * np.log(hz / 1000) / np.log(6.4))

    return (mel(hz) / mel(np.array(8000)) * 129 - 1).round().astype(int)
