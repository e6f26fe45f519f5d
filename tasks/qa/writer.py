"""Has the `write` model turn briefs into families of items: first drafts, repairs and top-ups alike."""

import re
from collections import Counter
from collections.abc import Sequence

from ...schemas.questions import Item
from ...schemas.script import Event, Line, Script, Sound
from ...schemas.writing import Brief, FamiliesReply, Family
from ...text.words import is_unspaced, text_length, words
from ..job import Job, chunks, together
from ..script.anchoring import worth_asking_again
from .families import family_faults, items_of, tidied
from .timing import letters, linked, occurrences, word_margin

_TOKENS_PER_FAMILY = 800
_NOTICEABLE_LETTERS = 4


def has_writer(job: Job) -> bool:
    """No model that runs in the process can write a usable question."""
    return job.binding("write").can.follows_prompts


def why_no_drafts(job: Job) -> str:
    """For a video whose writing ended without one."""
    if not job.unwritten:
        return "The script has too few clear moments for the chosen tasks."
    [(fault, _)] = Counter(job.unwritten).most_common(1)
    return f"{job.binding('write').name} wrote no valid family. The commonest fault: {fault}"


async def write_families(
    job: Job, script: Script, briefs: Sequence[Brief], kept: Sequence[Item] = ()
) -> list[Item]:
    """The members of each family that the writer could make. It is told not to repeat those `kept`."""
    groups = chunks(briefs, job.settings.qa.questions_per_request)
    written = await together(_write(job, script, group, kept) for group in groups)
    return list({item.id: item for items in written for item in items}.values())


async def _write(job: Job, script: Script, briefs: Sequence[Brief], kept: Sequence[Item]) -> list[Item]:
    numbered = {str(number): brief for number, brief in enumerate(briefs, 1)}

    def drafted(reply: FamiliesReply) -> dict[str, Family]:
        """A family without members is a way of declining its brief."""
        return {
            found[0]: tidied(script, family)
            for family in reply.families
            if family.members and (found := re.search(r"\d+", family.brief)) and found[0] in numbered
        }

    def faults(reply: FamiliesReply) -> list[str]:
        families = drafted(reply)
        bad = [
            f"Q{n}: {fault}" for n, f in families.items() for fault in family_faults(script, numbered[n], f)
        ]
        return worth_asking_again(bad, len(families))

    facts = {
        "script": script,
        "pairs": _safe_pairs(script, job.settings.qa.timing_margin_s),
        "tasks": list({brief.task.name: brief.task for brief in briefs}.values()),
        "briefs": briefs,
        "kept": kept,
    }
    reply = await job.ask(
        "write",
        "qa/write",
        FamiliesReply,
        facts,
        max_output_tokens=200 + _TOKENS_PER_FAMILY * len(briefs),
        check=faults,
        salvage=True,
    )
    families, items = drafted(reply), []
    job.unwritten += ["It left the family out, or empty."] * (len(briefs) - len(families))
    for number, family in families.items():
        job.unwritten += (found := family_faults(script, numbered[number], family))[:1]
        items += [] if found else items_of(script, numbered[number], family, job.settings.qa)
    return items


def _safe_pairs(script: Script, margin_s: float) -> dict[str, list[str]]:
    """For each seen event, what code accepts as heard with it, so that the writer does no sums.

    An entry is a heard id and, for a line, those of its words that could serve as a cue.
    """
    counts = Counter(word for line in script.lines for word in words(line.text))
    all_letters = " ".join(letters(line.text) for line in script.lines)

    def is_said_once(word: str) -> bool:
        """Without spaces, it may also be heard as a part of other words."""
        return counts[word] == 1 and not (is_unspaced(word) and all_letters.count(word) > 1)

    def entry(heard: Line | Sound, seen: Event) -> str | None:
        usable = []
        if isinstance(heard, Line):
            # The piece before an apostrophe is no word.
            whole = words(re.sub(r"\w+['’]\w+", " ", heard.text))
            usable = [
                word
                for word in whole
                if is_said_once(word) and text_length(word) >= _NOTICEABLE_LETTERS
                if any(
                    linked(when, seen, "while", word_margin(heard, margin_s))
                    for when in occurrences(heard, word)
                )
            ]
        together = linked(heard, seen, "while", margin_s) or linked(seen, heard, "while", margin_s)
        return " ".join([heard.id, *usable]) if usable or together else None

    return {
        seen.id: [found for heard in during if (found := entry(heard, seen))]
        for shot in script.shots
        for during in [script.heard_in(shot)]
        for seen in (shot, *shot.actions)
    }
