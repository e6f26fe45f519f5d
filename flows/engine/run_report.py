"""A run's funnel, cost and failures, as Markdown for the Prefect UI."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ...schemas.summary import RunSummary, VideoOutcome
from ...store.ledger import Totals
from ...tasks.setup.resuming import FINAL_CAUSES
from .progress import Progress

MOST_LISTED = 25  # For each cause.
MOST_CELL_CHARACTERS = 300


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
    return f"{_table(('Videos', ''), videos)}\n\n{_table(('Questions', ''), questions)}"


def cost(summary: RunSummary, budget_usd: float, ledger: Totals | None) -> str:
    parts = [f"This run: **${summary.cost_usd:.2f}** of ${budget_usd:g}, in {summary.requests:,} requests."]
    if ledger:
        parts.append(f"The workspace, over all runs: **${ledger.cost_usd:.2f}**.")
        for heading, group in (("Stage", ledger.by_stage), ("Model", ledger.by_model)):
            rows = [(name, f"{spend.requests:,}", f"${spend.cost_usd:.2f}") for name, spend in group.items()]
            parts.append(_table((heading, "Requests", "Cost"), rows))
    return "\n\n".join(parts)


def failures(summary: RunSummary) -> str:
    """Empty when no video failed or waits."""
    groups: dict[tuple[str, str], list[VideoOutcome]] = defaultdict(list)
    for video in summary.videos:
        if video.state in ("failed", "pending"):
            groups[video.state, video.cause or "unfinished"].append(video)
    parts = []
    for (state, cause), videos in sorted(groups.items()):
        rows = [
            (video.id, video.source.rpartition("/")[2], video.stage or "", " ".join(video.reasons))
            for video in videos[:MOST_LISTED]
        ]
        parts += [
            f"### {len(videos)} {'failed' if state == 'failed' else 'waiting'}: {_plain(cause)}",
            _table(("Id", "Source", "Stage", "Why"), rows),
        ]
        if len(videos) > MOST_LISTED:
            parts.append(f"`cluereel status --json` lists the other {len(videos) - MOST_LISTED}.")
        if cause not in FINAL_CAUSES:
            parts.append(
                "    " + shlex.join(["cluereel", "resume", "-w", summary.workspace, "--cause", cause])
            )
    return "\n\n".join(parts)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: str) -> str:
    """Names and replies are untrusted, and must not become links, pictures or markup."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split())[:MOST_CELL_CHARACTERS])
