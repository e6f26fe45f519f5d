"""The index: an SQLite file that keeps what was read from the files of a large workspace.

Each row holds the stamp of the files that it was made from. Whoever reads a table first compares those with
the files, so no writer has to know of the index, and it can be deleted at any time.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from ..schemas.digest import digest
from . import paths
from .stamps import code_stamp
from .workspace import Workspace

T = TypeVar("T")
Rows = Iterable[tuple[Any, ...]]
SMALL_UP_TO = 200  # Videos. A smaller workspace is read whole each time.
LOCK_TIMEOUT_S = 60
_PAGE = 1000

# Besides `id` and `stamp`.
_TABLES = {
    "records": ("files TEXT", "restated INTEGER", "split TEXT", "placed_by TEXT", "record TEXT"),
    "outcomes": ("plain INTEGER", "lost TEXT", "counts TEXT", "outcome TEXT"),
    "footage": ("signature TEXT", "anchors BLOB"),
    "reports": ("report TEXT",),
}
_ADD_COUNTS = """INSERT INTO totals SELECT key, {} value FROM json_each({}.counts) WHERE true
    ON CONFLICT (name) DO UPDATE SET total = total + excluded.total"""
_SCHEMA = [
    *(f"TABLE {name} (id TEXT PRIMARY KEY, stamp INTEGER, {', '.join(c)})" for name, c in _TABLES.items()),
    # These are read without the long rows.
    "INDEX record_stamps ON records (id, stamp, files, restated, split, placed_by)",
    "INDEX outcome_stamps ON outcomes (id, stamp, plain, lost)",
    # The sums of `outcomes.counts`.
    "TABLE totals (name TEXT PRIMARY KEY, total INTEGER)",
    f"TRIGGER counted AFTER INSERT ON outcomes BEGIN {_ADD_COUNTS.format('+', 'new')}; END",
    f"TRIGGER uncounted AFTER DELETE ON outcomes BEGIN {_ADD_COUNTS.format('-', 'old')}; END",
]


class Index:
    """One connection, for one thread."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.execute = connection.execute
        self._connection = connection
        self.execute("PRAGMA secure_delete = ON")  # Nothing may stay of a removed video.
        if not self.execute("SELECT 1 FROM sqlite_master").fetchall():
            with self.transaction():
                for kind, definition in (part.split(" ", 1) for part in _SCHEMA):
                    self.execute(f"CREATE {kind} IF NOT EXISTS {definition}")

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        with self._connection:
            yield

    def refresh(self, table: str, stamps: Mapping[str, int], read: Callable[[list[str]], Rows]) -> None:
        """Leaves the table with up-to-date rows for these ids, and no others.

        `read` is given the ids whose stamp has changed. Each of its rows is an id and the table's columns.
        """
        stored = dict(self.execute(f"SELECT id, stamp FROM {table}"))
        if stored == stamps:
            return
        with self.transaction():
            self.delete(table, stored.keys() - stamps.keys())
        changed = sorted(id for id, stamp in stamps.items() if stored.get(id) != stamp and id.isprintable())
        insert = f"INSERT INTO {table} VALUES (?, ?{', ?' * len(_TABLES[table])})"
        for start in range(0, len(changed), _PAGE):
            # Files are read under the lock, so that a slower process cannot put back an older row.
            with self.transaction():
                self.delete(table, page := changed[start : start + _PAGE])
                # A stray copy of a file holds another id than its name.
                found = {id: columns for id, *columns in read(page)}
                self._connection.executemany(
                    insert, ((id, stamps[id], *found[id]) for id in page if id in found)
                )

    def delete(self, table: str, ids: Iterable[str]) -> None:
        self._connection.executemany(f"DELETE FROM {table} WHERE id = ?", ((id,) for id in ids))


def with_index(workspace: Workspace, use: Callable[[Index], T], *, keep: bool = True) -> T:
    """Calls `use` with the workspace's index, or without `keep` with an empty one in memory.

    If the file fails, as in an archive or on a full disk, `use` is called again with one in memory.
    """
    if keep and (file := _prepared_file(workspace)):
        try:
            return _using(file, use)
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError):  # It is damaged.
                with suppress(OSError):
                    file.unlink()
    return _using(":memory:", use)


def forget_indexed(workspace: Workspace, video_ids: Collection[str]) -> None:
    """Erases all that the index holds of these videos."""

    def erase(index: Index) -> None:
        with index.transaction():
            index.execute("DELETE FROM reports")
            for table in _TABLES:
                index.delete(table, video_ids)

    file = _file(workspace)
    _delete_others(file)
    if file.exists():
        try:
            _using(file, erase)
        except sqlite3.DatabaseError:
            file.unlink(missing_ok=True)


def _using(file: Path | str, use: Callable[[Index], T]) -> T:
    with closing(sqlite3.connect(file, timeout=LOCK_TIMEOUT_S, isolation_level=None)) as connection:
        return use(Index(connection))


def _file(workspace: Workspace) -> Path:
    name = f"{code_stamp('schemas', 'store'):x}.sqlite"
    if workspace.is_local:
        return Path(workspace.full(paths.INDEX), name)
    import platformdirs

    return platformdirs.user_cache_path("cluereel") / f"index-{digest(workspace.location, length=15)}" / name


def _prepared_file(workspace: Workspace) -> Path | None:
    file = _file(workspace)
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            _delete_others(file)
    except OSError:
        return None
    return file


def _delete_others(file: Path) -> None:
    """Those of other releases."""
    for other in file.parent.glob("*"):
        if not other.name.startswith(file.name):
            other.unlink(missing_ok=True)
