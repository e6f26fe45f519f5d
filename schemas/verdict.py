"""The one result type of every filter and check."""

from typing import Any, Literal

from pydantic import BaseModel

Outcome = Literal["pass", "reject", "error"]


class Verdict(BaseModel):
    """An error is never a pass, and never a rejection."""

    check: str
    outcome: Outcome
    reason: str = ""
    value: float | str | None = None
    threshold: float | str | None = None
    proof: dict[str, Any] = {}

    def describe(self) -> str:
        measured = "" if self.value is None else f" (value {self.value}, threshold {self.threshold})"
        return f"{self.check}: {self.reason}{measured}"
