"""What exports have given out, which later ones hold to.

Each export that has news adds a file and changes none, so writers cannot clash, even on S3.
"""

import secrets
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from pydantic import BaseModel

from . import paths
from .workspace import DamagedFile, Workspace

_FIRST_RANK = ord("a")


class Exported(BaseModel):
    orders: dict[str, str] = {}  # The order of each item's options, as `order_of` writes it, by id.
    balanced: set[str] = set()  # The multiple-choice items that were in a balanced export.
    released: set[str] = set()


def order_of(options: Sequence[str]) -> str:
    """A letter for each option's alphabetical rank. An id stands for the options, but not for their order."""
    return "".join(chr(_FIRST_RANK + rank) for rank in map(sorted(options).index, options))


def in_order(options: Sequence[str], order: str) -> list[str]:
    ranked = sorted(options)
    return [ranked[ord(letter) - _FIRST_RANK] for letter in order]


def read_exported(workspace: Workspace) -> Exported:
    known = Exported()
    for name in reversed(workspace.names(paths.EXPORTED_ITEMS)):  # The first word on an item counts.
        if part := _read(workspace, f"{paths.EXPORTED_ITEMS}/{name}"):
            known.orders |= part.orders
            known.balanced |= part.balanced
            known.released |= part.released
    return known


def add_exported(workspace: Workspace, news: Exported) -> None:
    if news.orders or news.balanced or news.released:
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{secrets.token_hex(4)}"
        workspace.write(paths.entry(paths.EXPORTED_ITEMS, name), news)


def forget_exported(workspace: Workspace, video_ids: Collection[str], under: str = "") -> None:
    """An item's id starts with its video's. `under` is the folder of a pilot's variant, with its slash."""

    heads = {video_id.partition("_")[0] for video_id in video_ids}

    def stays(item_id: str) -> bool:
        if item_id.partition("_")[0] not in heads:  # Nearly all, and far quicker to tell.
            return True
        ends = (n for n, character in enumerate(item_id) if character == "_")
        return not any(item_id[:end] in video_ids for end in ends)

    for name in workspace.names(folder := under + paths.EXPORTED_ITEMS):
        if part := _read(workspace, path := f"{folder}/{name}"):
            left = Exported.model_construct(
                orders={item_id: order for item_id, order in part.orders.items() if stays(item_id)},
                balanced=set(filter(stays, part.balanced)),
                released=set(filter(stays, part.released)),
            )
            if dict(left) != dict(part):
                workspace.write(path, left)


def _read(workspace: Workspace, path: str) -> Exported | None:
    try:
        return workspace.read(path, Exported)
    except DamagedFile:
        raise DamagedFile(
            f"{path} is damaged. It holds the letters of exported items, so restore it from a backup. "
            "If you delete it, they get new ones."
        ) from None
