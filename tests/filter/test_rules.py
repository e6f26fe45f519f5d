import pytest

from cluereel.schemas.errors import UsageError
from cluereel.schemas.extensions import FILTERS, SPEECH_FILTERS
from cluereel.schemas.measurements import Measurements
from cluereel.schemas.script import Line, Transcript
from cluereel.schemas.settings.load import load_settings
from cluereel.tasks.filter.rules import INSTANT
from cluereel.tasks.filter.video import Video, apply_filters

ENGLISH = [
    "We left the harbour before sunrise and the wind was already rising.",
    "Nobody on board had slept.",
]
GERMAN = [
    "Wir verließen den Hafen vor Sonnenaufgang, und der Wind nahm schon zu.",
    "Niemand hatte geschlafen.",
]
CHINESE = ["我们在日出之前离开了港口，风已经越来越大了。", "船上没有一个人睡过觉，大家都很紧张。"]


def rejections(registry, settings, lines=(), claimed=None, **facts):
    measured = Measurements(**{"duration_s": 60, "width": 1280, "height": 720, "has_audio": True, **facts})
    video = Video(None, measured, None, Transcript(language=claimed, lines=lines))
    names = INSTANT if registry is FILTERS else None
    verdicts = apply_filters(registry, video, load_settings(overrides={"filter": settings}), names)
    return {v.check: (v.value, v.threshold) for v in verdicts if v.outcome == "reject"}


@pytest.mark.parametrize(
    ("facts", "settings", "expected"),
    [
        ({}, {}, {}),
        ({"width": 854, "height": 364}, {}, {}),
        ({"width": 480, "height": 854}, {}, {}),
        ({"width": 640, "height": 480}, {}, {}),
        ({"width": 360, "height": 640}, {}, {"resolution": (360, 480)}),
        ({"width": 800, "height": 332}, {}, {"resolution": (450, 480)}),
        ({"duration_s": 3}, {}, {"duration": (3, 5)}),
        ({}, {"max_duration_s": 30}, {"duration": (60, 30)}),
        ({"silent": True}, {}, {"no_audio": ("silent", "audible")}),
        ({"has_audio": False}, {}, {"no_audio": ("absent", "audible")}),
        ({"has_audio": False}, {"require_audio": False}, {}),
        ({"motion": 0.1}, {}, {"static": (0.1, 0.25)}),
        ({"cuts_s": [n * 0.6 for n in range(1, 100)]}, {}, {"scene_count": (0.6, 0.75)}),
        ({}, {"scenes": "svbench"}, {"scene_count": (1, 5)}),
        ({"cuts_s": [10, 20, 30, 40]}, {"scenes": "svbench"}, {}),
        ({"cuts_s": [10, 20, 30, 30.5]}, {"scenes": "svbench"}, {"scene_count": (4, 5)}),
        ({"cuts_s": list(range(3, 60, 3))}, {"scenes": "svbench"}, {"scene_count": (20, 15)}),
        ({"cuts_s": list(range(3, 60, 3))}, {"scenes": "svbench", "max_scenes": 20}, {}),
        ({}, {"max_mean_scene_s": 30}, {"scene_count": (60, 30)}),
    ],
)
def test_thresholds(facts, settings, expected):
    assert rejections(FILTERS, settings, **facts) == expected


@pytest.mark.parametrize(
    ("texts", "claimed", "settings", "expected"),
    [
        (ENGLISH, "en", {}, set()),
        (ENGLISH, "ca", {}, set()),  # An accent misleads the recogniser, and not the words.
        ([text.upper() for text in ENGLISH], None, {}, set()),
        (GERMAN, "en", {}, {"language"}),
        (GERMAN, None, {"language": "DE-at"}, set()),
        (GERMAN, None, {"language": None}, set()),
        (CHINESE, None, {"language": "zh"}, set()),
        (CHINESE, "en", {}, {"language"}),
        ([*ENGLISH, *GERMAN * 12], "en", {}, {"language"}),
        (ENGLISH[1:], "en", {}, {"word_density"}),
        (
            ["[Music]", "♪ and we danced all night until the morning came ♪", "You"],
            "en",
            {},
            {"language", "word_density"},
        ),
        (["Thank you."] * 40, "en", {"min_words_per_s": 0}, {"language"}),
        ([], None, {}, {"language", "word_density"}),
    ],
)
def test_speech(texts, claimed, settings, expected):
    lines = [Line(id=f"L{n}", start_s=n, end_s=n + 1, text=text) for n, text in enumerate(texts)]
    assert set(rejections(SPEECH_FILTERS, settings, lines, claimed, duration_s=20)) == expected


def test_a_language_that_cannot_be_detected_stops_the_run():
    lines = [Line(id="L1", start_s=0, end_s=5, text=ENGLISH[0])]
    with pytest.raises(UsageError, match="cannot be detected"):
        rejections(SPEECH_FILTERS, {"language": "xx"}, lines)


@pytest.mark.parametrize("overrides", [{"filter.language": "English"}, {"filter.min_duration_s": 9000}])
def test_settings_that_would_reject_everything_are_refused(overrides):
    with pytest.raises(UsageError, match="filter"):
        load_settings(overrides=overrides)
