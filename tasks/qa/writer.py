"""Has the `write` model turn briefs into families of items: first drafts, repairs and top-ups alike."""

import re
from collections import Counter
from collections.abc import Sequence

from ...schemas.questions import Item
from ...schemas.script import Script
from ...schemas.writing import Brief, FamiliesReply, Family
from ..job import Job, chunks, together
from ..script.anchoring import worth_asking_again
from .families import family_faults, tidied, with_reserves
from .pairs import safe_pairs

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
    """The drafts of each family that the writer could make. It is told not to repeat those `kept`."""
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
        "pairs": safe_pairs(script, job.settings.qa.timing_margin_s),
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
        items += [] if found else with_reserves(script, numbered[number], family, job.settings.qa)
    return items
