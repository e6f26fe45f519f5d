"""Gives each multiple-choice item its letter, which never changes once it has been exported."""

import sys
from collections.abc import Mapping, Sequence

from ...store.exported import in_order
from .balance import answer_positions
from .rows import Row


def settle_letters(rows: Sequence[Row], orders: Mapping[str, str]) -> dict[str, str]:
    """Puts the rows' options in their final order. Returns the orders of those that `orders` lacked."""
    settled, new = [], []
    for row in rows:
        if row.order and len(order := orders.get(row.id, "")) == len(row.order):
            right, row.order = row.order[row.answer_index or 0], _joined(in_order(row.order, order))
            row.answer_index = row.order.index(right)
            settled.append(row)
        elif row.order:
            new.append(row)
    free, fixed = ([row for row in part if not row.keep_order] for part in (new, settled))
    positions = answer_positions(free, fixed)
    for row in free:
        letters = [*row.order]
        letters.insert(positions[row.id], letters.pop(row.answer_index or 0))
        row.order, row.answer_index = _joined(letters), positions[row.id]
    return {row.id: row.order for row in new}


def _joined(letters: list[str]) -> str:
    return sys.intern("".join(letters))
