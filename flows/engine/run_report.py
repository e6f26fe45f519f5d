"""A run's funnel, cost and failures, as Markdown for the Prefect UI."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...schemas.summary import RunSummary, VideoOutcome
from ...store.ledger import Totals
from ...tasks.setup.resuming import FINAL_CAUSES
from .progress import Progress

MOST_LISTED = 25  # For each cause.
MOST_CELL_CHARACTERS = 400
_HEADINGS = {"failed": "failed", "pending": "waiting", "done": "not finished"}


@dataclass(frozen=True)
class Advice:
    """How to go on with a run's undone work."""

    workspace: str
    resumable: bool  # By `cluereel resume`; otherwise by the same command.
    deployed: bool  # The UI offers Retry and Resume only for a deployment's run.

    def command(self, *words: str) -> str:
        return shlex.join(["cluereel", "resume", "-w", self.workspace, *words])

    def in_the_ui(self, stopped: str | None) -> str:
        if self.deployed:
            button = "Resume" if stopped == "paused" else "Retry"
            return f"In the UI, choose {button} in this run's menu."
        return "In the UI, run the deployment cluereel-resume of `cluereel serve`." * self.resumable

    def in_general(self, stopped: str | None) -> str:
        terminal = f"run {self.command()}" if self.resumable else "run the same command again."
        return f"{self.in_the_ui(stopped)} From a terminal, {terminal}".strip()


def funnel(summary: RunSummary, progress: Progress) -> str:
    states, items = summary.counts(), progress.items
    reasons = Counter(why for video in summary.videos if video.state == "rejected" for why in video.reasons)
    videos = [
        ("Found", summary.found),
        *((f"Rejected: {why}", count) for why, count in reasons.most_common()),
        ("Failed", states["failed"]),
        ("Waiting", states["pending"]),
        ("Done", states["done"]),
    ]
    questions = [
        ("Drafted", items["drafts"]),
        ("Rewritten", items["repairs"]),
        *((f"Rejected: {check}", count) for check, count in progress.item_rejections.most_common()),
        ("Could not be checked", items["errors"]),
        ("Accepted", items["accepted"]),
    ]
    return _table(("Videos", ""), videos) + f"\n\n{_table(('Questions', ''), questions)}" * bool(
        items["drafts"]
    )


def cost(summary: RunSummary, budget_usd: float, ledger: Totals | None) -> str:
    parts = [f"This run: **${summary.cost_usd:.2f}** of ${budget_usd:g}, in {summary.requests:,} requests."]
    if ledger:
        parts.append(f"The workspace, over all runs: **${ledger.cost_usd:.2f}**.")
        for heading, group in (("Stage", ledger.by_stage), ("Model", ledger.by_model)):
            rows = [(name, f"{spend.requests:,}", f"${spend.cost_usd:.2f}") for name, spend in group.items()]
            parts.append(_table((heading, "Requests", "Cost"), rows))
    return "\n\n".join(parts)


def failures(summary: RunSummary, advice: Advice) -> str:
    """Empty when no work is left undone."""
    groups: dict[tuple[str, str], list[VideoOutcome]] = defaultdict(list)
    for video in summary.videos:
        if video.state in ("failed", "pending") or video.unchecked:
            groups[_HEADINGS[video.state], video.cause or "unfinished"].append(video)
    if not groups:
        return ""
    form = " For one cause alone, give it under `causes` in Deployments, cluereel-resume, Run, Custom run."
    parts = [
        advice.in_the_ui(summary.stopped) + form if advice.resumable else advice.in_general(summary.stopped)
    ]
    for (state, cause), videos in sorted(groups.items()):
        rows = [
            (video.id, video.source.rpartition("/")[2], video.stage or "", " ".join(video.reasons))
            for video in videos[:MOST_LISTED]
        ]
        parts += [
            f"### {len(videos)} {state}: {_plain(cause)}",
            _table(("Id", "Source", "Stage", "Why"), rows),
        ]
        if len(videos) > MOST_LISTED:
            parts.append(f"`cluereel status --json` lists the other {len(videos) - MOST_LISTED}.")
        if advice.resumable and cause not in FINAL_CAUSES:
            # A video that was stopped before it began has no cause on its record.
            parts.append("    " + advice.command(*(() if state == "waiting" else ("--cause", cause))))
    return "\n\n".join(parts)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: str) -> str:
    """Names and replies are untrusted, and must not become links, pictures or markup."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split())[:MOST_CELL_CHARACTERS])
