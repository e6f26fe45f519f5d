import pytest

from cluereel.text.subtitles import Cue, read_cues
from tests.shared import shared


@pytest.mark.parametrize(
    "text",
    [
        "1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>Salt &amp;</i>\r\n{\\an8}rye\r\n\r\n"
        "2\r\n01:00:00,000 --> 01:00:01,000\r\n1984",
        "1\n0:00:01.0 --> 0:00:02.5\nSalt & rye\n2\n1:00:00.0 --> 1:00:01.0\n1984\n",
        "\ufeff00:01.000 --> 00:02.500\nSalt & rye\n\n60:00.000 --> 60:01.000\n1984\n",
        "WEBVTT\n\nNOTE a\n\nlate\n01:00:00.000 --> 01:00:01.000\n1984\n\n"
        "early\n00:01.000 --> 00:02.500 line:0\nSalt & rye",
    ],
)  # fmt: skip
def test_srt_and_webvtt_read_alike(text):
    assert read_cues(text) == [Cue(1, 2.5, "Salt & rye"), Cue(3600, 3601, "1984")]


def test_rolling_captions_give_each_word_once():
    cues = [
        " \nmind<00:00:00.500><c> the</c>",
        "mind the\n ",
        "mind the\nhot<00:00:02.500><c> oven</c>",
        "hot oven\n ",
    ]
    text = "WEBVTT\n\n" + "\n\n".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{cue}" for n, cue in enumerate(cues))
    assert [cue.text for cue in read_cues(text)] == ["mind the", "hot oven"]


def test_a_voice_is_the_speaker():
    assert read_cues("00:01.000 --> 00:02.000\n<v.loud Baker>Out!</v>") == [Cue(1, 2, "Out!", "Baker")]


@pytest.mark.parametrize("timing", ["00:05.000 --> 00:02.000", "00:61.000 --> 01:02.000"])
def test_a_wrong_time_names_its_line(timing):
    with pytest.raises(ValueError, match="line 2"):
        read_cues(f"1\n{timing}\nWords")


@pytest.mark.parametrize("name", ["nasa_webb_multistream.en.srt", "w3c_keyboard_clean.en.vtt"])
def test_real_files_lose_no_cue(name):
    text = shared(f"videos/{name}").read_text()
    assert len(read_cues(text)) == text.count("-->") > 0


def test_a_bad_cue_can_be_skipped_with_its_text():
    faults = []
    text = "00:01.000 --> soon\nLost\n\n00:02.000 --> 00:03.000\nKept"
    assert read_cues(text, on_fault=lambda line, _: faults.append(line)) == [Cue(2, 3, "Kept")]
    assert faults == [1]
