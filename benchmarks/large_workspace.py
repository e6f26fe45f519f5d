"""Grows a workspace of one finished video into a large one, without a model."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context

import numpy as np

from benchmarks.overlap import made_up
from cluereel.corpus.dataset.footage import Entry
from cluereel.media.lookup import anchors
from cluereel.schemas.decisions import content_hash
from cluereel.schemas.digest import digest
from cluereel.schemas.questions import QuestionSet
from cluereel.store import paths
from cluereel.store.counters import Counters
from cluereel.store.decisions import DecisionLog
from cluereel.store.ledger import SUMS
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import usual_items

CATEGORIES = ("cooking", "film", "news", "science", "sport", "travel", "vlog")
TEST_EVERY = 50
REVIEWED_EVERY = 200


def grow(location, videos, per_video=20):
    """Each new video has the first one's file, script, setup and costs, and footage and items of its own.

    It has `per_video` accepted items in families of two, and as many rejected ones. One video in 200 is
    reviewed. No replies are stored, so the costs last only as long as the counters.
    """
    workspace = Workspace.open(location)
    first = next(workspace.records())
    add = partial(_add_videos, str(location), first, workspace.script(first.id), per_video)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        pages = pool.map(add, (range(n, min(n + 100, videos)) for n in range(1, videos, 100)))
        ids = [video_id for page in pages for video_id in page]
    with closing(Counters(workspace)) as counters, counters.transaction():
        rows = counters.rows("SELECT * FROM ledger")
        for video_id in ids:
            for _, *spent in rows:
                counters.execute("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", video_id, *spent)
        sums = ", ".join(f"{name} = {name} * {videos}" for name in SUMS)
        counters.execute(f"UPDATE spending SET {sums}")


def _add_videos(location, first, script, per_video, numbers):
    workspace, ids = Workspace(location), []
    for number in numbers:
        ids.append(video_id := f"v{digest(number, length=19)}")
        questions, record = _questions(video_id, per_video), first.model_copy(deep=True)
        record.source.id, record.source.title = video_id, f"Video {number}"
        record.source.category = CATEGORIES[number % len(CATEGORIES)]
        record.split, record.funnel = "train" if number % TEST_EVERY else "test", questions.funnel()
        hashes = anchors(made_up(np.random.default_rng(number)))
        entry = Entry(id=video_id, signature=paths.video(video_id, "signature.json"), anchors=hashes)
        workspace.write(paths.entry(paths.FOOTAGE, video_id), entry)
        workspace.write(paths.video(video_id, paths.SCRIPT), script.model_copy(update={"video_id": video_id}))
        workspace.write(paths.video(video_id, paths.QUESTIONS), questions)
        workspace.save_record(record)
        if number % REVIEWED_EVERY == 0:
            log = DecisionLog(workspace, video_id)
            for item in questions.accepted():
                about = {"video_id": video_id, "item_id": item.id, "content": content_hash(item)}
                log.append(action="accept", reviewer="first", gate=item.state, **about)
    return ids


def _questions(video_id, accepted):
    items = usual_items(video_id, 2 * accepted)
    for n, item in enumerate(items):
        item.family, item.cue_id = f"{video_id}_{n % accepted // 2}", "L1"
        if n >= accepted:
            item.state, item.checks[-2 - n % 2].outcome = "rejected", "reject"
    return QuestionSet(items=items)
