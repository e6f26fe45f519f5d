"""The transactional home of what workers share: SQLite on one machine, PostgreSQL on several.

Both are reached through their own drivers with the same SQL. That keeps `status` quick to start.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..schemas.digest import digest
from ..schemas.errors import Paused, UsageError
from . import paths
from .workspace import Workspace

URL_VARIABLE = "CLUEREEL_DATABASE_URL"
LOCK_TIMEOUT_S = 600  # Another process may be rebuilding the ledger of a large workspace.

TABLES = {
    "meta": "token TEXT",
    "holders": "id TEXT PRIMARY KEY, run_id TEXT, machine TEXT, pid BIGINT, started FLOAT, seen_at FLOAT",
    "claims": "video_id TEXT PRIMARY KEY, holder TEXT",
    "runs": "id TEXT PRIMARY KEY, spent_usd FLOAT DEFAULT 0, exhausted TEXT, deferring INTEGER DEFAULT 0",
    "earmarks": "run_id TEXT, video_id TEXT, holder TEXT, left_usd FLOAT, PRIMARY KEY (run_id, video_id)",
    "reservations": """id TEXT PRIMARY KEY, state TEXT, holder TEXT, run_id TEXT, video_id TEXT, key TEXT,
        stage TEXT, model TEXT, usd FLOAT""",
    "pool": "id TEXT PRIMARY KEY, request TEXT",
    "ledger": """video_id TEXT, stage TEXT, model TEXT, requests BIGINT, cost_usd FLOAT, input_tokens BIGINT,
        cached_tokens BIGINT, output_tokens BIGINT, thinking_tokens BIGINT,
        PRIMARY KEY (video_id, stage, model)""",
    "spending": """stage TEXT, model TEXT, requests BIGINT, cost_usd FLOAT, input_tokens BIGINT,
        cached_tokens BIGINT, output_tokens BIGINT, thinking_tokens BIGINT, PRIMARY KEY (stage, model)""",
    "quotas": "model TEXT PRIMARY KEY, pace TEXT",
    "sends": "id TEXT PRIMARY KEY, model TEXT, at FLOAT, tokens BIGINT",
}
INDEXES = {
    "reservations_by_request": "reservations (video_id, key)",
    "reservations_by_run": "reservations (run_id, state, usd)",
    "sends_by_time": "sends (model, at, tokens)",
}


class Counters:
    """One connection. Writing transactions on a workspace run one at a time, in any number of processes."""

    def __init__(self, workspace: Workspace, *, read_only: bool = False) -> None:
        self.workspace = workspace
        self.now = 0.0  # When the transaction began, by the one clock that all workers share.
        self._read_only = read_only
        self._url = os.environ.get(URL_VARIABLE)
        self._name = digest(workspace.location, length=15)
        self._driver: Any = _psycopg() if self._url else sqlite3
        self._connection: Any = None

    @contextmanager
    def transaction(self) -> Iterator["Counters"]:
        try:
            self._begin()
            yield self
            self._connection.execute("COMMIT")
        except (self._driver.OperationalError, sqlite3.DatabaseError) as error:
            self.close()
            if type(error) is sqlite3.DatabaseError:
                raise UsageError(f"{self._file()} is damaged. Delete it, and it is rebuilt.") from None
            home = f"the database of {URL_VARIABLE}" if self._url else self._file()
            raise Paused("storage", f"Cannot use {home}: {str(error).splitlines()[0]}") from None
        except BaseException:
            self.close()  # Rolls back.
            raise

    def execute(self, sql: str, *values: Any) -> Any:
        return self._connection.execute(sql.replace("?", "%s") if self._url else sql, values)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.execute(sql, *values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *values)), None)

    def has_table(self, name: str) -> bool:
        if self._url:
            return self.value("SELECT to_regclass(?)", name) is not None
        return self.value("SELECT 1 FROM sqlite_master WHERE name = ?", name) is not None

    def start_afresh(self) -> None:
        if self._url:
            self.execute(f"CREATE SCHEMA IF NOT EXISTS cluereel_{self._name}")
        for name, columns in TABLES.items():
            self.execute(f"DROP TABLE IF EXISTS {name}")
            self.execute(f"CREATE TABLE {name} ({columns})")
        for name, columns in INDEXES.items():
            self.execute(f"CREATE INDEX {name} ON {columns}")

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _begin(self) -> None:
        if not self._url:
            self._connection = self._connection or self._open_sqlite()
            self.execute("BEGIN" if self._read_only else "BEGIN IMMEDIATE")
            self.now = time.time()
            return
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if self._read_only else "BEGIN"
        if self._connection is not None:
            try:
                self.execute(begin)
            except self._driver.OperationalError:  # The server has restarted since the last transaction.
                self.close()
        if self._connection is None:
            self._connection = self._open_postgres()
            self.execute(begin)
        if not self._read_only:
            self.execute("SELECT pg_advisory_xact_lock(?)", int(self._name, 16))
        self.now = self.value("SELECT date_part('epoch', clock_timestamp())")

    def _file(self) -> Path:
        if self.workspace.is_local:
            return Path(self.workspace.full(paths.COUNTERS))
        import platformdirs

        return platformdirs.user_cache_path("cluereel") / f"counters-{self._name}.sqlite"

    def _open_sqlite(self) -> sqlite3.Connection:
        file = self._file()
        options: dict[str, Any] = {
            "timeout": LOCK_TIMEOUT_S,
            "isolation_level": None,
            "check_same_thread": False,
        }
        if self._read_only:
            if not file.exists():
                return sqlite3.connect(":memory:", **options)
            # Without a log no writer is at work, and an ordinary reader would have to create one.
            frozen = not os.access(file.parent, os.W_OK) and not Path(f"{file}-wal").exists()
            return sqlite3.connect(f"{file.as_uri()}?mode=ro&immutable={frozen:d}", uri=True, **options)
        file.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(file, **options)
        # This fails at once when two processes create the file together. The other then does it.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    def _open_postgres(self) -> Any:
        try:
            connection = self._driver.connect(self._url, autocommit=True, connect_timeout=15)
        except self._driver.ProgrammingError:  # Its message would repeat the password.
            raise UsageError(f"{URL_VARIABLE} must look like postgresql://USER:PASSWORD@HOST/NAME.") from None
        connection.execute(
            f"SET search_path = cluereel_{self._name}; SET lock_timeout = '{LOCK_TIMEOUT_S}s';"
            f"SET idle_in_transaction_session_timeout = '{LOCK_TIMEOUT_S}s'"
        )
        return connection


def _psycopg() -> Any:
    try:
        import psycopg
    except ImportError:
        raise UsageError(f"{URL_VARIABLE} needs the extra: pip install '.[postgres]'") from None
    return psycopg
