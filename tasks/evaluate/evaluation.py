"""One evaluation, from the question set to the report. Each video is one piece of work for the scheduler."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...corpus.scoring.audit import multiple_choice
from ...corpus.scoring.eval_files import report_files
from ...corpus.scoring.eval_sets import by_video, chosen, question_set
from ...corpus.scoring.predictions import needs_judge, read_predictions
from ...corpus.scoring.report import score
from ...corpus.scoring.senses import made_here, save_sense_scores, sense_scores, took_part
from ...corpus.scoring.versions import asked_hash, other_version, set_version
from ...models.catalog import binding_for
from ...models.prices import check_prices
from ...schemas.digest import digest
from ...schemas.errors import Deferred, Paused, VideoError
from ...schemas.evaluation import EvalReport, Prediction, QuestionFile
from ...schemas.questions import Funnel
from ...schemas.settings import Settings
from ...schemas.settings.evaluate import Mode
from ...schemas.settings.models import Role
from ...schemas.summary import RunSummary, VideoOutcome
from ...schemas.video import Source
from ...store import paths
from ...store.workspace import Workspace
from ..job import Job
from ..setup.work import Work
from .answer import ROLES, answer_video
from .grade import grade_video
from .locate import eval_job, note_subject, video_folders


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
        predictions: str | None = None,
        compare: str | None = None,
        *,
        release: str | None = None,
        multiple_choice_only: bool = False,
    ) -> None:
        """Reads the files, so it blocks. With `predictions`, no model under test is asked."""
        found = question_set(file, workspace, settings, release)
        self._version, whole_set = set_version(found.questions), found.questions
        opened = None if file else Workspace(workspace)
        if multiple_choice_only:
            self.found = QuestionFile(found.name, multiple_choice(found))
        else:
            self.found = chosen(found, settings)
        questions, notes = self.found.questions, self.found.notes
        self._settings, self._files = settings, (predictions, compare)
        self._folders = video_folders(file, settings)
        mismatches = [other_version(path, whole_set, opened) for path in (predictions, compare) if path]
        notes += filter(None, mismatches)
        self._other_version = any(mismatches)
        self._given = read_predictions(predictions, questions, notes) if predictions else []
        self._compared = read_predictions(compare, questions, notes) if compare else []
        self._ungraded: dict[str, list[Prediction]] = defaultdict(list)
        for prediction in (*self._given, *self._compared):
            if prediction.ungraded:
                self._ungraded[prediction.id].append(prediction)
        self._videos = {f"eval-{n}": group for n, group in enumerate(by_video(questions), 1)}
        self._answers: dict[str, list[Prediction]] = {}
        self._roles: list[Role] = [] if predictions else sorted({ROLES[mode] for mode in settings.eval.modes})

    @property
    def needs_models(self) -> bool:
        return bool(self._roles or self._ungraded)

    def check_prices(self) -> None:
        graded = any(map(needs_judge, self.found.questions))
        check_prices(self._settings, [*self._roles, "judge"] if graded else self._roles)

    def videos(self) -> Iterator[EvalWork]:
        for video_id, (first, *_) in self._videos.items():
            source = Source(id=video_id, location=first.video, kind="file", title=Path(first.video).name)
            yield EvalWork(source, self._settings)

    async def perform(self, job: Job) -> Funnel:
        """Keeps every prediction, and then raises what stopped any of them."""
        questions = self._videos[job.video_id]
        await note_subject(eval_job(job.runtime, digest(questions[0].video, length=20)), questions[0].video)
        fresh = await answer_video(job.runtime, questions, self._folders) if self._roles else []
        marked = [*fresh, *(each for question in questions for each in self._ungraded[question.id])]
        await grade_video(eval_job(job.runtime, digest(questions[0].video, length=20)), questions, marked)
        self._answers[job.video_id] = fresh
        raise_unanswered(marked)
        return Funnel(accepted=len(questions))

    def predictions(self, run: RunSummary) -> list[Prediction]:
        """Those of the model under test. A video that ended without any has them as failed or pending."""
        ends, modes = {video.id: video for video in run.videos}, self._settings.eval.modes
        return [
            prediction
            for name, questions in (self._videos.items() if self._roles else ())
            for prediction in self._answers.get(name)
            or unanswered(ends.get(name), [q.id for q in questions], modes)
        ]

    def report(self, run: RunSummary | None, out: str | None) -> EvalReport:
        """Also writes it to `out`, or after a run to the workspace."""
        made = self.predictions(run) if run else []
        names = [str(binding_for(self._settings.models, role).name) for role in reversed(self._roles)]
        given, compared = (file and Path(file).stem for file in self._files)
        name = given or " + ".join(dict.fromkeys(name.rpartition("/")[2] for name in names))
        report = score(self.found, name, self._given or made, compared, self._compared)
        report.version, report.other_version = self._version, self._other_version
        asked = {question.id: question for question in self.found.questions}
        for prediction in made:
            prediction.version, prediction.asked = self._version, asked_hash(asked[prediction.id])
        if given:
            report.grading_status = run.exit_status if run else 0
        if run:
            report.cost_usd, report.requests = run.cost_usd, run.requests
        if run and made:
            report.notes += self._record(Workspace(run.workspace), names, name, made)
        if location := out or (run and run.workspace):
            store = Workspace(location)
            for file_name, data in report_files(report, made).items():
                store.write_bytes(path := file_name if out else f"{paths.EVALS}/{file_name}", data)
                report.files.append(f"{store.location}/{path}")
        return report

    def _record(
        self, workspace: Workspace, models: list[str], name: str, made: list[Prediction]
    ) -> list[str]:
        """Keeps the figures for `status` and the dataset card, if they tell of this workspace's questions."""
        questions = [q for q in self.found.questions if q.until_s is None or q.is_episode]
        if not questions or not made_here(workspace, (question.video for question in questions)):
            return []
        if took_part(workspace, models):
            return [f"{name} took part in making these questions, so its single-sense scores prove nothing."]
        saved = save_sense_scores(workspace, sense_scores(name, "videos", questions, made))
        return ["`status` and the dataset card now show these figures."] * saved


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
