"""The videos and items that the `export.*` settings choose."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from ...schemas.errors import UsageError
from ...schemas.settings.export import ExportSettings
from ...schemas.video import VideoRecord
from .rows import Row

UNSTATED = "none"
MOST_NAMED = 12
_SPELT_OUT = {
    "licen[cs]es?|international|unported|generic|reuse allowed|https?|www|org|publicdomain|deed [a-z]+": "",
    "creative ?commons": "cc",
    "cc ?zero|cc 0": "cc0",
    "attribution": "by",
    "non ?commercial": "nc",
    "share ?alike": "sa",
    "no ?deriv[a-z]*( works)?": "nd",
}


def chosen_videos(records: Mapping[str, VideoRecord], export: ExportSettings) -> dict[str, VideoRecord]:
    """A video of unknown length passes no limit on length."""
    found = records.values()
    licences = _matching(
        "export.licences", export.licences, (r.source.licence for r in found), _licence_names
    )
    categories = _matching("export.categories", export.categories, (r.source.category for r in found), _names)
    least_s, most_s = export.min_duration_s, export.max_duration_s

    def is_chosen(record: VideoRecord) -> bool:
        duration_s = record.measurements and record.measurements.duration_s
        return (
            (not export.licences or record.source.licence in licences)
            and (not export.categories or record.source.category in categories)
            and (least_s is None or (duration_s is not None and duration_s >= least_s))
            and (most_s is None or (duration_s is not None and duration_s <= most_s))
        )

    return {video_id: record for video_id, record in records.items() if is_chosen(record)}


def item_choice(rows: Iterable[Row], export: ExportSettings) -> Callable[[Row], bool]:
    """`rows` are those from which a task may be named."""
    tasks = _matching("export.tasks", export.tasks, (row.task for row in rows), _names)
    return lambda row: (
        (not export.tasks or row.task in tasks)
        and (not export.formats or row.format in export.formats)
        and export.reviewed in (None, row.human_reviewed)
    )


def _matching(
    setting: str, wanted: Collection[str], values: Iterable[str | None], names: Callable[[str], set[str]]
) -> set[str | None]:
    """The values that go by a wanted name. Raises UsageError for a name that fits none."""
    present = {value: names(value or UNSTATED) for value in set(values)} if wanted else {}
    matching: set[str | None] = set()
    for name in wanted:
        if not (found := {value for value, known in present.items() if max(names(name), key=len) in known}):
            shown = sorted(value or UNSTATED for value in present)
            there = ", ".join(f"{value!r:.60}" for value in shown[:MOST_NAMED]) + ", …" * (
                len(shown) > MOST_NAMED
            )
            raise UsageError(f"Nothing matches {name!r} in {setting}. The dataset has: {there or 'nothing'}.")
        matching |= found
    return matching


def _names(text: str) -> set[str]:
    return {" ".join(re.split(r"[\W_]+", text.casefold())).strip()}


def _licence_names(text: str) -> set[str]:
    """With and without its version, so that `cc-by` is every CC BY licence, and never CC BY-NC."""
    [name] = _names(text)
    for long, short in _SPELT_OUT.items():
        name = " ".join(re.sub(rf"\b(?:{long})\b", short, name).split())
    return {name.replace(" ", ""), re.sub(r"( v?\d+)+$", "", name).replace(" ", "")}
