"""Draws timed text on a video with libass, in the fonts, colours, looks and words of one family."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from tests.clips import run_ffmpeg

# Colours are as ASS writes them: blue, green, red. Looks are ASS tags.
FAMILIES = {
    path.stem: tomllib.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("*.toml")
}
FAMILIES["held-out"]["texts"] = FAMILIES["tuning-more"]["texts"]
SCRIPTS = {"cjk": "[\u3040-\ud7a3]", "arabic": "[\u0600-\u06ff]", "thai": "[\u0e00-\u0e7f]"}
BOXED = r"\rBoxed"
PLAIN = "plain"


@dataclass
class Canvas:
    width: int
    height: int
    seconds: int
    family: dict
    random: Random
    events: list[str] = field(default_factory=list)

    def words(self, name):
        """One of the family's lists, shuffled, and repeated so that it never runs out."""
        entries = (self.family["speech"] | self.family["texts"])[name]
        return self.random.sample(entries, len(entries)) * 200

    def pen(self, size, look=None):
        """A function that draws in one style. Sizes are shares of the short side, places of the frame."""
        choose, family = self.random.choice, self.family
        tags = family["looks"][look or choose(list(family["looks"]))] if look != PLAIN else r"\bord0"
        style = "Boxed" if tags.startswith(BOXED) else "Plain"
        font, colour = choose(family["fonts"]), choose(family["colours"])
        faces = {script: choose(fonts) for script, fonts in family["script_fonts"].items()}

        def draw(text, x, y, start_s=0, end_s=None, anchor=2, scale=1, to=None, extra=""):
            points = [
                round(v * side) for p in ((x, y), to) if p for v, side in zip(p, self.size, strict=True)
            ]
            place = "\\{}({})".format("move" if to else "pos", ",".join(map(str, points)))
            script = next((name for name in faces if re.search(SCRIPTS[name], text)), None)
            # These fonts have tall lines, and so small letters.
            pixels = round(size * scale * min(self.size) * (1.25 if script else 1))
            face = f"\\fn{faces.get(script, font)}\\fs{pixels}\\1c&H{colour}&{tags.removeprefix(BOXED)}"
            times = f"{_time(start_s)},{_time(self.seconds + 1 if end_s is None else end_s)}"
            self.events.append(f"Dialogue: 0,{times},{style},{{\\an{anchor}{place}{face}{extra}}}{text}")

        return draw

    @property
    def size(self):
        return self.width, self.height

    def turns(self, lengths_s, gaps_s=(0,)):
        """Start and end of one thing after another, until the video ends."""
        start_s = self.random.choice(gaps_s) / 2
        while start_s < self.seconds - 0.5:
            end_s = start_s + self.random.uniform(*lengths_s)
            yield start_s, end_s
            start_s = end_s + self.random.choice(gaps_s)

    def cover(self, colour, start_s=0, end_s=None):
        shape = f"m 0 0 l {self.width} 0 {self.width} {self.height} 0 {self.height}"
        self.pen(0.1, PLAIN)(shape, 0, 0, start_s, end_s, anchor=7, extra=f"\\p1\\1c&H{colour}&")

    def burn(self, source, target, start_s=0):
        """Draw on `source`, which is cropped to this canvas."""
        script = Path(target).with_suffix(".ass")
        script.write_text(_HEADER.format(*self.size) + "\n".join(self.events) + "\n", encoding="utf-8")
        fit = "scale={0}:{1}:force_original_aspect_ratio=increase:flags=bilinear,crop={0}:{1},setsar=1"
        run_ffmpeg(
            *("-ss", start_s, "-t", self.seconds, "-threads", 1, "-i", source),
            *("-vf", f"{fit.format(*self.size)},ass={script.name}", "-c:a", "copy"),
            *("-c:v", "libx264", "-preset", "ultrafast", "-crf", 25, "-threads", 1, target),
            cwd=script.parent,
        )
        script.unlink()
        return target


_HEADER = """[Script Info]
ScriptType: v4.00+
PlayResX: {}
PlayResY: {}
[V4+ Styles]
Format: Name, OutlineColour, BackColour, BorderStyle, Shadow, MarginL, MarginR
Style: Plain,&H00000000,&H00000000,1,0,30,30
Style: Boxed,&H00000000,&H00000000,3,0,30,30
[Events]
Format: Layer, Start, End, Style, Text
"""


def _time(seconds):
    return f"0:{int(seconds // 60):02d}:{seconds % 60:05.2f}"
