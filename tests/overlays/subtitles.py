"""Subtitles in many places, sizes and manners."""

import re

WIDE_PLACES = [(0.5, 0.95, 2)] * 4 + [
    (0.5, 0.88, 2),
    (0.5, 0.82, 8),
    (0.5, 0.98, 2),
    (0.5, 0.05, 8),
    (0.08, 0.93, 1),
]
UPRIGHT_PLACES = [(0.5, 0.5, 5), (0.5, 0.62, 8), (0.5, 0.75, 2), (0.5, 0.4, 5)]
LIT, HIDDEN = r"{\1c&H20F020&}", r"{\alpha&HFF&}"


def subtitles(canvas, language=None, look=None, manner=None):
    """Returns a few words on what it drew."""
    choose, family = canvas.random.choice, canvas.family
    language, look = language or choose(family["languages"]), look or choose(list(family["looks"]))
    manner = manner or ("whole" if "+" in language or language in ("ar", "th") else choose(family["manners"]))
    upright = canvas.height > canvas.width
    x, y, anchor = choose(UPRIGHT_PLACES if upright else WIDE_PLACES)
    size = canvas.random.uniform(0.055, 0.085) if upright else canvas.random.uniform(0.04, 0.075)
    draw, capitals = canvas.pen(size, look), anchor != 1 and canvas.random.random() < 0.15
    tracks = [canvas.words(code) for code in language.split("+")]
    pace = ((1.4, 2.8), (0, 0, 0.2)) if canvas.seconds <= 10 else ((1.2, 4.5), (0, 0, 0.1, 0.5, 1.5, 4))
    before = ""
    for start_s, end_s in canvas.turns(*pace):
        lines = [track.pop() for track in tracks]
        if manner == "dialogue":
            lines = [f"- {line}" for line in (lines[0], tracks[0].pop())]
        elif manner == "whole" and len(tracks) == 1 and not upright and canvas.random.random() < 0.25:
            lines.append(tracks[0].pop())
        text = r"\N".join(line.upper() if capitals else line for line in lines)
        steps = _steps(text, before, manner)
        step_s, before = (end_s - start_s) / len(steps), text
        for number, step in enumerate(steps):
            draw(step, x, y, start_s + number * step_s, start_s + (number + 1) * step_s, anchor)
    return f"{language}, {look}, {manner}, size {size:.3f} at {x}, {y}{', capitals' * capitals}"


def _steps(text, before, manner):
    """What is on screen, one thing after another, while `text` is spoken."""
    words = re.findall(r"\S+ *" if " " in text else ".{1,2}", text)
    splits = [("".join(words[:n]), words[n], "".join(words[n + 1 :])) for n in range(len(words))]
    match manner:
        case "few words":
            return ["".join(words[n : n + 3]) for n in range(0, len(words), 3)]
        case "karaoke":
            return [f"{said}{word}{LIT}{rest}" for said, word, rest in splits]
        case "one word lit":
            return [rf"{said}{{\u1}}{LIT}{word}{{\u0\1c}}{rest}" for said, word, rest in splits]
        case "typed":
            return [f"{said}{word}{HIDDEN}{rest}" for said, word, rest in splits] + [text] * 2
        case "rolling":
            return [rf"{before}\N{said}{word}{HIDDEN}{rest}" for said, word, rest in splits]
    return [text]
