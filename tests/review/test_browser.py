"""The app in real Chromium, driven by keyboard as a reviewer would."""

import json

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from cluereel.cli.main import main
from cluereel.review.access import TOKEN_VARIABLE
from cluereel.schemas.questions import Evidence
from cluereel.schemas.verdict import Verdict
from cluereel.store.workspace import Workspace
from tests.clips import run_ffmpeg
from tests.corpus.workspaces import add_video, make_item
from tests.factories import make_script
from tests.review.browsing import press, start, until
from tests.review.rig import JAR, exported
from tests.shared import shared

pytestmark = pytest.mark.slow
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b>'


def cluereel(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_from_a_run_on_a_real_video_through_review_to_an_export(
    standin, prefect_server, request, serve, tmp_path
):
    run = (
        "run",
        shared("videos/w3c_keyboard_clean.mp4"),
        "-w",
        tmp_path / "real",
        "--set",
        "qa.per_video=20",
    )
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
