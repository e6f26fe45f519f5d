"""Clues and drafts. A question quotes one event and is answered by words of one in the other modality."""

import re
from dataclasses import dataclass
from itertools import pairwise

from cluereel.schemas.times import parse_time

from . import words
from .author import author, draws
from .author_check import remember

# The share of first drafts that one modality answers, for benchmarks of repair.
FLAWED = {"share": 0.0}


@dataclass(frozen=True)
class Passage:
    id: str
    segment: int
    start_s: float
    end_s: float
    text: str

    @property
    def heard(self):
        return self.id[0] != "V"

    def quote(self, rng):
        """Five to nine words in a row, or all of a short passage."""
        found = re.findall(r"[\w']+", self.text)
        count = min(len(found), rng.randint(5, 9))
        start = rng.randint(0, len(found) - count)
        return " ".join(found[start : start + count])


def _passages(prompt):
    found, segment = {}, 0
    for row in prompt.partition("</script>")[0].splitlines():
        if heading := re.match(r"Segment (\d+)", row):
            segment = int(heading[1])
        elif match := re.match(r'([LSV]\d+) ([\d:]+)-([\d:]+) (?:\(cut\) |[^"]*: ")?(.*)', row):
            found.setdefault(
                match[1], Passage(match[1], segment, *map(parse_time, match.group(2, 3)), match[4])
            )
    return found


def _pairs(passages, fits):
    lines = [p for p in passages if p.id[0] == "L"] or [p for p in passages if p.heard]
    return [(heard, seen) for heard in lines for seen in passages if not seen.heard and fits(heard, seen)]


def _chain(passages, rng):
    """Four events in a certain order, heard and seen in turn, that reach across segments."""
    heard, seen = ([p for p in passages if p.heard == wanted] for wanted in (True, False))
    for _ in range(300 if len(heard) > 1 and len(seen) > 1 else 0):
        chain = sorted(rng.sample(heard, 2) + rng.sample(seen, 2), key=lambda p: p.start_s)
        if chain[-1].segment - chain[0].segment > 1 and all(
            a.end_s < b.start_s and a.heard != b.heard for a, b in pairwise(chain)
        ):
            return chain
    return []


def _reasoning(rng):
    heard = words.said_sentence(rng)[:-1].lower()
    return f"What is heard, that {heard}, fits what is seen. {words.seen_prose(rng, 21)}"


@author("CluesReply")
def clues(prompt, schema, media):
    passages = list(_passages(prompt).values())
    distant = _pairs(passages, lambda heard, seen: abs(heard.segment - seen.segment) > 1)
    found = []
    for task, wanted in re.findall(r"^Task (\w+), up to (\d+) clues", prompt, re.MULTILINE):
        rng = draws(task + prompt.partition("</script>")[0])
        for pair in rng.sample(distant, min(len(distant), int(wanted))):
            if cited := _chain(passages, rng) if task == "event_sequence_ordering" else pair:
                title, cites = words.noise(rng), [passage.id for passage in cited]
                found.append({"task": task, "title": title, "cites": cites, "connection": _reasoning(rng)})
    return {"clues": found}


@author("DraftsReply")
def drafts(prompt, schema, media):
    passages = _passages(prompt)
    briefs = re.split(r"^(?=Q\d+ \|)", prompt.rpartition("<briefs>")[2].partition("</briefs>")[0], flags=re.M)
    written = (_draft(brief, passages, prompt) for brief in briefs[1:])
    return {"drafts": [draft for draft in written if draft]}


def _draft(brief, passages, prompt):
    number, task, form, *subtask = brief.splitlines()[0].split(" | ")
    rng = draws(brief + prompt.partition("</script>")[0])
    if clue := re.search(r"Clue \(([^)]*)\)", brief):
        cited = [passages[id] for id in clue[1].split()]
    elif task == "event_sequence_ordering":
        cited = _chain(list(passages.values()), rng)
    else:
        together = _pairs(
            list(passages.values()), lambda h, s: min(h.end_s, s.end_s) - max(h.start_s, s.start_s) > 1
        )
        cited = rng.choice(together) if together else []
    if not cited:
        return None
    draft = {"brief": number, "cites": [p.id for p in cited], "reasoning": _reasoning(rng)}
    draft |= {"question": "In what order do these happen?", "answer": "", "distractors": [], "events": []}
    if task == "event_sequence_ordering":
        return draft | {"events": [{"cite": p.id, "text": p.quote(rng)} for p in cited]}

    heard, seen = (next(p for p in cited if p.heard == wanted) for wanted in (True, False))
    cue, source = (seen, heard) if subtask in (["Vision-Guided"], ["Audio Context"]) else (heard, seen)
    question = f'What goes with "{cue.quote(rng)}" as regards {task.replace("_", " ")}?'
    flawed = "Rejected draft" not in brief and rng.random() < FLAWED["share"]
    answer = source.quote(rng)
    remember(question, "something else entirely" if flawed else answer)
    kinds = re.search(rf"^Task {task}\.(?:(?!^Task ).)*?^Distractor kinds: (.*?)$", prompt, re.M | re.S)
    kinds = kinds or re.search(r"^Distractor kinds where a task names none: (.*)", prompt, re.M)
    distractors = [
        {"text": Passage("", 0, 0, 0, _invented(source, rng)).quote(rng), "kind": kind}
        for kind in (re.findall(r"(\w+) \(", kinds[1]) * 3)[: 3 * (form == "mcq")]
    ]
    return draft | {"question": question, "answer": answer, "distractors": distractors}


def _invented(like, rng):
    if like.id[0] == "V":
        return words.seen_prose(rng, 21)
    return words.said_sentence(rng) if like.id[0] == "L" else words.noise(rng)
