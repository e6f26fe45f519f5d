"""Replies that are well formed but cannot be true of the video."""

import pytest

from cluereel.schemas.replies import TimedText
from cluereel.tasks.script.degenerate import prose_faults, sound_faults, transcript_faults
from tests.shared import SAMPLE

SAID = [
    "Did you call your sister?",
    "I tried twice this morning.",
    "Then write her a letter.",
    "I lost the address.",
]


def entries(times, texts=SAID):
    return [
        {"start": str(a), "end": str(b), "text": text} for (a, b), text in zip(times, texts, strict=False)
    ]


def faults(rows, voiced_s=0):
    return transcript_faults([TimedText(**row) for row in rows], voiced_s, 120)


APART = [(10 * n, 10 * n + 3) for n in range(12)]
DECIMALS = entries([(0.01, 0.04), (0.07, 0.1), (0.16, 0.19), (0.4, 0.43)])
AT_ZERO = entries([(0, 3), (0, 9), (0, 19), (0, 28)])
LOOP = entries(APART[:4], ["Thank you."] * 4)


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (DECIMALS, "never 0.56"),
        (entries([(0.56, 0.59), (1.02, 1.05), (1.3, 1.33), (1.55, 1.58)]), "never 0.56"),
        (entries([(0, 0)] * 4), "never 0.56"),
        (AT_ZERO, "same moment"),
        (LOOP, "over and over"),
        (entries(APART, [*SAID[:2], *["Thanks for watching!"] * 10]), "over and over"),
        (entries(APART, [*SAID[:2], *["Okay."] * 10]), "over and over"),
        (entries(APART, SAID[:2] * 6), "over and over"),
        (entries([(0, 60)], ["So " + "I mean " * 30]), "over and over"),
        (entries([(0, 60)], ["谢谢大家观看" * 12]), "over and over"),
        (entries([(0, 3)], ["I'm sorry, but no audio was provided."]), "missing recording"),
    ],
)
def test_a_degenerate_transcript_is_named(rows, fault):
    assert fault in faults(rows)[0]


@pytest.mark.parametrize(
    "rows",
    [
        entries(APART),
        entries([(0, 2), (0, 3), (9, 11)]),
        entries([(0.2, 0.6)], ["Go!"]),
        entries(APART, [*SAID, "No, no, no, no, no, no, no, no!", "Go!", "Go!", "Go!"]),
        entries(APART, [*SAID, "I can't see the picture from here."]),
    ],
)
def test_real_talk_passes(rows):
    assert not faults(rows)


def test_no_lines_are_a_fault_only_where_speech_is_clear():
    assert faults([], voiced_s=20) and not faults([], voiced_s=2)


def test_sounds_may_start_together_but_not_as_decimals():
    def found(times):
        return sound_faults([TimedText(**row) for row in entries(times, ["Wind", "Piano", "A thud"])], 120)

    assert found([(0.05, 0.56), (1.1, 1.12)]) and found([(0, 0), (0, 0)])
    assert not found([(0, 120), (0, 40), (0, 2)]) and not found([("00:00.5", "00:01"), ("00:01", "00:02")])


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("I cannot see any video.", True),
        ("Sorry, I’m unable to view the clip you mention.", True),
        ("No video was provided.", True),
        ("我无法看到任何视频。", True),
        ("A man waves. " * 12, True),
        ('A screen reads "No video available".', False),
        ("No picture hangs on the wall, and the frame is empty.", False),
    ],
)
def test_a_description_must_describe(text, refused):
    assert bool(prose_faults("V1", text)) == refused


@pytest.mark.slow
@pytest.mark.parametrize(
    ("title", "spoil"),
    [
        ("TranscriptReply", lambda reply: reply | {"lines": DECIMALS}),
        ("TranscriptReply", lambda reply: reply | {"lines": []}),
        ("VisualsReply", lambda r: {"shots": [s | {"text": "I cannot see any video."} for s in r["shots"]]}),
    ],
)
def test_the_video_fails_and_resume_asks_again(cluereel, standin, prefect_server, title, spoil):
    standin.inject(spoil, times=None, when=title)
    [video] = cluereel("run", SAMPLE, "--until", "script", "--json", status=1)["videos"]
    assert video["cause"] == "invalid_reply"
    standin.heal()
    assert cluereel("resume", "--json")["videos"][0]["state"] == "done"
