"""The one result type of every filter and check."""

from typing import Any, Literal, Self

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

    @classmethod
    def rejection(cls, check: str, reason: str) -> Self:
        return cls(check=check, outcome="reject", reason=reason)

    def describe(self) -> str:
        limit = "" if self.threshold is None else f", threshold {self.threshold}"
        measured = "" if self.value is None else f" (value {self.value}{limit})"
        return f"{self.check}: {self.reason}{measured}"
