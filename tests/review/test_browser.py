"""The app in real Chromium, driven by keyboard as a reviewer would."""

import json
import re

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from cluereel.cli.main import main
from cluereel.review.access import TOKEN_VARIABLE
from cluereel.schemas.questions import Evidence
from cluereel.schemas.script import Episode
from cluereel.schemas.verdict import Verdict
from cluereel.store.workspace import Workspace
from tests.clips import make_clip, run_ffmpeg
from tests.corpus.workspaces import add_video, make_item
from tests.factories import make_script
from tests.review.rig import JAR, chromium, exported
from tests.shared import shared

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b>'


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """As long as the bakery script."""
    return make_clip(tmp_path_factory.mktemp("film") / "film.mp4", 90, size=(64, 36), fps=4)


@pytest.fixture
def page():
    """Fails a test in which a script throws, or anything is asked of another host."""
    # Playwright's event loop must not outlive the test, or async tests in this process cannot start theirs.
    with chromium() as browser:
        tab, faults = browser.new_page(viewport={"width": 1366, "height": 820}), []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on(
            "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent)
        )
        yield tab
    assert not faults


def start(page, app, filters=""):
    page.goto(f"{app.url}/#/queue?{filters}")
    page.get_by_label("Your name").fill("first")
    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_be_visible()


def press(page, *keys):
    """Each once the last has had its effect."""
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("[aria-busy=true]")).to_have_count(0)


def until(page, condition):
    for _ in range(1200):
        if page.locator("video").evaluate(f"video => video.readyState > 1 && !video.seeking && {condition}"):
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"The player never had {condition}; it shows {page.inner_text('.readout')}.")


def cluereel(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_from_a_run_on_a_real_video_through_review_to_an_export(
    standin, prefect_server, request, serve, tmp_path
):
    run = ("run", shared("videos/w3c_keyboard_clean.mp4"), "-w", tmp_path / "real", "--set", "qa.per_video=8")
    cluereel(*run)
    workspace, page = Workspace.open(tmp_path / "real"), request.getfixturevalue("page")
    start(page, serve(on=workspace))
    question = page.locator(".question")
    accepted = question.text_content()
    press(page, "v")
    until(page, "!video.paused && video.videoWidth > 0")
    press(page, "a")
    rejected = question.text_content()
    press(page, "2")
    unedited, paid = question.text_content(), standin.totals().requests
    press(page, "e")
    page.get_by_label("Question", exact=True).fill(edited := f"Look closely: {unedited}")
    press(page, "Control+Enter")
    expect(question).to_have_text(edited)
    expect(page.locator(".gate")).to_have_text("Passed the gate")
    assert standin.totals().requests > paid
    press(page, "ArrowRight")
    spared = question.text_content()
    press(page, "1", "u")
    expect(question).to_have_text(spared)
    expect(page.locator(".tally")).to_have_text("3 decided")

    cluereel("export", "-w", workspace.location, "--out", tmp_path / "out", "--keep-all")
    rows = [json.loads(line) for line in (tmp_path / "out" / "qa.jsonl").read_text().splitlines()]
    [record] = workspace.records()
    assert len(rows) == record.funnel.accepted - 1
    assert {row["question"] for row in rows if row["human_reviewed"]} == {accepted, edited}
    assert {rejected, unedited, spared} & {row["question"] for row in rows} == {spared}


def test_markup_stays_text_on_every_page(page, workspace, serve, film):
    proof = Evidence(start_s=2, end_s=6, modality="audio", text=MARKUP)
    said = Verdict(check="full", outcome="pass", reason=MARKUP, proof={"answer": MARKUP})
    item = make_item("bakery", question=MARKUP, options=[MARKUP, "b"], evidence=[proof], checks=[said])
    why = Verdict(
        check="static", outcome="reject", reason=MARKUP, proof={"frame": "videos/still/proof-static.jpg"}
    )
    run_ffmpeg("-i", film, "-frames:v", 1, frame := film.with_name("frame.jpg"))
    workspace.put_file(why.proof["frame"], frame)
    for record in (
        add_video(workspace, "bakery", [item], file=film),
        add_video(workspace, "still", state="rejected", verdicts=[why]),
    ):
        record.source.title = MARKUP
        workspace.save_record(record)
    script = make_script()
    script.summary = script.lines[0].text = script.lines[0].speaker = script.entities[0].name = MARKUP
    workspace.write("videos/bakery/script.json", script)
    app = serve()
    app.judge(app.next(), "accuracy", reviewer=MARKUP[:60], note=MARKUP)

    def assert_text(*selectors):
        for selector in selectors:
            expect(page.locator(selector).filter(has_text=MARKUP[:60]).first).to_be_visible()
        assert page.evaluate("[window.ran, document.querySelector('img[src=x], main script')]") == [
            None,
            None,
        ]

    start(page, app)
    assert_text(".place h1", ".question", ".options li", ".proof-row", ".judges", ".script li")
    for place, *selectors in (
        ("video?id=bakery", "h1", ".script li", ".entities li"),
        ("videos", "td a"),
        ("agreement", "td"),
        ("", ".rejected b", ".rejected p"),
    ):
        page.goto(f"{app.url}/#/{place}")
        assert_text(*selectors)
    page.locator("img.proof").scroll_into_view_if_needed()
    expect(page.locator("img.proof")).to_have_js_property("naturalWidth", 64)
    for chart in ("Video funnel", "Question funnel", "Task mix", "Video durations", "Evidence spans"):
        expect(page.locator("section", has_text=chart).locator("i:visible").first).to_be_visible()


def test_evidence_plays_the_script_follows_and_each_sense_can_be_shut_out(page, workspace, serve, film):
    run_ffmpeg("-i", film, "-c:v", "wmv2", "-c:a", "wmav2", old := film.with_suffix(".wmv"))
    proof = Evidence(start_s=17, end_s=18.5, modality="audio", text="Hand me")
    add_video(
        workspace, "bakery", [make_item("bakery", evidence=[make_item("").evidence[0], proof])], file=old
    )
    start(page, serve())
    page.locator(".proof-row").last.click()
    until(page, "video.paused && video.currentTime == 18.5 && video.played.start(0) >= 16.9")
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


def test_a_new_item_is_written_at_the_playhead(page, workspace, standin, serve, film):
    add_video(workspace, "bakery", file=film)
    app = serve()
    page.goto(f"{app.url}/#/video?id=bakery")
    until(page, "true")
    press(page, *"llllll", "n")
    page.get_by_label("Your name").fill("first")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Question", exact=True)).to_be_focused()
    page.keyboard.type(JAR["question"])
    press(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("two or more options")
    for letter, option in zip("ABCD", JAR["options"], strict=True):
        page.get_by_label(f"Option {letter}").fill(option)
    page.get_by_label("B is right").check()
    until(page, "video.currentTime == 18")
    press(page, "Alt+i", "Alt+l", "Alt+o")
    page.once("dialog", lambda question: question.dismiss())
    press(page, "Escape", "Control+Enter")
    expect(page.locator(".gate")).to_have_text("Passed the gate")
    [entry] = exported(workspace)[0].values()
    assert [(p.id, p.start_s, p.end_s) for p in entry.evidence] == [("L2", 17, 21), ("", 18, 21)]
    press(page, "u")
    assert not exported(workspace)[0]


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
    until(page, "video.paused && video.currentTime == 22")
    press(page, "l")
    page.locator(".tracks").click()
    page.locator("video").evaluate("video => { video.currentTime = 60 }")
    until(page, "video.currentTime == 22")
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
        until(page, f"video.paused && video.currentTime == {stop_s}")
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
    until(page, "video.paused && video.currentTime == 60")


def test_text_runs_in_the_direction_of_its_language(page, workspace, serve, film):
    asked = {"question": "“Sorry” قالها الخباز، فماذا كان يحمل؟", "language": "ar"}
    order = {"options": ["(1) → (2)", "(2) → (1)"], "events": ["يسعل", "يبتسم"], "language": "ar"}
    items = [make_item("bakery", options=["جرة زرقاء", "ملعقة"], **asked), make_item("bakery", 1, **order)]
    add_video(workspace, "bakery", items, file=film)
    script = make_script()
    script.shots[0].text = "يعجن الخباز العجين."
    workspace.write("videos/bakery/script.json", script)
    start(page, serve())
    for selector in (".question", ".options li", ".script .shot span"):
        expect(page.locator(selector).first).to_have_css("direction", "rtl")
    expect(page.locator(".question")).to_have_attribute("lang", "ar")
    expect(page.locator(".script .speech span").first).to_have_css("direction", "ltr")
    press(page, "ArrowRight")
    expect(page.locator(".options li").first).to_have_css("direction", "ltr")


def test_signing_in_with_the_token(page, workspace, serve, film, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "a-token-for-this-test")
    add_video(workspace, "bakery", file=film)
    page.goto(f"{serve().url}/#/video?id=bakery")
    page.get_by_label("Token").fill("another")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    page.get_by_label("Token").fill("a-token-for-this-test")
    page.keyboard.press("Enter")
    until(page, "video.duration > 89")
