"""How a run of `collect` went."""

from typing import Literal

from pydantic import BaseModel

from .summary import RunSummary

Stop = Literal["target", "no_results", "max_tries", "batch", "failures", "search_failed", "paused"]


class SearchReport(BaseModel):
    stopped_by: Stop | None = None
    message: str = ""
    searches: int = 0
    tried: int = 0
    accepted: int = 0
    questions: int = 0
    over_channel_cap: int = 0
    accepted_by_category: dict[str, int] = {}
    searched_keywords: list[str] = []
    learnt_keywords: list[str] = []


class CollectSummary(RunSummary):
    search: SearchReport

    @property
    def exit_status(self) -> int:
        by_search = {"paused": 3, "search_failed": 1}.get(self.search.stopped_by or "", 0)
        return max(by_search, super().exit_status)
