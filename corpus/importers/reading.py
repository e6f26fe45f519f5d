"""What all importers share: checked values, and bad records noted with their position."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ...schemas.errors import UsageError
from ...schemas.timeline import Timeline
from ...schemas.times import parse_time

T = TypeVar("T")
# Each video's name in its data set, and some of its labels. A name may come many times.
Videos = Iterator[tuple[str, Timeline]]

MAX_JSON_BYTES = 2_000_000_000  # Ego4D's narrations are one file of over a gigabyte.
MAX_TIME_S = 7 * 24 * 3600
MAX_TEXT_CHARACTERS = 20_000


@dataclass
class Faults:
    """Reads records one by one, so that a bad one costs only itself."""

    file: str = ""
    found: list[str] = field(default_factory=list)
    _trail: list[str] = field(default_factory=list)

    def note(self, position: str, why: str) -> None:
        self.found.append(f"{self.file}, {' > '.join([*self._trail, position])}: {why}")

    def one(self, position: str, read: Callable[..., T], *record: Any) -> list[T]:
        """What `read` makes of the record, or nothing."""
        self._trail.append(position)
        try:
            return [read(*record)]
        except KeyError as error:
            why = f"the field {error} is missing"
        except ValidationError as error:
            why = f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}"
        except ValueError as error:
            why = str(error)
        except (TypeError, AttributeError, IndexError):
            why = "the record does not have this format's shape"
        finally:
            self._trail.pop()
        self.note(position, why)
        return []

    def each(self, name: str, records: Any, read: Callable[[Any], T]) -> list[T]:
        if not isinstance(records, list):
            raise ValueError(f"expected a list of {name} records")
        return [made for n, record in enumerate(records, 1) for made in self.one(f"{name} {n}", read, record)]

    def named(self, records: Any, read: Callable[[Any], T]) -> Iterator[tuple[str, T]]:
        if not isinstance(records, dict):
            raise ValueError("expected an object with one entry for each video")
        for name, record in records.items():
            yield from ((name, made) for made in self.one(f"video {name[:80]}", read, record))


def load_json(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise UsageError(f"{path} is larger than {MAX_JSON_BYTES // 10**9} GB. Split it.")
    try:
        return json.loads(path.read_bytes())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def seconds(value: Any, per_second: float = 1) -> float:
    """A time given as a number or a clock. `per_second` converts frames and microseconds."""
    if isinstance(value, str):
        value = parse_time(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"{value!r:.40} is not a time")
    if not 0 <= value <= MAX_TIME_S * per_second:
        raise ValueError(f"the time {value!r:.40} is negative or more than a week")
    return value / per_second


def span(start: Any, end: Any, duration_s: float | None = None, per_second: float = 1) -> dict[str, Any]:
    """The fields of a Span. One that runs past the end of the video is cut there."""
    start_s, end_s = seconds(start, per_second), seconds(end, per_second)
    if end_s < start_s:
        raise ValueError(f"it ends at {end_s:g} s, before it starts at {start_s:g} s")
    if duration_s is not None and start_s > duration_s:
        raise ValueError(f"it starts at {start_s:g} s, after the video ends at {duration_s:g} s")
    return {"start_s": start_s, "end_s": end_s if duration_s is None else min(end_s, duration_s)}


def text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise ValueError(f"expected text, not {value!r:.40}")
    if len(words := str(value)) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"a text is longer than {MAX_TEXT_CHARACTERS:,} characters")
    # Half a surrogate pair is valid JSON but cannot be stored, and encoding it raises a ValueError.
    return " ".join(words.split()).encode().decode()


def class_words(name: str) -> str:
    """`CleanAndJerk` as `clean and jerk`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
