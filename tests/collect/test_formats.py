"""Choices made from YouTube's real metadata. Nothing here sends a request."""

import json

import pytest

from cluereel.schemas.errors import Paused, VideoError
from cluereel.schemas.settings.filters import FilterSettings
from cluereel.tasks.collect.download.formats import listing_verdicts, plan_download
from cluereel.tasks.collect.download.ytdlp import classify
from tests.shared import shared

WANTED = FilterSettings()


def real(name):
    return json.loads(shared(f"annotations/yt_dlp/{name}.info.json").read_text())


def chosen(info, wanted=WANTED):
    return "+".join(stream["format_id"] for stream in plan_download(info, wanted).streams)


def reasons(info):
    return [
        v.check
        for v in listing_verdicts(plan_download(info, WANTED).listing, WANTED)
        if v.outcome == "reject"
    ]


def stream(name, size=None, sound=None, **more):
    width, height = size or (None, None)
    codecs = {"vcodec": "avc1" if size else "none", "acodec": "mp4a.40.2" if sound else "none"}
    facts = {"width": width, "height": height, "language": sound, "url": "https://example.invalid/v"}
    return {"format_id": name, **codecs, **facts, **more}


@pytest.mark.parametrize(
    ("name", "rejected_for"), [("JjQDik3yNhA", []), ("pinchflat_example", []), ("gogEJyoSB9s", ["duration"])]
)
def test_real_videos_get_480p_h264_with_aac(name, rejected_for):
    assert chosen(real(name)) == "135+140"
    assert reasons(real(name)) == rejected_for


def test_real_facts_are_kept():
    listing = plan_download(real("JjQDik3yNhA"), WANTED).listing
    assert (listing.channel, listing.duration_s, listing.platform_id) == ("Mental Outlaw", 968, "JjQDik3yNhA")
    assert listing.tags == ["Mental Outlaw", "mental", "outlaw"] and listing.licence is None


def test_without_480p_the_next_larger_is_taken_and_without_that_it_is_rejected():
    info = real("JjQDik3yNhA")
    info["formats"] = [f for f in info["formats"] if f.get("height") != 480]
    assert plan_download(info, WANTED).listing.height == 720
    info["formats"] = [f for f in info["formats"] if (f.get("height") or 0) < 480]
    assert reasons(info) == ["resolution"] and plan_download(info, WANTED).listing.height == 360


@pytest.mark.parametrize(
    "sizes", [[(360, 640), (480, 854), (720, 1280)], [(640, 272), (854, 364), (1280, 546)]]
)
def test_portrait_and_widescreen_count_as_displayed(sizes):
    assert chosen({"formats": [stream(str(n), size, "en") for n, size in enumerate(sizes)]}) == "1"


def test_the_original_sound_wins_over_a_dub_even_in_the_wanted_language():
    formats = [
        stream("muxed", (854, 480), "en", tbr=10, language_preference=5),
        stream("picture", (854, 480), tbr=500),
        stream("other", sound="en-US", abr=128, language_preference=5),
        stream("own", sound="es", abr=48, language_preference=10),
    ]
    assert chosen({"formats": formats}).endswith("+own")
    assert reasons({"formats": formats}) == ["language"]


def test_an_unmarked_dub_is_told_by_the_captions_made_from_the_speech():
    formats = [stream("picture", (854, 480)), stream("other", sound="en"), stream("own", sound="de")]
    assert chosen({"formats": formats, "automatic_captions": {"en": [], "de-orig": []}}) == "picture+own"
    assert chosen({"formats": formats}) == "picture+other"


def test_a_picture_that_youtube_scaled_up_does_not_count():
    formats = [stream("134", (640, 360)), stream("136-sr", (1280, 720), format_note="720p, AI-upscaled")]
    info = {"formats": [*formats, stream("140", sound="en")]}
    assert chosen(info) == "134+140" and reasons(info) == ["resolution"]


def test_an_extractor_may_leave_out_scheme_and_extension():
    info = {
        "formats": [stream("a", (854, 480), "en", url="//example.invalid/v.webm")],
        "subtitles": {"en": [{"url": "//example.invalid/v.vtt"}]},
    }
    offer = plan_download(info, WANTED)
    assert (offer.streams[0]["url"], offer.streams[0]["ext"]) == ("http://example.invalid/v.webm", "webm")
    assert offer.captions["url"] == "http://example.invalid/v.vtt"


def test_no_sound_live_and_drm():
    assert reasons({"formats": [stream("picture", (854, 480))]}) == ["no_audio"]
    with pytest.raises(VideoError, match="live"):
        plan_download(real("JjQDik3yNhA") | {"live_status": "is_live"}, WANTED)
    with pytest.raises(VideoError, match="DRM"):
        plan_download({"formats": [stream("locked", (854, 480), "en", has_drm=True)]}, WANTED)


def test_translations_and_live_chat_are_not_original_captions():
    info = real("pinchflat_example")
    (spoken,) = [track for track in info["automatic_captions"]["en-orig"] if track["ext"] == "vtt"]
    assert plan_download(info, WANTED).captions["name"] == spoken["name"]
    del info["automatic_captions"]["en-orig"]  # Leaves German subtitles, and `en` that may be a translation.
    assert plan_download(info, WANTED).captions is None
    info = real("gogEJyoSB9s") | {"automatic_captions": {}, "language": "en"}
    info["subtitles"]["en"] = [spoken]
    listing = plan_download(info, WANTED).listing
    assert listing.language is None and not listing.has_captions


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Sign in to confirm you’re not a bot. Use --cookies-from-browser", "throttled"),
        ("Video unavailable. This content isn't available, try again later.", "throttled"),
        ("All player responses are invalid. Your IP is likely being blocked by Youtube", "throttled"),
        ("Video unavailable. This video has been removed by the uploader", "gone"),
        ("Private video. Sign in if you've been granted access to this video", "gone"),
        ("Sign in to confirm your age. This video may be inappropriate for some users.", "gone"),
        ("The uploader has not made this video available in your country", "gone"),
        ("Join this channel to get access to members-only content", "gone"),
        ("Unable to download webpage: HTTP Error 503: Service Unavailable", "download"),
        ("Unable to download webpage: HTTP Error 404: https://a.example/captcha-guide", "gone"),
    ],
)
def test_gone_is_told_from_throttled(message, cause):
    error = classify(f"ERROR: [youtube] captcha-drm: {message}")
    assert error.cause == cause and isinstance(error, Paused) == (cause == "throttled")
