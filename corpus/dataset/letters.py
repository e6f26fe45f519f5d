"""Gives each multiple-choice item its letter, which never changes once it has been exported."""

from collections.abc import Mapping, Sequence

from ...store.exported import in_order, order_of
from .balance import answer_positions
from .rows import Row


def settle_letters(rows: Sequence[Row], orders: Mapping[str, str]) -> dict[str, str]:
    """Puts the rows' options in their final order. Returns the orders of those that `orders` lacked."""
    settled, new = [], []
    for row in rows:
        if row.options and len(order := orders.get(row.id, "")) == len(row.options):
            right, row.options = row.options[row.answer_index or 0], in_order(row.options, order)
            row.answer_index = row.options.index(right)
            settled.append(row)
        elif row.options:
            new.append(row)
    free, fixed = ([row for row in part if not row.keep_order] for part in (new, settled))
    positions = answer_positions(free, fixed)
    for row in free:
        options = row.options = [*(row.options or ())]
        options.insert(positions[row.id], options.pop(row.answer_index or 0))
        row.answer_index = positions[row.id]
    return {row.id: order_of(row.options or ()) for row in new}
