"""The rules for what a clue or a draft may cite."""

from collections.abc import Sequence

from ...schemas.script import Script


def citation_faults(
    script: Script, cites: Sequence[str], *, distant: bool, simultaneous: bool = False
) -> list[str]:
    known = script.events()
    if unknown := [id for id in cites if id not in known]:
        return [f"{', '.join(unknown[:5])} is not an id in the script."]
    heard = [known[id] for id in cites if known[id].modality == "audio"]
    seen = [known[id] for id in cites if known[id].modality == "visual"]
    if not heard or not seen:
        return ["It must cite both something heard (L or S) and something seen (V)."]
    numbers = [script.segment_of(event).number for event in (*heard, *seen)]
    if distant and max(numbers) - min(numbers) < 2:
        return ["Its ids must reach across segments that are not neighbours."]
    if simultaneous and not any(sound.overlap_s(shot) for sound in heard for shot in seen):
        return ["What is heard and what is seen must overlap in time."]
    return []
