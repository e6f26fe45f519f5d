"""A fallible judge that takes the dispatcher's place, so that the gate's error rates can be counted."""

import json
from dataclasses import dataclass, field

from cluereel.schemas.digest import seeded
from cluereel.schemas.judging import LETTERS
from cluereel.schemas.requests import Reply


@dataclass
class SimulatedJudge:
    """It knows an answer only where its view holds the passages needed. Otherwise it guesses."""

    error_rate: float = 0.1
    favourite_share: float = 0.2  # Items on which its guesses and errors all go to one wrong option.
    candour: float = 0.0  # How often it admits to a guess. Otherwise it cites a passage and sounds sure.
    stubborn: bool = False  # Each model has its own favourite, and picks it even where it could know better.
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
            content = {"grades": [self._grade(request, pair) for pair in facts["pairs"]]}
        else:
            content = {"answers": [self._answer(request, facts["view"], q) for q in facts["questions"]]}
        return Reply(text=json.dumps(content))

    def _answer(self, request, view, shown):
        item = (request.video_id, shown.question)
        truth, model = self.truths[item], request.binding.name
        rng = seeded(item, model, view.senses, shown.take)
        taste = seeded(item, self.stubborn and model)
        favourite = taste.choice(truth.wrong) if taste.random() < self.favourite_share else None
        cites = [passage.id for passage in view.passages if passage.text in truth.needs]
        held, guess = rng.sample(truth.right, len(truth.right)), False
        if len(cites) < len(truth.needs):
            held = [favourite or rng.choice(shown.options or truth.wrong)]
            guess = rng.random() < self.candour
            cites = [passage.id for passage in view.passages[:1]]
        elif self.stubborn and favourite:
            held = [favourite]
        elif rng.random() < self.error_rate:
            mistaken = favourite or rng.choice(truth.wrong)
            if len(held) > 1:
                held = truth.right[:1]  # It overlooks the second right option.
            elif view.senses == "both" and rng.random() < 0.5:
                held = [*held, mistaken]  # It imagines one.
            else:
                held = [mistaken]
        if shown.options:
            answer, *also = (LETTERS[shown.options.index(option)] for option in held)
        else:
            answer, also = held[-1], []
        fields = {"reason": "Simulated.", "cites": cites, "answer": answer, "guess": guess, "also": also}
        return {"number": shown.number, **fields}

    def _grade(self, request, pair):
        errs = seeded(request.video_id, pair.question, pair.answer, pair.take).random() < self.error_rate
        correct = (pair.answer == pair.reference) != errs
        return {"number": pair.number, "reason": "Simulated.", "grade": "correct" if correct else "wrong"}
