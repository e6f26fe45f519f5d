"""What happens when in one video. Scripts and every importer produce it, and streaming recipes read it."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, Field

from .script import UNKNOWN_SPEAKER, Modality, Script, Span

# A step or an action holds at every instant of its span; an action is only a class name. A caption tells
# of its span as a whole, and a narration of one instant.
Kind = Literal["step", "action", "caption", "narration", "speech", "sound"]
_ID_PREFIXES = {"speech": "L", "sound": "S"}


class Happening(Span):
    id: str = ""
    kind: Kind
    text: str
    category: str | None = None  # The data set's class, which several wordings may share.
    speaker: str | None = None
    track: str = ""  # Tells apart the narrators of one video.
    substep: bool = False
    resumed: bool = False  # Takes up an interrupted step, so it is no new repetition.

    @property
    def modality(self) -> Modality:
        return "audio" if self.kind in _ID_PREFIXES else "visual"


class LabelledQuestion(BaseModel):
    """A question that came with the labels. Without spans, a model or a reviewer must find its time."""

    question: str
    answer: str
    options: list[str] | None = None
    task: str = "episodic_memory"
    spans: list[Span] = []


class Timeline(BaseModel):
    """It has no summary and no entity list: both are written with the whole video in view."""

    duration_s: float = 0  # Where the source gives none, the end of the last label.
    goal: str = ""
    events: list[Happening] = []
    questions: list[LabelledQuestion] = []
    doubtful: list[Span] = []  # Where the labellers could not tell.
    cuts_s: list[float] = []
    # The official one, on its way to the record.
    split: Literal["train", "test"] | None = Field(default=None, exclude=True)

    @classmethod
    def of(cls, script: Script, captions: Iterable[Happening] | None = None) -> Self:
        """`captions` take the place of the script's shots."""
        first_seen_s: dict[str, float] = {}
        for shot in sorted(script.shots, key=lambda shot: -shot.end_s):
            first_seen_s |= dict.fromkeys(shot.entity_ids, shot.end_s)
        events = [] if captions is None else list(captions)
        for told in (*(script.shots if captions is None else []), *script.sounds):
            kind = "caption" if told.modality == "visual" else "sound"
            events.append(Happening(kind=kind, start_s=told.start_s, end_s=told.end_s, text=told.text))
        for line in script.lines:
            # Naming a voice before its owner has appeared would tell of the future.
            seen = line.on_screen or first_seen_s.get(line.speaker_id or "", float("inf")) <= line.end_s
            speaker = line.speaker if seen or not line.speaker_id else UNKNOWN_SPEAKER
            events.append(
                Happening(
                    kind="speech", start_s=line.start_s, end_s=line.end_s, text=line.text, speaker=speaker
                )
            )
        cuts_s = [shot.start_s for shot in script.shots if shot.after_cut]
        return cls(duration_s=script.duration_s, events=_numbered(events), cuts_s=cuts_s)

    @classmethod
    def merged(cls, parts: Iterable[Self]) -> Self:
        """One timeline of all the parts. A label that is given twice counts once."""
        parts = list(parts)
        splits = {part.split for part in parts}
        events = {(e.kind, e.start_s, e.end_s, e.text, e.track): e for part in parts for e in part.events}
        questions = {q.model_dump_json(): q for part in parts for q in part.questions}
        return cls(
            duration_s=max(part.duration_s for part in parts),
            goal=next((part.goal for part in parts if part.goal), ""),
            events=_numbered(events.values()),
            questions=list(questions.values()),
            doubtful=[span for part in parts for span in part.doubtful],
            split="test" if "test" in splits else "train" if "train" in splits else None,
        )

    def until(self, time_s: float) -> list[Happening]:
        """What is over by then. Nothing is kept of an event that is still going on."""
        return [event for event in self.events if event.end_s <= time_s]

    def of_kind(self, *kinds: Kind) -> list[Happening]:
        """In order of their start."""
        return sorted((e for e in self.events if e.kind in kinds), key=lambda e: (e.start_s, e.end_s))


def _numbered(events: Iterable[Happening]) -> list[Happening]:
    """Ids go by the order of ending, so that no id betrays an event that is not over."""
    counts: Counter[str] = Counter()
    ordered = sorted(events, key=lambda event: (event.end_s, event.start_s, event.kind, event.text))
    for event in ordered:
        prefix = _ID_PREFIXES.get(event.kind, "V")
        counts[prefix] += 1
        event.id = f"{prefix}{counts[prefix]}"
    return ordered


class Labels(BaseModel):
    """An imported video's labels by file name, since some data sets spread one video over many files."""

    files: dict[str, Timeline] = {}

    def timeline(self) -> Timeline:
        return Timeline.merged(self.files[name] for name in sorted(self.files))
