"""Replies for the streaming recipes, and a judge that answers only if its view holds the evidence."""

import re
from collections import defaultdict
from typing import NamedTuple

from cluereel.schemas.times import clock, parse_time

from . import author_check, words
from .author import author, draws


class Event(NamedTuple):
    id: str
    start_s: float
    end_s: float
    text: str

    def quote(self, rng, count):
        own = re.findall(r"\w+", self.text)
        first = rng.randrange(max(1, len(own) - count + 1))
        return " ".join(own[first : first + count])


class Meant(NamedTuple):
    answer: str
    evidence: tuple[str, ...]  # Texts that a view must hold. Empty where it takes a clip.
    due_s: float = 0


_MEANT = defaultdict(dict)  # By question, as an ordered set.


@author("StreamDraftsReply")
def drafts(prompt, schema, media):
    events = [
        Event(id, parse_time(start), parse_time(end), text.partition(': "')[2][:-1] if id[0] == "L" else text)
        for id, start, end, text in re.findall(r"^([VLS]\d+) ([\d:.]+)-([\d:.]+) (.*)", prompt, re.M)
    ]
    memory = re.search(r"asked at least ([\d.]+) seconds", prompt)
    need_both = set(re.findall(r"^Task (\w+)\. .*neither alone is enough", prompt, re.M))
    rng, written, changing = draws(prompt), [], defaultdict(list)
    for number, task, timing, form, rest in re.findall(
        r"^Q(\d+) \| (\w+) \| (\w+) \| (\w+)(.*)", prompt, re.M
    ):
        given = dict(re.findall(r"\| (clip|asked at|follows|may link to|group|question:) ([^|]*[^| ])", rest))
        seen = [event for event in events if event.id[0] == "V"] or events
        choices = [
            (e, at) for e in seen if (at := _asked_after(events, e, timing, given, memory and memory[1]))
        ]
        if rest.endswith("changing"):
            choices = choices[len(changing[given["group"]]) :][:1]
        if not choices:
            continue
        source, after = rng.choice(choices)
        heard = [event for event in events if event.id[0] != "V" and event.end_s <= source.end_s]
        cited = [source, *(heard[-1:] if task in need_both else [])]
        outcome = (
            [event for event in seen if event.start_s >= after.end_s][:1] if timing == "prediction" else []
        )
        question = given.get("question:") or f"What goes with the {' '.join(rng.sample(words.SAID, 3))}?"
        if rest.endswith("changing"):
            changing[given["group"]].append(question)
            question = changing[given["group"]][0]
        answer = (outcome or cited)[0].quote(rng, 6)
        due_s = parse_time(given["asked at"]) if "asked at" in given else max(after.end_s, source.end_s)
        _MEANT[question][Meant(answer, tuple(event.text for event in cited), due_s)] = None
        linkable = re.findall(r"\d+", given.get("may link to", ""))
        written.append(
            {
                "number": int(number),
                "cites": [event.id for event in cited],
                "asked_after": after.id,
                "outcome": [event.id for event in outcome],
                "question": question,
                "answer": answer,
                "distractors": [_wrong(rng, answer) for _ in range(3 * (form == "mcq"))],
                "refers_back": False,
                "link": {"to": int(rng.choice(linkable)), "kind": "Objects"} if linkable else None,
            }
        )
    return {"drafts": written}


def _asked_after(events, source, timing, given, memory_s):
    """An event at whose end a question about `source` may be asked."""
    if "asked at" in given:
        asked_s = parse_time(given["asked at"])
        since_s = parse_time(given["clip"].partition("-")[0]) if "clip" in given else asked_s - 0.05
        if not since_s < source.end_s <= asked_s:
            return None
    elif "follows" in given and source != [event for event in events if event.id[0] == source.id[0]][-1]:
        return None
    if timing in ("forward", "unknowable"):
        return next((event for event in events if event.end_s < source.start_s), None)
    if timing == "long_ago":
        return next((event for event in events if event.end_s > source.end_s + float(memory_s)), None)
    if timing == "prediction" and not any(e.start_s >= source.end_s and e.id[0] == "V" for e in events):
        return None
    return source


def _wrong(rng, answer):
    return " ".join(re.findall(r"\w+", words.seen_prose(rng, 14))[1 : 1 + len(answer.split())])


@author("AnswersReply")
def answers(prompt, schema, media):
    """The usual judge's replies, but for the questions that were written here."""
    reply = author_check.answers(prompt, schema, media)
    passages = {text: id for id, text in re.findall(r"^\[(\w+)\][^:\n]*: (.*)", prompt, re.M)}
    now = re.search(r"(?:has reached|were asked at) (\d+:[\d.]+\d)", prompt)
    shown = re.findall(r'^<question number="\d+".*?>\n(.*?)\n</question>', prompt, re.M | re.S)
    for said, body in zip(reply["answers"], shown, strict=True):
        question, *options = body.split("\n")
        options = [option[3:] for option in options]
        question = re.sub(r"^\(Asked earlier: .*\) ", "", question)
        if question not in _MEANT:
            continue
        known = [
            meant
            for meant in _MEANT[question]
            if (all(text in passages for text in meant.evidence) if meant.evidence else media)
            and (not options or meant.answer in options)
        ]
        said |= author_check.reply_of(None, options, prompt, draws(body))
        if known:
            meant = min(
                reversed(known), key=lambda meant: abs(meant.due_s - (parse_time(now[1]) if now else 0))
            )
            said |= author_check.reply_of(meant.answer, options, prompt, draws(body))
    return reply


@author("FrameCaptionsReply")
def captions(prompt, schema, media):
    first_s, last_s = (int(parse_time(time)) for time in re.search(r"from (\S+) to (\S+)\.", prompt).groups())
    rng = draws(prompt, media)
    return {
        "captions": [
            {
                "start": clock(start_s),
                "end": clock(min(start_s + 3, last_s)),
                "text": words.seen_prose(rng, 35),
            }
            for start_s in range(first_s, last_s + 1, 4)
        ]
    }


@author("LocatedReply")
def located(prompt, schema, media):
    rng, fine, found = draws(prompt, media), "shortest stretch" in prompt, []
    for number, question, answer in re.findall(r"^Q(\d+)\. (.*) Answer: (.*)", prompt, re.M):
        start_s = rng.randrange(max(1, int(media[0].duration_s) - 3))
        times = {"start": clock(start_s), "end": clock(min(start_s + 2, int(media[0].duration_s)))}
        found.append(
            {"number": int(number), **times, "distractors": [_wrong(rng, answer) for _ in range(3 * fine)]}
        )
        _MEANT[question][Meant(answer, ())] = None
    return {"found": found}


@author("ScreenedReply")
def screened(prompt, schema, media):
    numbers = re.findall(r"^Q(\d+)\. ", prompt, re.M)
    return {"questions": [{"number": int(number), "fault": "none", "reason": ""} for number in numbers]}
