"""Holds replies to the entities and ids that the script already has."""

import re
from collections.abc import Sequence
from functools import partial

from ...schemas.script import Entity


def coverage_faults(given: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """A reply must answer for each wanted id once, and for no other."""
    return [
        *(f"{id} is missing." for id in wanted if id not in given),
        *(f"{id} is given more than once." for id in wanted if given.count(id) > 1),
        *(f"{id} was not asked for." for id in given if id not in wanted),
    ]


def anchoring_faults(where: str, text: str, claimed: Sequence[str], entities: Sequence[Entity]) -> list[str]:
    """Prose may claim only known entities, and never shows their ids."""
    known = {entity.id for entity in entities}
    faults = [f"{where} lists {id}, which is not in the entity list." for id in claimed if id not in known]
    if not text.strip():
        faults.append(f"{where} is empty.")
    if leaked := known.intersection(re.findall(r"\bE\d+\b", text)):
        faults.append(f"{where} has the id {min(leaked)} in its prose; use the entity's name.")
    return faults


def unnamed_claims(where: str, text: str, claimed: Sequence[str], entities: Sequence[Entity]) -> list[str]:
    return [
        f'{where} lists {entity.id} but never uses its exact name, "{entity.name}".'
        for entity in entities
        if entity.id in claimed and not _names(text, entity)
    ]


def named_in(text: str, entities: Sequence[Entity]) -> list[str]:
    return [entity.id for entity in filter(partial(_names, text), entities)]


def _names(text: str, entity: Entity) -> bool:
    # Only the left edge is a boundary, since plurals, possessives and unspaced scripts run on.
    return (
        re.search(rf"(?<![a-z]){re.escape(entity.name)}", " ".join(text.split()), re.IGNORECASE) is not None
    )
