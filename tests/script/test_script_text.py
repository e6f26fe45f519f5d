from cluereel.text.script_text import as_markdown, as_webvtt
from cluereel.text.subtitles import read_cues
from tests.factories import make_script

HOSTILE = "<img src=x onerror=alert(1)> ![a](http://x/y)\n\n# 00:00 --> 00:09"


def test_webvtt_reads_back_with_speakers_and_times():
    script = make_script()
    script.lines[0].text = HOSTILE
    cues = read_cues(as_webvtt(script))
    assert len(cues) == len(script.lines) + len(script.sounds)
    assert (cues[2].start_s, cues[2].speaker, cues[2].text) == (17, "Bearded Baker", script.lines[1].text)


def test_markdown_holds_everything_and_no_live_markup():
    script = make_script()
    script.lines[0].text = HOSTILE
    text = as_markdown(script, HOSTILE)
    assert all(event.text in text for event in [*script.lines[1:], *script.sounds, *script.shots])
    assert "<img" not in text and "![a]" not in text and "\n# " not in text
