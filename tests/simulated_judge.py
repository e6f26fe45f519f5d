"""A fallible judge that takes the dispatcher's place, so that the gate's error rates can be counted."""

import json
from dataclasses import dataclass, field

from cluereel.schemas.digest import seeded
from cluereel.schemas.requests import Reply


@dataclass
class SimulatedJudge:
    """As in the trial, it calls every answer from one sense a guess, also where that sense gives it away."""

    error_rate: float = 0.1
    truths: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    def learn(self, items, truths):
        self.truths |= {(item.video_id, item.question): truths[item.id] for item in items}

    async def stored(self, request):
        return None

    async def send(self, request):
        self.requests.append(request)
        facts = request.facts
        if request.stage == "check/grade":
            content = {"grades": [self._grade(pair) for pair in facts["pairs"]]}
        else:
            content = {"answers": [self._answer(request, facts["view"], q) for q in facts["questions"]]}
        return Reply(text=json.dumps(content))

    def _answer(self, request, view, shown):
        truth = self.truths[request.video_id, shown.question]
        rng = seeded(request.video_id, shown.question, request.binding.name, view.senses)
        knows = {passage.text for passage in view.passages} >= set(truth.needs)
        held = truth.right if knows and rng.random() >= self.error_rate else []
        reason = "It is there." if held and view.senses == "both" else "Only a guess."
        if not shown.options:
            answer = held[0] if held else rng.choice(truth.wrong)
            return {"number": shown.number, "reason": reason, "odds": [], "answer": answer}
        odds = [rng.uniform(15, 25) + 200 * (option in held) for option in shown.options]
        return {"number": shown.number, "reason": reason, "odds": odds, "answer": ""}

    def _grade(self, pair):
        return {"number": pair.number, "grade": "correct" if pair.answer == pair.reference else "wrong"}
