"""Clues and families. A cue quotes one event, and its answer is words of one in the other sense."""

import re

from cluereel.schemas.script import Action, Line, Shot, Sound
from cluereel.tasks.qa.timing import occurrences, points_at, precedes, stays_clear

from . import words
from .author import author, draws
from .author_check import remember

_KINDS = {"L": Line, "S": Sound, "V": Shot, "A": Action}
_SEEN_CUES = ("Vision-Guided", "Audio Context")
MOST_CLUES, MOST_THREADS = 3, 2  # For one task and one clue. The trial's writer seldom found more.
MARGIN_S = 1.05  # A little more than the product's, since the prompt rounds times.


def _events(prompt):
    """Each event of the script, with the number of its segment."""
    found, segment = [], 0
    for row in prompt.partition("</script>")[0].splitlines():
        if heading := re.fullmatch(r"Segment (\d+)", row):
            segment = int(heading[1])
        elif match := re.fullmatch(
            r'([LSVA]\d+) (?:([\d.]+)-([\d.]+) )?(?:\(cut\) |[^"]*: ")?(.*?)"?(?: \[[LS]\d.*\])?', row
        ):
            id, start_s, end_s, text = match.groups()
            found.append((_KINDS[id[0]](id=id, start_s=start_s or 0, end_s=end_s or 0, text=text), segment))
    return found


def _quote(event, rng, least, most):
    found = re.findall(r"[\w']+", event.text)
    count = min(len(found), rng.randint(least, most))
    start = rng.randint(0, len(found) - count)
    return " ".join(found[start : start + count])


def _middle_words(event):
    found = re.findall(r"[\w']+", event.text)
    return " ".join(found[max(0, len(found) // 2 - 2) :][:4])


def _reasoning(rng):
    return f"The cue points at one moment. {words.seen_prose(rng, 14)}"


@author("CluesReply")
def clues(prompt, schema, media):
    events, found = _events(prompt), []
    distant = [(a.id, b.id) for a, early in events[:60] for b, late in events[-60:] if late - early > 1]
    for task, wanted in re.findall(r"^Task (\w+), up to (\d+) clue", prompt, re.MULTILINE):
        rng = draws(task + prompt.partition("</script>")[0])
        for _ in range(min(int(wanted), MOST_CLUES) if distant else 0):
            threads = [{"cites": rng.choice(distant), "finding": words.seen_prose(rng, 14)} for _ in range(2)]
            found.append({"task": task, "title": words.said_sentence(rng), "threads": threads})
    return {"clues": found}


@author("FamiliesReply")
def families(prompt, schema, media):
    events = _events(prompt)
    briefs = re.split(r"^(?=Q\d+ \|)", prompt.rpartition("<briefs>")[2].partition("</briefs>")[0], flags=re.M)
    written = []
    for brief in briefs[1:]:
        number, task, *subtask = brief.splitlines()[0].split(" | ")
        rng = draws(brief + prompt.partition("</script>")[0] + str("<kept>" in prompt))
        if re.search(rf"^Task {task}\..*\nThis task has no slot", prompt, re.M):
            family = _ordering(events, rng)
        else:
            one_is_fair = sum(bool(f["members"]) and not f["events"] for f in written) % 2 == 0
            seen_cues = "Clue:" in brief or any(name in _SEEN_CUES for name in subtask)
            family = _family(task, events, rng, seen_cues, "Clue:" in brief, one_is_fair)
        written.append({"brief": number, "link": "while", "events": []} | family)
    return {"families": written}


def _family(task, events, rng, seen_cues, distant, one_is_fair):
    heard = [e for e, _ in events if isinstance(e, Line)] or [e for e, _ in events if isinstance(e, Sound)]
    seen = [e for e, _ in events if isinstance(e, Action)] or [e for e, _ in events if isinstance(e, Shot)]
    cues, targets = (seen, heard) if seen_cues else (heard, seen)
    segments = {event.id: segment for event, segment in events}
    question = f"What goes with {{cue}} as regards {task.replace('_', ' ')} and a {rng.choice(words.SAID)}?"
    chosen, members = [], []
    for cue in rng.sample(cues, len(cues)):
        quote = _middle_words(cue)
        when = occurrences(cue, quote)[0] if isinstance(cue, Line) else cue
        target = next((t for t in targets if points_at(when, [t], "while", MARGIN_S)), None)
        far = [event.id for event in targets if abs(segments[event.id] - segments[cue.id]) > 1]
        if distant and not far:
            continue
        if target is None or not all(
            stays_clear(when, [other_target], "while", MARGIN_S)
            and stays_clear(other, [target], "while", MARGIN_S)
            for other, other_target in chosen
        ):
            continue
        chosen.append((when, target))
        member = {"cue_id": cue.id, "at": [target.id], "elsewhere": far[:distant], "cue": f'"{quote}"'}
        answer = (
            f"{_quote(target, rng, 5, 5)}, like a {rng.choice(words.ADJECTIVES)} {rng.choice(words.SEEN)}"
        )
        members.append(member | {"answer": answer, "reasoning": _reasoning(rng)})
        remember(
            question.format(cue=member["cue"]), members[-1]["answer"], may_leak=len(members) > one_is_fair
        )
        if len(members) == (MOST_THREADS if distant else 4):
            break
    if seen_cues and len(members) < 2:
        return _family(task, events, rng, False, distant, one_is_fair)
    return {"question": question, "members": members if len(members) > 1 else []}


def _ordering(events, rng):
    """Two seen events far apart, and a line on either side of each."""
    segments = {event.id: segment for event, segment in events}
    lines = [event for event, _ in events if isinstance(event, Line)]
    seen = [e for e, _ in events if isinstance(e, Action)] or [e for e, _ in events if isinstance(e, Shot)]

    def neighbours(event):
        before = [line for line in lines if precedes(line, event, MARGIN_S)]
        return before[-1:] + [line for line in lines if precedes(event, line, MARGIN_S)][:1]

    lead_in = {"question": "In what order do these happen?", "members": []}
    for _ in range(30 if len(seen) >= 2 else 0):
        fixed = sorted(rng.sample(seen, 2), key=lambda event: event.start_s)
        cues = [line for event in fixed for line in neighbours(event)]
        if (
            len(cues) == 4
            and cues[1].start_s < cues[2].start_s
            and segments[fixed[1].id] > segments[fixed[0].id] + 1
        ):
            blank = {
                "at": [],
                "elsewhere": [],
                "answer": "",
                "reasoning": "It comes on that side of its event.",
            }
            return lead_in | {
                "events": [{"cite": event.id, "text": _quote(event, rng, 6, 7)} for event in fixed],
                "members": [
                    blank | {"cue_id": line.id, "cue": f'someone says "{_quote(line, rng, 5, 6)}"'}
                    for line in cues
                ],
            }
    return lead_in
