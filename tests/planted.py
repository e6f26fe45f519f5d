"""Made-up videos with sound questions and questions that each hold one known fault."""

import random
from typing import NamedTuple

from cluereel.schemas.questions import Evidence, Item
from cluereel.schemas.script import Line, Script, Segment, Shot

FAULTS = ("blind", "audio", "visual", "two_right", "wrong_key", "length")
SCENES = 14


def _listed(text):
    return [" ".join(entry.split()) for entry in text.split(",")]


_PEOPLE = _listed(
    """farmer, nurse, sailor, waiter, pilot, dancer, teacher, barber, miner, tailor, clown, judge, baker,
    guard"""
)
_DEEDS = _listed(
    """paints a fence, lifts a barrel, folds a blanket, climbs a ladder, sweeps the porch, peels an apple,
    ties a ribbon, opens a drawer, waters a cactus, rides a scooter, wipes a mirror, pushes a wagon, lights
    a candle, carries a basket, kicks a bucket, mends a curtain, stacks some bricks, throws a pillow"""
)
_SIGHTS = _listed(
    """a dog sleeps on a rug, smoke rises from a pipe, a kite hangs in a tree, snow covers a bench, a cat
    sits on a wall, a flag waves on a pole, a boat drifts on a pond, a goat chews on a rope, a lamp swings
    on a hook, leaves blow over a path, a hen pecks at a crate, a tram rolls up a hill, a crow lands on a
    gate, fog lies over a field"""
)
_LINES = _listed(
    """My cousin moved abroad last spring, The rent goes up again in March, I forgot to post your letter,
    Dinner will be late this evening, Her exam went better than expected, We should visit grandmother soon,
    That joke gets worse every year, The concert sold out very quickly, He owes me a rather big favour, Our
    holiday starts next Thursday, The doctor told me to rest more, Prices were lower in the village, You
    promised to keep this secret, Their wedding was put off twice, I slept badly all through winter, The
    meeting ended in an argument"""
)
# Common knowledge: the question, its answer, then three wrong options.
_KNOWN = [
    ("what colour is the ripe banana", "Yellow", "Purple", "Blue", "Silver"),
    ("which animal is barking", "A dog", "A fish", "A swan", "A moth"),
    ("what is used to cut the paper", "Scissors", "Pillows", "Spoons", "Candles"),
    ("what does the melting ice turn into", "Water", "Sand", "Wood", "Glass"),
    ("what is used to unlock the door", "A key", "A sock", "A plum", "A leaf"),
    ("which insect is making honey", "A bee", "A flea", "A moth", "A gnat"),
    ("what is worn on the feet", "Shoes", "Gloves", "Hats", "Scarves"),
    ("what keeps the rain off", "An umbrella", "A toothbrush", "A teaspoon", "A necklace"),
]


class Truth(NamedTuple):
    fault: str | None
    needs: list[str]  # The texts that a view must hold for the question to be answerable.
    right: list[str]
    wrong: list[str]


def planted_video(number, format="mcq"):
    """A script, six sound items and six faulty ones, and the truth about each item by its id."""
    rng = random.Random(number)
    acts = [f"the {who} {deed}" for who, deed in zip(_PEOPLE, rng.sample(_DEEDS, SCENES), strict=True)]
    rng.shuffle(acts)
    sights, said = rng.sample(_SIGHTS, SCENES), rng.sample(_LINES, SCENES)
    script = Script(video_id=f"planted{number}", duration_s=10 * SCENES, language="en")
    for n in range(SCENES):
        span = {"start_s": 10 * n, "end_s": 10 * n + 10}
        script.segments.append(Segment(number=n + 1, **span))
        text = f"{acts[n].capitalize()}. {sights[n].capitalize()}."
        script.shots.append(Shot(id=f"V{n + 1}", text=text, after_cut=n > 0, **span))
        script.lines.append(Line(id=f"L{n + 1}", start_s=10 * n + 3, end_s=10 * n + 7, text=f"{said[n]}."))

    items, truths = [], {}
    kinds = [*FAULTS, *[None] * len(FAULTS)]
    for n, fault in zip(rng.sample(range(SCENES - 1), len(kinds)), kinds, strict=True):
        if format == "open" and fault in ("two_right", "length"):
            continue
        line, shot = script.lines[n], script.shots[n]
        elsewhere = rng.sample([other for other in range(SCENES) if other not in (n, n + 1)], 3)
        question, pool, at = f'What is on screen when someone says "{said[n]}"?', acts, n
        needs = [line.text, shot.text]
        if fault == "audio":
            question, pool, at = f'What is said right after "{said[n]}"?', said, n + 1
            needs = [line.text, script.lines[at].text]
        elif fault == "visual":
            question, at = f"What is on screen right after {acts[n]}?", n + 1
            needs = [shot.text, script.shots[at].text]
        elif fault in (None, "wrong_key") and rng.random() < 0.5:
            question, pool = f"What is said while {acts[n]}?", said
        key, *wrong = (pool[k].capitalize() for k in (at, *elsewhere))
        right = [key]
        if fault == "blind":
            asked, key, *wrong = rng.choice(_KNOWN)
            question, right, needs = f'When someone says "{said[n]}", {asked}?', [key], []
        elif fault == "two_right":
            right, wrong = [key, sights[n].capitalize()], wrong[:2]
        elif fault == "wrong_key":
            key = wrong[0]
        elif fault == "length":
            right = [key := f"{key} while {sights[n]}"]
        item = Item(
            video_id=script.video_id,
            task="fine_grained_perception",
            format=format,
            question=question,
            answer=key,
            evidence=[Evidence.of(shot), Evidence.of(line)],
        )
        if format == "mcq":
            item.options = rng.sample([*right, *wrong], 4)
            item.answer_index = item.options.index(key)
        items.append(item := item.identified())
        truths[item.id] = Truth(fault, needs, right, wrong)
    return script, items, truths
