"""What the streaming recipes made, of one video and of a whole workspace."""

from collections import Counter
from collections.abc import Collection

from pydantic import BaseModel

from .questions import QuestionSet


class Made(BaseModel):
    questions: QuestionSet = QuestionSet()  # With what other recipes made earlier.
    responses: int = 0  # Dialogue responses that follow from labels.
    narrated: int = 0
    refusals: dict[str, str] = {}  # Why a recipe made nothing, by its name.


class RecipeSummary(BaseModel):
    accepted: Counter[str] = Counter()  # By task.
    rejected: Counter[str] = Counter()  # By the first check that rejected.
    unchecked: int = 0
    untimed: int = 0
    refusals: Counter[str] = Counter()  # Videos, by the reason.


class StreamSummary(BaseModel):
    videos: int = 0
    recipes: dict[str, RecipeSummary] = {}
    responses: int = 0
    narrated: int = 0
    from_earlier_release: int = 0  # Videos whose items were kept as an earlier release made them.
    failed: dict[str, str] = {}  # Why, by video.
    paused: dict[str, str] = {}
    cost_usd: float = 0.0
    requests: int = 0

    def add(self, made: Made, recipes: Collection[str]) -> None:
        self.videos += 1
        self.responses += made.responses
        self.narrated += made.narrated
        self.recipes = self.recipes or {name: RecipeSummary() for name in recipes}
        for name, reason in made.refusals.items():
            self.recipes[name].refusals[reason] += 1
        for item in made.questions.items:
            if (own := self.recipes.get(item.recipe or "")) is None:
                continue
            if item.state == "accepted":
                own.accepted[item.task] += 1
            elif item.state == "rejected":
                own.rejected[next(v.check for v in item.checks if v.outcome == "reject")] += 1
            own.unchecked += item.state == "error"
            own.untimed += item.state == "draft"

    @property
    def exit_status(self) -> int:
        unchecked = any(recipe.unchecked for recipe in self.recipes.values())
        return 3 if self.paused else 1 if self.failed or unchecked else 0
