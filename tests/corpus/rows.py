"""Items as balancing sees them."""

from cluereel.corpus.dataset.duplicates import find_duplicates
from cluereel.corpus.dataset.rows import Spool, SpoolReader
from cluereel.corpus.dataset.structs import as_struct
from cluereel.store.scratch import scratch_folder


def spooled(items, folder):
    return Spool(folder).add([(as_struct(item), "train") for item in items], to_balance=True)


def as_rows(items):
    with scratch_folder() as folder:
        return spooled(items, folder)


def duplicates(items, **keeping):
    with scratch_folder() as folder, SpoolReader() as spool:
        return find_duplicates(spooled(items, folder), spool.wording, 0.8, **keeping)
