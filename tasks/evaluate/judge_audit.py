"""An audit that also asks a model: from each sense where that proves something, and otherwise only blind."""

from ...corpus.scoring.audit import audit
from ...corpus.scoring.report import failure_counts
from ...corpus.scoring.scripted_sets import set_and_sample
from ...corpus.scoring.senses import made_here, participants, save_sense_scores, sense_scores
from ...models.catalog import binding_for
from ...models.prices import check_prices
from ...schemas.evaluation import AuditReport
from ...schemas.settings import Settings
from ...schemas.settings.load import changed
from ...schemas.summary import RunSummary
from ...store.workspace import Workspace
from .evaluation import Evaluation
from .script_audit import ScriptAudit


class JudgeAudit:
    """Schedule `asking` with these `settings`, and then make the `report`."""

    def __init__(self, file: str | None, workspace: Workspace, settings: Settings) -> None:
        """Reads the set, so it blocks."""
        check_prices(settings, ["judge"])
        judge = binding_for(settings.models, "judge")
        self._workspace, self._name = workspace, str(judge.name).rpartition("/")[2]
        self._found, sample = set_and_sample(file, workspace, settings)
        self._is_own = made_here(workspace, (question.video for question in self._found.questions))
        self.asking: ScriptAudit | Evaluation
        if self._is_own and str(judge.name) in participants(workspace):
            self._found.notes.append(
                f"{self._name} took part in making these questions, so it was only asked blind."
                " Name another model with --model to measure each sense."
            )
        elif sample:
            self.settings, self.asking = settings, ScriptAudit(sample, settings)
            return
        self.settings = changed(settings, {"eval.modes": ["blind"], "models.see": judge.model_dump()})
        self.asking = Evaluation(file, workspace.location, self.settings, audited=self._found)

    def report(self, run: RunSummary) -> AuditReport:
        answers = self.asking.predictions(run)
        report = audit(self._found, {a.id: a.outcome == "right" for a in answers if a.mode == "blind"})
        outcomes = {answer.outcome for answer in answers}
        report.judge, report.exit_status = (
            self._name,
            3 if "pending" in outcomes else int("failed" in outcomes),
        )
        report.notes += [f"{n} answers count as wrong: {why}" for why, n in failure_counts(answers).items()]
        if run.requests:
            report.notes.append(f"{run.requests:,} new requests cost ${run.cost_usd:.2f}.")
        if isinstance(self.asking, ScriptAudit):
            report.senses = sense_scores(self._name, "scripts", self.asking.questions, answers)
            if not self._is_own:
                report.notes.append(
                    f"This workspace did not make the set, so check yourself that {self._name} took no part."
                )
            elif save_sense_scores(self._workspace, report.senses):
                report.notes.append("`status` and the dataset card now show these figures.")
        return report
