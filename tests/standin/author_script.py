"""Script replies. For 120 s: 300 spoken words and about 1,350 words of visuals, as in the baseline."""

import re

from cluereel.schemas.times import clock, parse_time

from . import words
from .author import author, draws

LINE_EVERY_S = 4
SOUND_EVERY_S = 12
SETTING_WORDS_PER_S = 8  # With the actions, 11.


def _timed(start_s, end_s, text):
    return {"start": clock(start_s, 1), "end": clock(end_s, 1), "text": text}


def _entities(prompt):
    return re.findall(r"^(E\d+) (.+?) \((?:person|animal|object)\)", prompt, re.MULTILINE)


@author("TranscriptReply")
def transcript(prompt, schema, media):
    rng, heard = draws("transcript", media), media[0]
    every_s = LINE_EVERY_S - (heard.duration_s < 30)  # Even the shortest clips need lines for a family.
    starts = range(0, int(heard.duration_s - every_s + 1.1), every_s) if heard.audible else []
    lines = [_timed(start + 0.4, start + every_s - 1, words.said_sentence(rng)) for start in starts]
    return {"language": "en" if lines else None, "lines": lines}


@author("SoundsReply")
def sounds(prompt, schema, media):
    rng, heard = draws("sounds", media), media[0]
    starts = range(1, int(heard.duration_s - 1), SOUND_EVERY_S) if heard.audible else []
    return {"sounds": [_timed(start, start + 0.8, words.noise(rng)) for start in starts]}


@author("EntitiesReply")
def entities(prompt, schema, media):
    rng = draws("entities", media)
    casts = zip(rng.sample(words.ADJECTIVES, 4), ["Walker", "Cook", "Terrier", "Suitcase"], strict=True)
    return {
        "entities": [
            {"name": f"{trait.title()} {noun}", "kind": kind, "description": words.seen_prose(rng, 14)}
            for (trait, noun), kind in zip(casts, ["person", "person", "animal", "object"], strict=True)
        ]
    }


@author("SpeakersReply")
def speakers(prompt, schema, media):
    rng = draws("speakers", media)
    speaking = [*(id for id, _ in _entities(prompt)[:2]), None]
    links = []
    for line in re.findall(r"^(L\d+) \d", prompt, re.MULTILINE):
        entity = rng.choice(speaking)
        label = None if entity else "Narrator"
        links.append({"line": line, "entity": entity, "label": label, "on_screen": bool(entity)})
    return {"links": links}


@author("SummaryReply")
def summary(prompt, schema, media):
    named = _entities(prompt)[:2]
    opening = "".join(f"The {name} appears. " for _, name in named)
    return {
        "text": opening + words.seen_prose(draws(prompt), 63),
        "entities": [id for id, _ in named],
    }


@author("VisualsReply")
def visuals(prompt, schema, media):
    known = _entities(prompt)
    shots = []
    for clip, listing in zip(media, re.findall(r"^Clip \d+: (V.*)", prompt, re.MULTILINE), strict=True):
        for id, start, end in re.findall(r"(V\d+) ([\d:]+)-([\d:]+)", listing):
            rng = draws(id, [clip])
            named = rng.sample(known, min(1, len(known)))
            first_s, last_s = int(parse_time(start)), int(parse_time(end))
            text = words.seen_prose(rng, SETTING_WORDS_PER_S * (last_s + 1 - first_s) - 4)
            text += "".join(f" The {name} watches." for _, name in named)
            actions = [
                {"start": clock(s), "end": clock(min(s + 2, last_s)), "text": words.seen_prose(rng, 7)}
                for s in range(first_s, last_s + 1, 3)
            ]
            entities = [id for id, _ in named]
            shots.append({"id": id, "cut_at": None, "text": text, "actions": actions, "entities": entities})
    return {"shots": shots}
