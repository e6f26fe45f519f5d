"""Corrects a transcript's words from subtitles that are shown to hold the same speech.

The transcript keeps its lines and their times. Subtitles are timed for reading, are often shortened, and also
show signs and credits, so they never add or remove a line.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ..schemas.script import Line, Transcript
from .choices import plain
from .subtitles import Cue
from .words import split_unspaced

# Of the shorter text, the share that must stand in runs of words that the other has too.
MIN_AGREEMENT = 0.55
MIN_SHARED_WORDS = 3
SLACK_S = 1.0  # How far outside its cue a word may be heard.
MIN_ON_TIME = 0.8
VERBATIM = (0.85, 1.2)  # Words in the subtitles for each word heard. Outside it, they are edited.
FEW_WORDS = 3
MIN_LIKENESS = 0.6  # In letters. A misheard word is usually spelt much like the right one.
LONGEST_DIFFERENCE = 100  # In words. A longer one is another text altogether.
MAX_WORDS = 200_000

_NOT_SPOKEN = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）|【[^【】]*】|[♪♫]|^[A-Z][A-Z .]{1,24}: ")
_IDEOGRAPH = re.compile("([\u3040-\u30ff\u3400-\u9fff])")


@dataclass(frozen=True)
class Correction:
    transcript: Transcript
    agreement: float = 0
    words_changed: int = 0
    refusal: str | None = None  # Why the subtitles were not used; the transcript is then as it was.


class _Word(NamedTuple):
    key: str
    before: str  # Opening punctuation.
    text: str
    after: str  # Punctuation and space.
    owner: int  # The index of its line or cue.
    time_s: float


def correct_transcript(transcript: Transcript, cues: Sequence[Cue]) -> Correction:
    lines = transcript.lines
    heard = list(_words((line.start_s, line.end_s, line.text) for line in lines))
    written = list(_words((cue.start_s, cue.end_s, _NOT_SPOKEN.sub(" ", cue.text)) for cue in cues))
    if not heard or not written:
        return Correction(transcript, refusal="no speech is heard" if written else "it holds no speech")
    if len(written) > MAX_WORDS:
        return Correction(transcript, refusal=f"it has more than {MAX_WORDS:,} words")
    # Bilingual subtitles have the translation under each line.
    scripts = {_script(word.key) for word in heard} | {"DIGIT"}
    written = [word for word in written if _script(word.key) in scripts]

    same, differing = _aligned(heard, written)
    shorter = max(1, min(len(heard), len(written)))
    in_runs = sum(len(run) for run in same if len(run) > 1)
    agreement = in_runs / shorter
    if agreement < MIN_AGREEMENT or in_runs < min(MIN_SHARED_WORDS, len(heard)):
        why = (
            f"only {agreement:.0%} of its words are heard, as with a translation or another video's subtitles"
        )
        return Correction(transcript, agreement, refusal=why)
    pairs = [pair for run in same for pair in run]
    on_time = sum(_distance_s(word.time_s, cues[twin.owner]) <= SLACK_S for word, twin in pairs)
    if on_time < MIN_ON_TIME * len(pairs):
        shift_s = median(twin.time_s - word.time_s for word, twin in pairs)
        how = f"about {abs(shift_s):.1f} s {'late' if shift_s > 0 else 'early'}"
        return Correction(transcript, agreement, refusal=f"it is mistimed ({how})")

    anchored_lines, anchored_cues = ({pair[side].owner for pair in pairs} for side in (0, 1))
    ratio = sum(w.owner in anchored_cues for w in written) / sum(w.owner in anchored_lines for w in heard)
    is_verbatim = VERBATIM[0] <= ratio <= VERBATIM[1]
    in_capitals = "".join(word.text for word in written).isupper()
    texts = [word.before + word.text + word.after for word in heard]
    changed, touched = 0, set()
    for places, theirs in differing:
        for line, at, ours, new in _edits(heard, places, theirs, lines, cues):
            old_key, new_key = ("".join(word.key for word in words) for words in (ours, new))
            few = max(len(ours), len(new)) <= FEW_WORDS and is_verbatim and line in anchored_lines
            if not new or any("*" in word.text + word.after for word in new):
                continue  # Subtitles leave words out, and hide some.
            if few or Indel.normalized_similarity(old_key, new_key) >= MIN_LIKENESS:
                _apply(texts, heard, line, at, len(ours), _spelt(new, in_capitals))
                changed += len(new)
                touched.add(line)

    by_line: dict[int, str] = defaultdict(str)
    for word, text in zip(heard, texts, strict=True):
        by_line[word.owner] += text
    corrected = [
        line.model_copy(update={"text": " ".join(by_line[n].split())}) if n in touched else line
        for n, line in enumerate(lines)
    ]
    return Correction(transcript.model_copy(update={"lines": corrected}), agreement, changed)


def _words(spans: Iterable[tuple[float, float, str]]) -> Iterator[_Word]:
    """Each with a time that assumes an even pace. Chinese and Japanese go by character."""
    for owner, (start_s, end_s, text) in enumerate(spans):
        pieces: list[str] = []
        pending = ""
        for spaced in re.findall(r"\S+\s*", text):
            for piece in (p for part in split_unspaced(spaced) for p in _IDEOGRAPH.split(part) if p):
                if plain(piece):
                    pieces.append(pending + piece)
                    pending = ""
                elif pieces:
                    pieces[-1] += piece
                else:
                    pending += piece
        for n, piece in enumerate(pieces):
            inside = [at for at, character in enumerate(piece) if unicodedata.category(character)[0] in "LMN"]
            first, end = (inside[0], inside[-1] + 1) if inside else (0, len(piece))
            time_s = start_s + (end_s - start_s) * (n + 0.5) / len(pieces)
            yield _Word(
                plain(piece).replace(" ", ""), piece[:first], piece[first:end], piece[end:], owner, time_s
            )


def _script(key: str) -> str:
    return unicodedata.name(key[0], "").partition(" ")[0]


def _aligned(
    heard: list[_Word], written: list[_Word]
) -> tuple[list[list[tuple[_Word, _Word]]], list[tuple[range, list[_Word]]]]:
    """The runs of words that both have, and between them the places in `heard` with what is written there."""
    same, differing = [], []
    ours = theirs = 0
    numbers: dict[str, int] = {}
    keys = ([numbers.setdefault(word.key, len(numbers)) for word in words] for words in (heard, written))
    for block in Indel.editops(*keys).as_matching_blocks():
        if written[theirs : block.b]:
            differing.append((range(ours, block.a), written[theirs : block.b]))
        ours, theirs = block.a + block.size, block.b + block.size
        same.append(list(zip(heard[block.a : ours], written[block.b : theirs], strict=True)))
    return same, differing


def _edits(
    heard: list[_Word], places: range, theirs: list[_Word], lines: list[Line], cues: Sequence[Cue]
) -> Iterator[tuple[int, int, list[_Word], list[_Word]]]:
    """Parts a difference by line: its index, the place in `heard`, the words there, and the written ones."""
    if max(len(places), len(theirs)) > LONGEST_DIFFERENCE:
        return
    around = heard[max(0, places.start - 1) : places.stop + 1]
    owners = list(dict.fromkeys(word.owner for word in around))
    given: dict[int, list[_Word]] = defaultdict(list)
    for n, word in enumerate(theirs):
        line = heard[places[n]].owner if len(places) == len(theirs) else None
        line = min(owners, key=lambda k: _distance_s(word.time_s, lines[k])) if line is None else line
        cue = cues[word.owner]
        if min(cue.end_s, lines[line].end_s) > max(cue.start_s, lines[line].start_s):
            given[line].append(word)
    for line, new in given.items():
        own = [place for place in places if heard[place].owner == line]
        at = own[0] if own else places.start if line == around[0].owner else places.stop
        yield line, at, [heard[place] for place in own], new


def _distance_s(time_s: float, span: Cue | Line) -> float:
    return max(0, span.start_s - time_s, time_s - span.end_s)


def _spelt(words: list[_Word], in_capitals: bool) -> str:
    """Without the punctuation at its ends, where the transcript's own stays."""
    text = ""
    for word, following in zip(words, [*words[1:], None], strict=True):
        text += word.text
        if following:
            gap = word.after + following.before
            text += gap if gap or _IDEOGRAPH.match(word.text) or word.owner == following.owner else " "
    return text.lower() if in_capitals else text


def _apply(texts: list[str], heard: list[_Word], line: int, at: int, count: int, new: str) -> None:
    """`texts` has one entry for each word of `heard`, and keeps it."""
    space = "" if len(split_unspaced(f"a{new[-1]}")) > 1 else " "
    if count:
        first, last = heard[at], heard[at + count - 1]
        opens_line = at == 0 or heard[at - 1].owner != line
        new = new[0].upper() + new[1:] if opens_line and first.text[0].isupper() else new
        texts[at : at + count] = [first.before + new + last.after, *[""] * (count - 1)]
    elif at < len(heard) and heard[at].owner == line:
        texts[at] = new + space + texts[at]
    else:
        word = heard[at - 1]
        texts[at - 1] = word.before + word.text + space + new + word.after
