"""Has the `write` model turn briefs into families of items: first drafts, repairs and top-ups alike."""

import re
from collections import Counter
from collections.abc import Sequence

from ...schemas.questions import Item
from ...schemas.script import Event, Line, Script, Sound
from ...schemas.writing import Brief, FamiliesReply, Family
from ..job import Job, chunks, together
from ..script.anchoring import worth_asking_again
from .families import family_faults, items_of, tidied
from .timing import linked, timed_words, word_margin

_TOKENS_PER_FAMILY = 800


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
            found[0]: tidied(script, numbered[found[0]], family)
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

    An entry is a heard id and, where only a part of a line is safe, that part.
    """

    def entry(heard: Line | Sound, seen: Event) -> str | None:
        if isinstance(heard, Sound):
            together = linked(heard, seen, "while", margin_s) or linked(seen, heard, "while", margin_s)
            return heard.id if together else None
        timed = timed_words(heard)
        safe = [word for word, when in timed if linked(when, seen, "while", word_margin(heard, margin_s))]
        if len(safe) == len(timed):
            return heard.id
        return f'{heard.id} "{"".join(safe).strip()}"' if len(safe) > 1 else None

    return {
        seen.id: [found for heard in during if (found := entry(heard, seen))]
        for shot in script.shots
        for during in [script.heard_in(shot)]
        for seen in (shot, *shot.actions)
    }
