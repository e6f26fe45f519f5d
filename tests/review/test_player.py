"""What the player shows and withholds, in Chromium and in Firefox."""

import json
import re

import pytest
from playwright.sync_api import expect

from cluereel.schemas.questions import Evidence
from cluereel.schemas.script import Episode
from cluereel.schemas.verdict import Verdict
from tests.clips import run_ffmpeg
from tests.corpus.workspaces import add_video, make_item
from tests.review.browsing import give_name, press, start, until
from tests.review.rig import chromium, exported, firefox

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("page", [chromium, firefox], indirect=True)]
REDNESS = """video => {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(video, 0, 0, 1, 1);
  return context.getImageData(0, 0, 1, 1).data[0];
}"""


def at(seconds):
    """At a stop the picture rests on the frame before."""
    return f"video.currentTime > {seconds - 0.03} && video.currentTime < {seconds}"


def test_evidence_plays_the_script_follows_and_each_sense_can_be_shut_out(page, workspace, serve, film):
    run_ffmpeg("-i", film, "-c:v", "wmv2", "-c:a", "wmav2", old := film.with_suffix(".wmv"))
    proof = Evidence(start_s=17, end_s=18.5, modality="audio", text="Hand me")
    add_video(
        workspace, "bakery", [make_item("bakery", evidence=[make_item("").evidence[0], proof])], file=old
    )
    start(page, serve())
    page.locator(".proof-row").last.click()
    until(page, "video.paused && Math.abs(video.currentTime - 18.5) < 0.01 && video.played.start(0) >= 16.9")
    expect(page.locator(".script .now")).to_have_text([re.compile("blue jar"), re.compile("Hand me")])
    press(page, "s")
    expect(page.locator("video")).to_have_css("opacity", "0")
    expect(page.locator(".script .shot:visible")).to_have_count(0)
    press(page, "p")
    until(page, "video.muted && getComputedStyle(video).opacity == 1")
    expect(page.locator(".script li:visible")).to_have_count(6)

    page.keyboard.press("r")
    for key in ("3", "1", "n", *"a12", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Nothing left here")).to_be_visible()
    [name] = workspace.names("reviews/bakery")
    decision = json.loads(workspace.read_bytes(f"reviews/bakery/{name}"))
    assert (decision["reasons"], decision["note"]) == (["accuracy", "uniqueness"], "a12")


def test_one_sense_leaves_nothing_of_the_other_in_the_page(page, workspace, serve, film):
    evidence = [
        Evidence(start_s=17, end_s=21, modality="audio", text="Hand me the one"),
        Evidence(start_s=15, end_s=30, modality="visual", text="He lifts a blue jar"),
    ]
    both = "The blue jar comes down at Hand me"
    checks = [Verdict(check="full", outcome="pass", reason=both)]
    add_video(
        workspace,
        "bakery",
        [make_item("bakery", evidence=evidence, reasoning=both, checks=checks)],
        file=film,
    )
    app = serve()

    def assert_apart():
        press(page, "s")
        expect(page.locator(".script li").first).to_contain_text("Speaker 1:")
        assert "Hand me" in page.content() and not re.search("blue jar|Bearded|apron", page.content())
        press(page, "p")
        assert "blue jar" in page.content() and "Hand me" not in page.content()

    start(page, app)
    assert_apart()
    page.goto(f"{app.url}/#/video?id=bakery")
    expect(page.locator(".entities")).to_be_visible()
    assert_apart()


def test_the_player_stops_at_the_query_time(page, workspace, serve, film):
    seen = [Evidence(start_s=21, end_s=22, modality="visual", text="A jar")]
    now = make_item("bakery", 0, "counting", recipe="streamingbench", evidence=seen, query_s=22)
    waits = {"recipe": "streamingbench", "evidence": seen, "query_s": 20.5, "response_s": 22}
    add_video(
        workspace, "bakery", streaming=[now, make_item("bakery", 1, "proactive_output", **waits)], file=film
    )
    start(page, serve({"stream.labels_only": True}))
    until(page, "video.currentTime == 19")
    press(page, "f", "f", " ")
    until(page, f"video.paused && {at(22)}")
    press(page, "l")
    page.locator(".tracks").click()
    page.locator("video").evaluate("video => { video.currentTime = 60 }")
    until(page, at(22))
    expect(page.locator(".script li:visible")).to_have_count(4)  # Not the shot that goes on until 30 s.
    press(page, "c", "l")
    until(page, "video.currentTime == 25")
    expect(page.locator(".script li:visible")).to_have_count(18)

    press(page, "e", "Alt+q", "Control+Enter")
    expect(page.get_by_text("Asked at 0:25.0")).to_be_visible()
    expect(page.locator(".gate")).to_have_text("Passed the gate")
    press(page, "ArrowRight")
    for stop_s in (20.5, 22):
        press(page, " ")
        until(page, f"video.paused && {at(stop_s)}")
    page.get_by_role("button", name="Wrong time").click()
    expect(page.get_by_text("Nothing left here")).to_be_visible()
    assert [entry.query_s for entry in exported(workspace)[0].values()] == [25]


def test_only_the_items_episode_is_shown_and_played(page, workspace, serve, film):
    seen = [Evidence(start_s=45, end_s=60, modality="visual", text="A jar")]
    item = make_item("bakery", evidence=seen, episode=Episode(number=2, start_s=30, end_s=60))
    add_video(workspace, "bakery", [item], file=film)
    start(page, serve())
    until(page, "video.currentTime == 45")
    assert page.locator(".marks i").evaluate("mark => [mark.style.left, mark.style.width]") == ["50%", "50%"]
    shown = page.locator(".script li:visible time").all_inner_texts()
    assert shown[0] == "0:30" and shown[-1] < "1:00"
    press(page, *"jjjjjj")
    until(page, "video.currentTime == 30")
    press(page, *"lllllllll", " ")
    until(page, f"video.paused && {at(60)}")


def test_nothing_after_a_query_time_on_a_cut_is_shown(page, workspace, serve, tmp_path):
    shots = "color=blue:s=64x36:r=25:d=2[a];color=red:s=64x36:r=25:d=2[b];[a][b]concat"
    run_ffmpeg("-filter_complex", shots, "-pix_fmt", "yuv420p", film := tmp_path / "cut.mp4")
    sign, later = (
        Evidence(start_s=s, end_s=s + 1, modality="visual", text=t)
        for s, t in ((1, "Blue"), (2, "Turns red"))
    )
    checks = [Verdict(check="outcome", outcome="pass", reason="Turns red")]
    fields = {
        "evidence": [sign],
        "query_s": 2,
        "checks": checks,
        "details": {"prediction": True, "outcome": [later]},
    }
    add_video(workspace, "bakery", streaming=[make_item("bakery", recipe="ovo-bench", **fields)], file=film)
    start(page, serve())
    until(page, "true")
    # Slowly, so that a busy machine has time to pause it.
    page.locator("video").evaluate("video => { video.currentTime = 1.7; video.playbackRate = 0.125 }")
    press(page, " ")
    until(page, f"video.paused && {at(2)} && video.played.length > 0")
    assert page.locator("video").evaluate("video => video.played.end(video.played.length - 1)") < 2
    assert page.locator("video").evaluate(REDNESS) < 50 and "Turns red" not in page.content()
    press(page, "c", ".")
    until(page, f"({REDNESS})(video) > 200")
    expect(page.locator(".proof-row").last).to_contain_text("Turns red")


def test_a_sheet_is_answered_from_the_sound_alone(page, workspace, serve, film):
    items = [make_item("bakery", 0), make_item("bakery", 1, format="open", evidence=[])]
    add_video(workspace, "bakery", items, file=film)
    page.goto(f"{serve().url}/#/answer")
    page.get_by_role("link", name="Sound only").click()
    give_name(page)
    until(page, "video.duration > 89 && video.videoWidth == 0")
    page.get_by_label("Position").fill("40")
    until(page, "video.currentTime == 40")
    page.get_by_label(items[0].answer).check()
    page.get_by_placeholder("Your best guess").fill("A tray")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Next video")).to_be_disabled()
    page.get_by_role("button", name="No", exact=True).click()
    page.get_by_role("button", name="Next video").click()
    page.get_by_role("link", name="See the accuracy").click()
    expect(page.locator('[data-label="People were right"]')).to_have_text(["0% of 1", "100% of 1"])
