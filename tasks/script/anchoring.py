"""Holds replies to the entities and ids that the script already has."""

import re
from collections.abc import Container, Sequence

from ...schemas.languages import ENGLISH, primary
from ...schemas.script import Entity
from ...text.words import UNSPACED

# An id may touch a word of a script that has no spaces.
_ID = rf"(?<![^\W{UNSPACED}])[AELSV]\d{{1,6}}(?![^\W{UNSPACED}])"
_ID_ASIDE = re.compile(rf" ?[(\[（【]({_ID}(?:(?:[ ,;/&–，、；和と-]|and|y){{1,4}}{_ID}){{0,20}})[)\]）】]")
# Languages in which a name changes its ending with its place in the sentence.
_DECLINING = frozenset("be bs cs de el et fi hr hu hy is ka lt lv pl ro ru sk sl sq sr tr uk".split())


def ids_in(*texts: str) -> list[str]:
    """The ids that a model means by `v3`, `[L2]` or `L2, V3 (the jar)`, each once."""
    return list(dict.fromkeys(re.findall(_ID, " ".join(texts).upper())))


def id_in(text: str) -> str:
    """The first of them. Text without one stays as it is, so that a fault can quote it."""
    return next(iter(ids_in(text)), text)


def entity_id(text: str, entities: Sequence[Entity]) -> str:
    """An entity's name stands for its id."""
    name = " ".join(text.split()).casefold()
    return next((entity.id for entity in entities if entity.name.casefold() == name), id_in(text))


def without_ids(text: str, known: Container[str]) -> str:
    """Drops asides such as `(L2, V3)`, which models add even when told not to."""
    return _ID_ASIDE.sub(lambda aside: "" if ids_in(aside[1])[0] in known else aside[0], text).strip()


def prose(text: str, entities: Sequence[Entity]) -> str:
    return without_ids(" ".join(text.split()), {entity.id for entity in entities})


def unknown_ids(cited: Sequence[str], known: Container[str], where: str = "script") -> list[str]:
    """The fault of citing what does not exist, if the reply has it."""
    unknown = [id for id in cited if id not in known]
    return [f"{', '.join(unknown[:5])} is not an id in the {where}."] if unknown else []


def worth_asking_again(faults: list[str], entries: int, bearable: float = 1 / 2) -> list[str]:
    """A retry pays for every entry again, so up to the `bearable` share of bad ones is simply dropped."""
    return faults if len(faults) > bearable * entries else []


def coverage_faults(given: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """A reply must answer for each wanted id once, and for no other."""
    given = [id_in(id) for id in given]
    return [
        *(f"{id} is missing." for id in wanted if id not in given),
        *(f"{id} is given more than once." for id in wanted if given.count(id) > 1),
        *(f"{id} was not asked for." for id in given if id not in wanted),
    ]


def anchoring_faults(
    where: str, text: str, claimed: Sequence[str], entities: Sequence[Entity], language: str = ENGLISH
) -> list[str]:
    """Prose may claim only known entities, calls them by their names, and never shows their ids."""
    known, text = {entity.id: entity for entity in entities}, prose(text, entities)
    faults = []
    for id in dict.fromkeys(entity_id(claim, entities) for claim in claimed):
        if id not in known:
            faults.append(f"{where} lists {id}, which is not in the entity list.")
        elif not _names(text, known[id], language):
            faults.append(f'{where} lists {id} but never uses its exact name, "{known[id].name}".')
    if leaked := known.keys() & re.findall(_ID, text):
        faults.append(f"{where} has the id {min(leaked)} in its prose; use the entity's name.")
    return faults


def named_in(text: str, entities: Sequence[Entity], language: str = ENGLISH) -> list[str]:
    return [entity.id for entity in entities if _names(text, entity, language)]


def _names(text: str, entity: Entity, language: str) -> bool:
    name = re.escape(entity.name)
    if primary(language) in _DECLINING:
        stems = (word[: max(3, len(word) - 2)] for word in entity.name.split())
        name = r"\w{0,4} ".join(map(re.escape, stems))
    # Only the left edge is a boundary, since plurals, possessives and unspaced scripts run on.
    return re.search(rf"(?<![a-z]){name}", " ".join(text.split()), re.IGNORECASE) is not None
