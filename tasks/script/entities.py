"""The entity list."""

from ...schemas.replies import EntitiesReply
from ...schemas.script import Entity
from ..job import Job
from .windows import windows

MOST_IN_A_WINDOW = 15
LONGEST_NAME = 60


async def list_entities(job: Job) -> list[Entity]:
    """Windows go in turn, each adding to the list of those before it."""
    entities: list[Entity] = []
    if not job.settings.script.entities:
        return entities
    for window in windows(job.measured.duration_s, job.settings.script.window_s):
        reply = await job.ask(
            "see",
            "script/entities",
            EntitiesReply,
            {"duration_s": window.duration_s, "known": [*entities], "most": MOST_IN_A_WINDOW},
            shared=[job.media("both", window.start_s, window.end_s)],
            max_output_tokens=1500,
            check=_list_faults,
        )
        known = {entity.name.casefold() for entity in entities}
        for new in reply.entities:
            if (name := " ".join(new.name.split())).casefold() not in known:
                entities.append(Entity(**{**dict(new), "name": name, "id": f"E{len(entities) + 1}"}))
    return entities


def _list_faults(reply: EntitiesReply) -> list[str]:
    names = [" ".join(entity.name.split()).casefold() for entity in reply.entities]
    faults = [f'The name "{name}" is used twice.' for name in dict.fromkeys(names) if names.count(name) > 1]
    if not all(0 < len(name) <= LONGEST_NAME for name in names):
        faults.append("Every name must be a label of a few words.")
    if len(names) > MOST_IN_A_WINDOW:
        faults.append(f"There are {len(names)} entities; keep the {MOST_IN_A_WINDOW} that matter most.")
    return faults
