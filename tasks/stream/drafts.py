"""Turns the writer's drafts into items. Code, not the writer, works out every time."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ...schemas.digest import seeded
from ...schemas.phrases import Phrases
from ...schemas.questions import CHANGING_LEVEL, Distractor, Evidence, Item, StreamDetails
from ...schemas.settings.stream import StreamSettings
from ...schemas.streaming import Brief, StreamDraft
from ...schemas.timeline import Happening, Timeline
from ...text.choices import plain
from ..check.rules import likeness
from ..qa.options import with_options
from ..script.anchoring import id_in, ids_in, unknown_ids, without_ids


class Drafting:
    def __init__(
        self, video_id: str, recipe: str, timeline: Timeline, settings: StreamSettings, phrases: Phrases
    ) -> None:
        self.video_id = video_id
        self.recipe = recipe
        self.settings = settings
        self.phrases = phrases
        self.known = {event.id: event for event in timeline.events}

    def tidied(self, draft: StreamDraft) -> StreamDraft:
        """Mends the slips of spelling that are not worth a draft."""
        prose = partial(without_ids, known=self.known)
        mended = {
            "cites": ids_in(*draft.cites),
            "asked_after": id_in(draft.asked_after),
            "outcome": ids_in(*draft.outcome),
            "question": prose(draft.question),
            "answer": prose(draft.answer),
            "distractors": [prose(text) for text in draft.distractors],
        }
        return draft.model_copy(update=mended)

    def faults(self, brief: Brief, draft: StreamDraft) -> list[str]:
        waits = brief.query_s is None and brief.task.timing not in ("now", "prediction")
        named = [*draft.cites, *draft.outcome, *([draft.asked_after] if waits else [])]
        if [id for id in named if id not in self.known] == [""]:
            named = ["An empty asked_after"]
        if unknown := unknown_ids(named, self.known, "timeline"):
            return unknown
        if not (draft.cites and (brief.question or draft.question) and draft.answer):
            return ["The cites, question and answer must all be given."]
        senses = {self.known[id].modality for id in draft.cites}
        options = [draft.answer, *draft.distractors]
        demands = {
            "It must cite something seen.": brief.task.senses == "any" or "visual" in senses,
            "It must cite something heard too.": brief.task.senses != "both" or "audio" in senses,
            "Give exactly three distractors, different from each other and from the answer.": (
                brief.task.format == "open" or len(options) == len({plain(o) for o in options} - {""}) == 4
            ),
            **self._timing_demands(brief, draft),
        }
        return [demand for demand, met in demands.items() if not met]

    def items(self, written: Sequence[tuple[Brief, StreamDraft]]) -> dict[int, Item]:
        """By the brief's number."""
        items = {brief.number: self._item(brief, draft) for brief, draft in written}
        changing: defaultdict[int | None, list[int]] = defaultdict(list)
        for brief, _ in written:
            if brief.level == CHANGING_LEVEL:
                changing[brief.group].append(brief.number)
        for numbers in changing.values():
            items |= dict(zip(numbers, self._as_one_question([items[n] for n in numbers]), strict=True))
        return items

    def _query_s(self, brief: Brief, draft: StreamDraft) -> float:
        if brief.query_s is not None:
            return brief.query_s
        if brief.task.timing in ("now", "prediction"):
            return self._events(draft.cites)[-1].end_s
        return self.known[draft.asked_after].end_s

    def _timing_demands(self, brief: Brief, draft: StreamDraft) -> dict[str, bool]:
        query_s, cited = self._query_s(brief, draft), self._events(draft.cites)
        last, memory_s = cited[-1], self.settings.memory_s
        match brief.task.timing:
            case "forward":
                return {
                    "It must be asked before its last cited event starts.": last.start_s
                    >= query_s
                    < last.end_s
                }
            case "unknowable":
                unseen = all(event.start_s >= query_s < event.end_s for event in cited)
                return {"It must be asked before any cited event starts.": unseen}
            case "long_ago":
                return {
                    f"It must be asked {memory_s:g} s after its last cited event.": last.end_s
                    <= query_s - memory_s
                }
        demands = {"Every cited event must be over when it is asked.": last.end_s <= query_s}
        if brief.task.timing == "now":
            demands["It must cite something that has only just ended."] = last.end_s >= query_s - memory_s
        if brief.task.timing == "prediction":
            follows = draft.outcome and all(
                e.start_s >= query_s < e.end_s for e in self._events(draft.outcome)
            )
            demands["It needs an outcome that starts after it is asked."] = bool(follows)
        if brief.clip:
            demands["It must cite something inside its clip."] = last.end_s > brief.clip.start_s
        return demands

    def _item(self, brief: Brief, draft: StreamDraft) -> Item:
        task, cited = brief.task, self._events(draft.cites)
        predicts = task.timing == "prediction"
        details = StreamDetails(
            group=f"{self.recipe} {brief.group}" if brief.group else None,
            turn=brief.turn if brief.group and brief.level is None else None,
            refers_back=bool(brief.follows and (draft.refers_back or task.opener)),
            level=brief.level,
            subject=brief.subject,
            clip=brief.clip,
            prediction=predicts,
            outcome=[*map(Evidence.of, self._events(draft.outcome))] if predicts else None,
        )
        item = Item(
            video_id=self.video_id,
            recipe=self.recipe,
            task=task.name,
            format=task.format,
            language=self.phrases.language,
            question=brief.question or draft.question,
            answer=draft.answer,
            evidence=[*map(Evidence.of, cited)],
            query_s=self._query_s(brief, draft),
            response_s=cited[-1].end_s if task.timing in ("forward", "unknowable") else None,
            details=details,
            repair_of=brief.failed.id if brief.failed else None,
        )
        if task.format == "open":
            return item.identified()
        wrong = [Distractor(text=text, kind="written") for text in draft.distractors]
        abstain = [Distractor(text=self.phrases.unable, kind="abstain")] if task.may_abstain else []
        return with_options(item, wrong + abstain, self.settings.seed)

    def _as_one_question(self, moments: list[Item]) -> list[Item]:
        """One wording and one list of options, in which the answers of all the moments stand."""
        first = moments[0]
        answers = [moment.answer for moment in moments]
        # Most wrong options retell another moment's answer, and would stand beside it as a second right one.
        wrong = dict.fromkeys(other.text for moment in moments for other in moment.distractors)
        texts = [*answers, *sorted(wrong, key=lambda text: max(likeness(text, a) for a in answers))]
        spelled = {plain(text): next(t for t in texts if plain(t) == plain(text)) for text in texts}
        options = list(spelled.values())[:4]
        seeded(self.settings.seed, self.video_id, first.question).shuffle(options)
        shared = {"question": first.question, "options": options, "distractors": []}
        return [
            moment.model_copy(
                update={
                    **shared,
                    "answer": (answer := spelled[plain(moment.answer)]),
                    "answer_index": options.index(answer),
                }
            )
            .with_details(keep_order=True)
            .identified()
            for moment in moments
        ]

    def _events(self, ids: list[str]) -> list[Happening]:
        return sorted((self.known[id] for id in dict.fromkeys(ids)), key=lambda event: event.end_s)


def as_unknowable(item: Item, phrases: Phrases, seed: int) -> Item:
    """The question at its query time, when the answer that the video gives later is one more wrong option."""
    wrong = [*item.distractors, Distractor(text=item.answer, kind="not_yet_shown")]
    so_far = Evidence(start_s=0, end_s=item.query_s or 0, modality="visual", text=phrases.not_shown)
    asked = item.with_details(unknowable=True, revealed_s=item.response_s).model_copy(
        update={"answer": phrases.unable, "evidence": [so_far], "response_s": None}
    )
    return with_options(asked, wrong, seed)
