import pytest

from cluereel.schemas.script import Line, Transcript
from cluereel.text.correction import correct_transcript
from cluereel.text.subtitles import Cue

HEARD = [
    (1.0, 2.4, "Good morning, Shawn."),
    (2.6, 4.0, "Put the cattle on, please."),
    (6.0, 7.5, "Um, we open at nine,"),
    (7.6, 9.0, "and the bread is late."),
]
WRITTEN = [
    Cue(0.8, 4.5, "Good morning, Sean! Put the kettle on, please."),
    Cue(5.8, 9.6, "We open at nine and the rye bread is late."),
]
CORRECTED = [
    "Good morning, Sean.",
    "Put the kettle on, please.",
    "Um, we open at nine,",
    "and the rye bread is late.",
]


def transcript(lines=HEARD):
    made = [Line(id=f"L{n}", start_s=a, end_s=b, text=text) for n, (a, b, text) in enumerate(lines, 1)]
    return Transcript(language="en", lines=made)


def texts(cues, lines=HEARD):
    correction = correct_transcript(transcript(lines), cues)
    assert correction.refusal is None
    return [line.text for line in correction.transcript.lines]


def test_words_are_corrected_and_the_lines_keep_their_times():
    correction = correct_transcript(transcript(), WRITTEN)
    assert correction.transcript == transcript(
        [(a, b, new) for (a, b, _), new in zip(HEARD, CORRECTED, strict=True)]
    )
    assert correction.words_changed == 3


def test_sounds_labels_signs_and_credits_do_not_become_speech():
    first, second = WRITTEN
    cues = [
        Cue(0, 0.7, "Subtitles by someone"),
        first._replace(text=f"[door shuts] {first.text} (sighs) 早上好，请烧水"),
        Cue(4.6, 5.6, "BAKERY"),
        second._replace(text=f"ANN: {second.text} ♪"),
    ]
    assert texts(cues) == CORRECTED


def test_capitals_and_hidden_words_are_not_taken_over():
    cues = [cue._replace(text=cue.text.upper().replace("LATE", "L***")) for cue in WRITTEN]
    assert texts(cues)[1:] == CORRECTED[1:]


def test_shortened_subtitles_only_mend_what_was_misheard():
    said = "Well you know I am really going to put the kettle on the stove for Shaun and me right now."
    cues = [Cue(0, 5, "I will put the kettle on the stove for Shawn and me.")]
    assert texts(cues, [(0, 5, said)]) == [said.replace("Shaun", "Shawn")]


def test_subtitles_for_a_part_of_the_video():
    assert texts(WRITTEN[:1]) == [*CORRECTED[:2], *(text for *_, text in HEARD[2:])]


@pytest.mark.parametrize(
    ("heard", "written", "corrected"),
    [
        (
            ["请把水湖放在炉子上，", "我们九点开门。"],
            "请把水壶放在炉子上 我们九点钟开门",
            ["请把水壶放在炉子上，", "我们九点钟开门。"],
        ),
        (
            ["¿Dónde está la baca?", "No la veo aquí."],
            "¿Dónde está la vaca? No la veo aquí.",
            ["¿Dónde está la vaca?", "No la veo aquí."],
        ),
        (
            ["ผู้ชายเปิดประตูสีแดง", "แล้วเดินเข้าร้าน"],
            "ผู้ชายเปิดประตูสีแดงแล้วเดินเข้าบ้าน",
            ["ผู้ชายเปิดประตูสีแดง", "แล้วเดินเข้าบ้าน"],
        ),
        (
            ["Ice cream so we", "heard it all right."],
            "I scream, so we heard it all right.",
            ["I scream so we", "heard it all right."],
        ),
    ],
)
def test_other_languages_and_word_boundaries(heard, written, corrected):
    assert texts([Cue(0, 4, written)], [(0, 2, heard[0]), (2, 4, heard[1])]) == corrected


def moved(shift_s=0, pace=1):
    return [
        cue._replace(start_s=cue.start_s * pace + shift_s, end_s=cue.end_s * pace + shift_s)
        for cue in WRITTEN
    ]


@pytest.mark.parametrize(
    ("cues", "why"),
    [
        (
            [Cue(0.8, 4.5, "Buenos días, Sean. Pon la tetera."), Cue(5.8, 9.6, "Abrimos a las nueve.")],
            "translation",
        ),
        ([Cue(0.8, 9.6, "早上好，请烧水。我们九点开门。")], "translation"),
        ([Cue(0.8, 9.6, "The tide is late at night and we put the boat on the sand.")], "another video"),
        (moved(5), "mistimed (about 4.8 s late"),
        (moved(pace=2), "mistimed"),
        ([Cue(1, 2, "[music]")], "no speech"),
    ],
)
def test_what_does_not_match_changes_nothing(cues, why):
    correction = correct_transcript(transcript(), cues)
    assert why in correction.refusal and correction.transcript == transcript()


def test_a_small_offset_is_no_fault():
    assert texts(moved(0.6)) == CORRECTED


def test_subtitles_are_not_believed_where_nothing_is_heard():
    assert correct_transcript(Transcript(), WRITTEN).refusal == "no speech is heard"
