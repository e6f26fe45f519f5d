"""Seeded random sequences of commands lose nothing, pay for nothing twice and leak nothing."""

import errno
import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from cluereel import api
from cluereel.schemas.decisions import content_hash
from cluereel.schemas.errors import CluereelError
from cluereel.store.content_ids import hash_file
from cluereel.store.decisions import DecisionLog
from cluereel.store.workspace import Workspace
from tests.clips import make_clip

SEEDS = range(int(os.environ.get("SEQUENCES", 3)))  # More are tried with SEQUENCES=100.
STEPS = 22
CHANGES = [
    *({"qa.per_video": count} for count in (2, 4, 6)),
    *({"qa.seed": 1}, {"qa.mcq_share": 1}, {"script.segment_s": 6}, {"script.segment_s": 15}),
    *({"filter.enabled": True}, {"filter.enabled": False}, {"split.test_share": 0.1}),
]
RECIPES = ("streambench", "svbench")
# Each pair shows the same footage.
TWINS = [("a", "a-small"), ("b", "b-start")]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    made = {"a": (20, 1), "a-small": (19, 1, (128, 72)), "b": (21, 2), "b-start": (18, 2), "c": (20, 3)}
    return {name: make_clip(folder / f"{name}.mp4", *how) for name, how in made.items()}


class User:
    """Each command is a method. It keeps what it has been promised, and `check` holds the workspace to it."""

    def __init__(self, seed, clips, standin, monkeypatch):
        self.draws, self.clips, self.standin, self.monkeypatch = (
            random.Random(seed),
            clips,
            standin,
            monkeypatch,
        )
        self.ids = {name: hash_file(file) for name, file in clips.items()}
        self.workspace = Workspace("workspace")
        self.removed, self.protected, self.replies = set(), set(), set()
        self.letters, self.releases = {}, {}
        api.run(clips["a"], settings={"checks.enabled": False, "qa.per_video": 3, "split.test_share": 0.5})

    def some_clips(self):
        return self.draws.sample(sorted(self.clips.values()), self.draws.randint(1, 3))

    def run(self):
        """With every flag forgotten."""
        records = [r for r in self.workspace.records() if r.made_with.get("qa") and not r.update]
        before = {record.id: api.status().cost_usd_by_video.get(record.id) for record in records}
        api.run(self.some_clips())
        assert before.items() <= api.status().cost_usd_by_video.items()

    def change(self):
        budget = {"spend.budget_usd": self.draws.choice([0, 10, 10])}
        had = {video.id for video in api.status().videos if video.questions}
        ran = api.run(self.some_clips(), settings=self.draws.choice(CHANGES) | budget)
        paused = {video.id for video in ran.videos if video.state == "pending"}
        assert had & paused <= {row["video_id"] for row in self.exported("--keep-all")}

    def resume(self):
        assert api.resume().exit_status == 0

    def stream(self):
        settings = {
            "stream.recipes": [self.draws.choice(RECIPES)],
            "stream.per_video": self.draws.choice([2, 3]),
        }
        if self.draws.random() < 0.5:
            api.stream(settings=settings)
        else:
            api.run(self.some_clips(), settings=settings | {"until": "script"})

    def review(self):
        for record in filter(lambda record: record.state == "done", self.workspace.records()):
            items = (
                self.workspace.questions(record.id).accepted()
                + self.workspace.streaming(record.id).accepted()
            )
            for item in self.draws.sample(items, min(2, len(items))):
                about = {"video_id": record.id, "item_id": item.id, "content": content_hash(item)}
                DecisionLog(self.workspace).append(action="accept", reviewer="ada", **about)
                self.protected.add((record.id, item.id))

    def remove(self):
        if len(records := list(self.workspace.records())) > 1:
            try:
                api.remove(self.draws.choice(records).id)
            finally:
                self.removed |= self.workspace.removed()

    def release(self):
        if self.exported():
            api.release(name := f"v{self.draws.getrandbits(32)}")
            self.releases[name] = self.exported(release=name)
            self.protected |= {(row["video_id"], row["id"]) for row in self.releases[name]}

    def export(self):
        assert self.exported() == self.exported()

    def kill(self):
        """From some write on, nothing reaches the disk but the replies that were already on their way."""
        left = [self.draws.randrange(14)]

        def dying(method):
            def call(workspace, path, *rest):
                left[0] -= "/replies/" not in path
                if left[0] < 0 and "/replies/" not in path:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                return method(workspace, path, *rest)

            return call

        command = self.draws.choice([self.change_unchecked, self.change_unchecked, self.stream, self.remove])
        with self.monkeypatch.context() as patch, suppress(OSError, CluereelError):
            for name in ("write_bytes", "put_file", "remove"):
                patch.setattr(Workspace, name, dying(getattr(Workspace, name)))
            command()

    def change_unchecked(self):
        api.run(self.some_clips(), settings=self.draws.choice(CHANGES))

    def exported(self, *flags, release=None):
        folder = Path(f"out{self.draws.getrandbits(48)}")
        api.export(folder, settings={"export.keep_all": True} if flags else {}, release=release)
        lines = [line for name in ("qa", "streaming") for line in (folder / f"{name}.jsonl").open()]
        rows = [json.loads(line) for line in lines]
        for row in rows:
            shown = row["question"], row["answer"], row["options"], row["answer_index"]
            assert self.letters.setdefault(row["id"], shown) == shown
        return rows

    def check(self):
        rows = self.exported("--keep-all")
        assert self.removed.isdisjoint(row["video_id"] for row in rows)
        assert self.removed.isdisjoint(video.id for video in api.status().videos)
        sides = {row["video_id"]: row["split"] for row in rows}
        for pair in TWINS:
            assert len({sides[self.ids[name]] for name in pair if self.ids[name] in sides}) <= 1
        promised = {item_id for video_id, item_id in self.protected if video_id not in self.removed}
        assert promised <= {row["id"] for row in rows}
        for name, frozen in self.releases.items():
            assert self.exported(release=name) == [
                row for row in frozen if row["video_id"] not in self.removed
            ]
        stored = {(path.parts[2], path.name) for path in Path("workspace/videos").glob("*/replies/*")}
        assert {reply for reply in self.replies if reply[0] not in self.removed} <= stored
        self.replies = stored
        billed = self.standin.totals()
        assert billed.billed_twice == 0 and api.status().cost_usd == pytest.approx(billed.cost_usd)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_commands(seed, clips, standin, without_prefect, cluereel, monkeypatch):
    user = User(seed, clips, standin, monkeypatch)
    commands = ["run"] * 3 + ["change"] * 4 + ["kill"] * 4 + ["review", "stream", "release"] * 2
    commands += ["resume", "remove", "export"]
    for name in [*user.draws.choices(commands, k=STEPS), "resume"]:
        print(name)
        getattr(user, name)()
        user.check()
    assert not any(Path("workspace/videos", video_id).exists() for video_id in user.removed)
