"""Where an export's videos came from, whom they credit, and which may be passed on."""

from pathlib import Path
from typing import Any

from ...schemas.video import Source
from ...store.releases import ReleasedWorkspace
from ...text.addresses import public
from ..dataset.licences import asks_for_credit, licence_address, sharing
from ..dataset.selection import Dataset
from .files import write_text

CREDITS = "CREDITS.txt"
_IMPORTED_SETS = {
    "coin": "COIN",
    "ego4d-narrations": "Ego4D",
    "ego4d-goalstep": "Ego4D Goal-Step",
    "qaego4d": "QAEgo4D",
    "thumos14": "THUMOS14",
    "activitynet": "ActivityNet Captions",
    "openeqa": "OpenEQA",
    "star": "STAR",
    "perception-test": "Perception Test",
    "omnivideo": "OmniVideo-100K",
}


def provenance(source: Source) -> dict[str, Any]:
    """Paths and bucket names are the user's own business, so only a web address is given."""
    return {
        "title": source.title,
        "url": _address(source),
        **{name: getattr(source, name) for name in ("channel", "author", "published", "licence", "category")},
        "credit": credit(source),
        "group": source.group,
        "columns": source.columns,
    }


def credit(source: Source) -> str | None:
    """Title, author, address and licence. None if only the title is known."""
    maker, terms = source.author or source.channel, licence_address(source.licence)
    licence = f"{source.licence} ({terms})" if terms else source.licence
    if not (rest := [fact for fact in (_address(source), licence) if fact]) and not maker:
        return None
    return ", ".join([f'"{source.title or source.id}"' + f" by {maker}" * bool(maker), *rest])


def write_credits(dataset: Dataset, folder: Path) -> None:
    """Writes nothing where there is nobody to credit."""
    sources = [record.source for record in dataset.records.values()]
    imported = {source.id for source in sources if source.kind == "import"}
    sets = [
        name for format, name in _IMPORTED_SETS.items() if any(id.startswith(f"{format}-") for id in imported)
    ]
    lines = [
        f"Labels from {name} are the work of that data set's authors, and under its terms." for name in sets
    ]
    if credited := [f"{source.id}: {line}" for source in sources if (line := credit(source))]:
        lines += [
            "The videos belong to their makers. Each licence is given as its source stated it.",
            "Video and sound files in this folder may be excerpts, and may have been re-encoded.",
            "",
            *credited,
        ]
    if lines:
        write_text(folder / CREDITS, "\n".join(lines) + "\n")
    if nameless := [s for s in sources if asks_for_credit(s.licence) and not (s.author or s.channel)]:
        dataset.notes.append(
            f"{len(nameless):,} videos have a licence that asks for credit, and no author, such as "
            f"{nameless[0].title!r}. Give them an `author` in a list, and run it."
        )


def restricted(dataset: Dataset) -> list[Source]:
    """The videos whose stated licence is not known to allow the copies that an export makes.

    In a release, a licence that has been corrected since must allow them too.
    """
    sources = [record.source for record in dataset.records.values()]
    if isinstance(dataset.workspace, ReleasedWorkspace):
        corrected = dataset.workspace.corrected_licences
        sources += [s.model_copy(update={"licence": corrected[s.id]}) for s in sources if s.id in corrected]
    whole_only = {source.id for source in sources if sharing(source.licence) == "unchanged"}
    cut = {row.video_id for row in dataset.questions.rows if row.in_episode and row.video_id in whole_only}
    found = (s for s in sources if s.id in cut or sharing(s.licence) in ("forbidden", "unrecognised"))
    return [*{source.id: source for source in found}.values()]


def withheld(dataset: Dataset) -> set[str]:
    """For a format that is meant for publishing: the videos whose files stay out. Notes them."""
    settings = dataset.settings.export
    if settings.restricted_videos or settings.videos == "none" or not (sources := restricted(dataset)):
        return set()
    dataset.notes.append(
        f"The files of {len(sources):,} videos are left out, as their licence is not known to allow "
        f"publishing, such as {_example(sources[0])}. If you have the right, add --restricted-videos."
    )
    return {source.id for source in sources}


def note_restricted_copies(dataset: Dataset, folder: Path) -> None:
    """For the formats that are for a trainer on the user's own machine."""
    if dataset.settings.export.restricted_videos or dataset.settings.export.videos == "none":
        return
    has_copies = any(path.suffix in (".mp4", ".tar") for path in folder.rglob("*"))
    if has_copies and (sources := restricted(dataset)):
        dataset.notes.append(
            f"Do not publish this folder: the licence of {len(sources):,} videos is not known to allow it, "
            f"such as {_example(sources[0])}."
        )


def _example(source: Source) -> str:
    return f"{source.title or source.id!r} ({source.licence})"


def _address(source: Source) -> str | None:
    """Release 0.1 stored addresses with more of them showing."""
    url = source.location if source.kind == "url" else source.url
    return url and public(url)
