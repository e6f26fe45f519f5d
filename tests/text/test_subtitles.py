import pytest

from cluereel.text.subtitles import Cue, read_cues
from cluereel.text.tables import read_text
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


EGGS = [
    Cue(0, 2.99, "first we warm the pan"),
    Cue(3, 5.99, "then add a little oil"),
    Cue(6, 8.99, "now crack two eggs"),
]


@pytest.mark.parametrize(
    ("name", "cues"),
    [
        ("eggs.en.srt", EGGS),
        ("eggs.en.vtt", EGGS),
        ("blank_inside.srt", [Cue(1, 2, "The shop opens. Come early."), Cue(3, 4, "It closes.")]),
        ("doubled_cr.srt", [Cue(1, 2, "It closes at nine.")]),
        ("colon_ms.srt", [Cue(1, 2.05, "The shop opens.")]),
        ("empty_cue.vtt", [Cue(5, 6, "Hello")]),
        ("two_voices.vtt", [Cue(1, 4, "Did you lock it?", "Ann"), Cue(1, 4, "No, I forgot.", "Bob")]),
    ],
)
@pytest.mark.parametrize("ending", [None, b"\r\n", b"\r\r\n", b"\r"])
def test_reported_cases_with_any_line_ending(tmp_path, name, cues, ending):
    content = shared(f"cases/subtitles/{name}").read_bytes()
    (path := tmp_path / name).write_bytes(
        content.replace(b"\r", b"").replace(b"\n", ending) if ending else content
    )
    assert read_cues(read_text(path)) == read_cues(path.read_bytes().decode()) == cues


@pytest.mark.parametrize(
    "timing",
    [
        "00:00:01:000 --> 00:00:02:500",
        "00.00.01,000 --> 00.00.02,500",
        "00: 00: 01,000 -> 00: 00: 02,500",
        "00：00：01，000 --> 00：00：02，500",
        "00:00:00,1000-->00:00:02,500",
        "00:00:01,000 —> 00:00:02,500  X1:10 X2:90 Y1:5 Y2:9",
        "\u200f00:00:01,000\t-->\t00:00:02,500",
        "1.000 --> 2.500",
        "0:00:01.000,0:00:02.500",
    ],
)
def test_times_as_tools_spell_them(timing):
    assert read_cues(f"1\n{timing}\nWords\n") == [Cue(1, 2.5, "Words")]


def test_a_time_that_may_end_in_frames_is_refused():
    with pytest.raises(ValueError, match="line 1: 00:00:01:12 may end in frames"):
        read_cues("00:00:01:12 --> 00:00:02:00\nWords")


def srt(*bodies, gap="\n\n"):
    return gap.join(
        f"{n}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{body}" for n, body in enumerate(bodies, 1)
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (srt("a", "a\nb", "a\nb\nc", "b\nc\nd"), ["a", "b", "c", "d"]),
        (srt("we", "we warm", "we warm it", "then", "then oil"), ["we warm it", "then oil"]),
        (srt("<u>we</u> warm", "we <u>warm</u>", "it"), ["we warm", "it"]),
        (
            srt("No!", "No!", "Row, row\nyour boat", "your boat"),
            ["No!", "No!", "Row, row your boat", "your boat"],
        ),
        (srt("", "42", "", "Count:\n\n7", "x"), ["42", "Count: 7", "x"]),
        (srt("", "42", "x", gap="\n"), ["42", "x"]),
        (srt("a", "b").replace("\n00", "\n\n00") + "\nc\n\n3\n", ["a", "b c"]),
        (srt("NOTE THE DOOR\n\nNOTE IT WELL"), ["NOTE THE DOOR NOTE IT WELL"]),
        (srt("x<y and z>2", "5 -> 6", "I <3 it > all"), ["x<y and z>2", "5 -> 6", "I <3 it > all"]),
        (srt('<font color="#fff">a<br>b</font>\\Nc {y:i}d\\he'), ["a b c d e"]),
        (
            srt("- Ready?\n- Yes,\nI am.", "&gt;&gt; Go.", "-5 degrees"),
            ["Ready?", "Yes, I am.", "Go.", "-5 degrees"],
        ),
        (srt("他打开了\n那扇门", "<ruby>門<rt>もん</rt></ruby>だ"), ["他打开了那扇门", "門だ"]),
        (f"```srt\n{srt('a')}\n```\n", ["a"]),
        ("[00:00.000 --> 00:02.000]  One.\n[00:02.000 --> 00:03.000]  Two.\n", ["One.", "Two."]),
        (
            "WEBVTT\n\n00:01.000 --> 00:02.000\na\n\nSTYLE\n::cue { color: red }\n\n"
            "WEBVTT\nX-TIMESTAMP-MAP=LOCAL:00:00:00.000,MPEGTS:0\n\n00:01.000 --> 00:02.000\na\n\n"
            "NOTE\ntwo\nlines\n\n7f3a/12-0\n00:03.000 --> 00:04.000\nb",
            ["a", "b"],
        ),
    ],
)
def test_each_word_is_read_once(text, said):
    assert [cue.text for cue in read_cues(text)] == said


def test_rolling_captions_keep_a_line_that_is_said_twice():
    times = ["0,000", "1,990", "2,000", "3,990", "4,000"]
    bodies = ["go", "go", "go\ngo", "go"]
    text = "\n\n".join(
        f"00:00:0{a} --> 00:00:0{b}\n{body}" for a, b, body in zip(times, times[1:], bodies, strict=False)
    )
    assert [cue.text for cue in read_cues(text)] == ["go", "go"]


@pytest.mark.parametrize(
    "text",
    [
        "00:01.000 --> 00:02.000\n<v Ann>Lock\nit.</v> <v.loud Bob>No.</v>",
        "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
        "Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,check\n"
        "Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ann,0,0,0,,{\\i1}Lock\\Nit.\n"
        "Dialogue: 1,0:00:01.00,0:00:02.00,Default,Ann,0,0,0,,{\\bord3}Lock\\Nit.\n"
        "Dialogue: 0,0:00:01.00,0:00:02.00,Default,Bob,0,0,0,,No.\n",
    ],
    ids=["WebVTT", "ASS"],
)
def test_each_speaker_keeps_their_words(text):
    assert read_cues(text) == [Cue(1, 2, "Lock it.", "Ann"), Cue(1, 2, "No.", "Bob")]


def test_ttml():
    text = '<?xml version="1.0"?><tt xmlns="http://www.w3.org/ns/ttml"><body><div>{}</div></body></tt>'
    assert read_cues(text.format('<p begin="1s" end="00:00:02.5">Salt<br/>rye</p>')) == [
        Cue(1, 2.5, "Salt rye")
    ]
    with pytest.raises(ValueError, match="TTML"):
        read_cues(text.format("<p"))
