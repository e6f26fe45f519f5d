"""What a trial's workspace yielded, and what its requests would have cost on Gemini.

    python -m benchmarks.trial_yield WORKSPACE [PREFIX]   of the videos whose ids begin with PREFIX

The writer's and the judge's tokens are those of the stored replies, without thinking or cache hits. The
requests for the script and for the default share of media checks are `estimate`'s, since a trial has none.
"""

import sys
from collections import Counter

from cluereel.models.catalog import binding_for
from cluereel.models.prices import price_of
from cluereel.prompts.task_types import load_task_types
from cluereel.schemas.requests import Reply
from cluereel.schemas.settings.load import load_settings
from cluereel.store import paths
from cluereel.store.workspace import Workspace
from cluereel.tasks.estimate.workload import Work, question_work, script_work

SETTINGS = load_settings(overrides={"models.preset": "gemini"})
TASKS = load_task_types()


def dollars(work):
    price = price_of(binding_for(SETTINGS.models, work.role), work.role)
    return (work.input_tokens * price.input_usd + work.output_tokens * price.output_usd) / 1e6


def works(workspace, video_id):
    duration_s = workspace.script(video_id).duration_s
    yield from (("script", work) for work in script_work(duration_s, True, SETTINGS))
    expected = question_work(duration_s, TASKS, "train", SETTINGS)
    yield from (("media checks", work) for work in expected if work.requests == SETTINGS.checks.media_share)
    for reply in workspace.read_folder(paths.video(video_id, paths.REPLIES), Reply):
        # A trial's models are named after their roles.
        work = Work(reply.stage, reply.model, 1, reply.usage.input_tokens, reply.usage.output_tokens)
        yield "writing" if reply.stage.startswith("qa/") else "judging", work


def main(location, prefix=""):
    workspace = Workspace.open(location)
    ids = [record.id for record in workspace.records() if record.id.startswith(prefix)]
    sets = [workspace.questions(video_id) for video_id in ids]
    accepted = [item for questions in sets for item in questions.accepted()]
    drafts = Counter(
        i.task for questions in sets for i in (*questions.items, *questions.spare) if not i.options
    )
    tasks, requests, usd = Counter(item.task for item in accepted), Counter(), Counter()
    for part, work in (entry for video_id in ids for entry in works(workspace, video_id)):
        requests[part] += work.requests
        usd[part] += dollars(work)
    print(f"Accepted from each of {len(ids)} scripts: {[len(questions.accepted()) for questions in sets]}")
    print(f"{len(accepted)} of {drafts.total()} drafts, {Counter(item.format for item in accepted)}")
    print(f"Two-step: {sum(bool(TASKS[item.task].clue) for item in accepted) / len(accepted):.0%}")
    for task in TASKS:
        print(f"  {task}: {tasks[task]} of {drafts[task]}")
    for part in [*usd, "all"]:
        count, cost = (requests.total(), usd.total()) if part == "all" else (requests[part], usd[part])
        print(f"{part}: {count / len(accepted):.2f} requests and ${cost / len(accepted):.4f} a question")


if __name__ == "__main__":
    main(*sys.argv[1:])
