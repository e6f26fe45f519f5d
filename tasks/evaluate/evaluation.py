"""One evaluation, from the question set to the report. Each video is one piece of work for the scheduler."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ...corpus.scoring.audit import multiple_choice
from ...corpus.scoring.eval_files import model_in, report_files
from ...corpus.scoring.eval_sets import by_video, chosen, question_set
from ...corpus.scoring.predictions import needs_judge, read_predictions
from ...corpus.scoring.report import score
from ...corpus.scoring.senses import made_here, participants, save_sense_scores, sense_scores
from ...corpus.scoring.versions import asked_hash, other_version, set_version
from ...models.prices import check_prices
from ...schemas.digest import digest
from ...schemas.errors import Deferred, Paused, VideoError
from ...schemas.evaluation import EvalReport, Prediction, QuestionFile
from ...schemas.questions import Funnel
from ...schemas.settings import Settings
from ...schemas.settings.evaluate import Mode
from ...schemas.summary import RunSummary, VideoOutcome
from ...schemas.video import Source
from ...store import paths
from ...store.workspace import Workspace
from ..job import Job
from ..setup.work import Work
from .answer import answer_video
from .grade import grade_video
from .locate import eval_job, note_subject, video_folders
from .under_test import names_asked, roles_asked, short_name, told_apart, under_test


class EvalWork(Work):
    # Money goes to the footage, which `open_footage` admits once it has found it. Stored replies need none.
    admitted = False


class Evaluation:
    """If it `needs_models`, schedule `perform` over `videos()`. Then make the `report`."""

    def __init__(
        self,
        file: str | None,
        workspace: str,
        settings: Settings,
        models: Sequence[str] = (),
        predictions: Sequence[str] = (),
        compare: Sequence[str] = (),
        *,
        release: str | None = None,
        audited: QuestionFile | None = None,
    ) -> None:
        """Reads the files, so it blocks. With neither `models` nor `predictions`, the settings' is asked.

        `audited` is the set as an audit has read it. Just its multiple-choice questions are then asked.
        """
        found = audited or question_set(file, workspace, settings, release, as_benchmark=True)
        self._version = set_version(found.questions)
        if audited:
            self.found = QuestionFile(found.name, multiple_choice(found))
        else:
            self.found = chosen(found, settings)
        questions, notes = self.found.questions, self.found.notes
        self._settings, self._folders = settings, video_folders(file, settings)
        specs = list(dict.fromkeys(models)) or ([] if predictions else [None])
        asked = [under_test(settings, spec) for spec in specs]
        files = [Path(each) for each in (*predictions, *compare)]
        opened = None if file else Workspace(workspace)
        mismatches = [other_version(str(path), found.questions, opened) for path in files]
        notes += filter(None, mismatches)
        self._other_version = any(mismatches)
        names = told_apart(
            [(short_name(own), spec or short_name(own)) for own, spec in zip(asked, specs, strict=True)]
            + [(model_in(path.stem), f"{path.parent.name}/{model_in(path.stem)}") for path in files]
        )
        self._asked = dict(zip(names, asked, strict=False))
        self._given = {
            name: read_predictions(path, questions, notes)
            for name, path in zip(names[len(asked) :], files, strict=True)
        }
        self._ungraded: dict[str, list[Prediction]] = defaultdict(list)
        for prediction in chain(*self._given.values()):
            if prediction.ungraded:
                self._ungraded[prediction.id].append(prediction)
        self._videos = {f"{paths.EVAL_PREFIX}{n}": group for n, group in enumerate(by_video(questions), 1)}
        self._answers: dict[tuple[str, str], list[Prediction]] = {}  # By model and video.

    @property
    def needs_models(self) -> bool:
        return bool(self._asked or self._ungraded)

    def check_prices(self) -> None:
        for own in self._asked.values():
            check_prices(own, roles_asked(own))
        if any(map(needs_judge, self.found.questions)):
            check_prices(self._settings, ["judge"])

    def videos(self) -> Iterator[EvalWork]:
        for video_id, (first, *_) in self._videos.items():
            source = Source(id=video_id, location=first.video, kind="file", title=Path(first.video).name)
            yield EvalWork(source, self._settings)

    async def perform(self, job: Job) -> Funnel:
        """Keeps every prediction, and then raises what stopped any of them."""
        questions = self._videos[job.video_id]
        grading = eval_job(job.runtime, digest(questions[0].video, length=20))
        await note_subject(grading, questions[0].video)
        marked = [each for question in questions for each in self._ungraded[question.id]]
        for name, own in self._asked.items():
            fresh = await answer_video(replace(job.runtime, settings=own), questions, self._folders)
            self._answers[name, job.video_id] = fresh
            marked += fresh
        await grade_video(grading, questions, marked)
        raise_unanswered(marked)
        return Funnel(accepted=len(questions))

    def predictions(self, run: RunSummary, model: str | None = None) -> list[Prediction]:
        """Of a model that was asked, by default the first. A video without any has them failed or pending."""
        ends, modes = {video.id: video for video in run.videos}, self._settings.eval.modes
        return [
            prediction
            for video_id, questions in self._videos.items()
            for prediction in self._answers.get((model or next(iter(self._asked)), video_id))
            or unanswered(ends.get(video_id), [q.id for q in questions], modes)
        ]

    def report(self, run: RunSummary | None, out: str | None) -> EvalReport:
        """Also writes it to `out`, or after a run to the workspace."""
        made = {name: self.predictions(run, name) for name in self._asked} if run else {}
        report = score(self.found, made | self._given)
        report.version, report.other_version = self._version, self._other_version
        hashes = {question.id: asked_hash(question) for question in self.found.questions} if made else {}
        for prediction in chain(*made.values()):
            prediction.version, prediction.asked = self._version, hashes[prediction.id]
        if run:
            report.cost_usd, report.requests, report.exit_status = run.cost_usd, run.requests, run.exit_status
            report.notes += dict.fromkeys(self._record(Workspace(run.workspace), made))
        if location := out or (run and run.workspace):
            store = Workspace(location)
            for file_name, data in report_files(report, made).items():
                store.write_bytes(path := file_name if out else f"{paths.EVALS}/{file_name}", data)
                report.files.append(f"{store.location}/{path}")
        return report

    def _record(self, workspace: Workspace, made: dict[str, list[Prediction]]) -> Iterator[str]:
        """Keeps the figures for `status` and the dataset card, if they tell of this workspace's questions."""
        questions = [q for q in self.found.questions if q.until_s is None or q.is_episode]
        if not (made and questions and made_here(workspace, (question.video for question in questions))):
            return
        makers = participants(workspace)
        for name, own in self._asked.items():
            if not makers.isdisjoint(names_asked(own)):
                yield f"{name} took part in making these questions, so its single-sense scores prove nothing."
            elif save_sense_scores(workspace, sense_scores(name, "videos", questions, made[name])):
                yield "`status` and the dataset card now show these figures."


def raise_unanswered(predictions: Sequence[Prediction]) -> None:
    """Raises what stopped any of them."""
    if any(prediction.deferred for prediction in predictions):
        raise Deferred("batch", "Waiting for a Batch job.")
    for outcome, error in (("pending", Paused), ("failed", VideoError)):
        if stopped := next((prediction for prediction in predictions if prediction.outcome == outcome), None):
            raise error("unanswered", stopped.detail)


def unanswered(end: VideoOutcome | None, ids: Sequence[str], modes: Sequence[Mode]) -> list[Prediction]:
    """For the questions of a video that ended without any answer: failed or pending, as the video is."""
    kind = VideoError if end and end.state == "failed" else Paused
    error = kind("unanswered", " ".join(end.reasons) if end else "The run was stopped.")
    return [Prediction(id=id, mode=mode).stopped_by(error) for id in ids for mode in modes]
