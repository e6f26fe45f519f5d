"""The queue, the lists and the overview, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from cluereel.review.access import TOKEN_VARIABLE
from cluereel.schemas.questions import Evidence
from cluereel.schemas.verdict import Verdict
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import add_video, make_item, usual_items
from tests.review.browsing import give_name, press, start, until
from tests.review.rig import JAR, exported

pytestmark = pytest.mark.slow
UNCHECKED = {"checks.enabled": False}


def rejection(*checks):
    return {"state": "rejected", "verdicts": [Verdict(check=check, outcome="reject") for check in checks]}


def family():
    def member(n, word):
        cue = Evidence(id=f"L{n}", start_s=15 * n + 2, end_s=15 * n + 2.5, modality="audio", text=word)
        seen = Evidence(id=f"V{n}", start_s=15 * n, end_s=15 * n + 15, modality="visual", text="He works.")
        asked = {"question": f"What is he holding when he says “{word}”?", "evidence": [seen, cue]}
        return make_item("bakery", n, format="open", family="f", cue_id=cue.id, **asked)

    return [member(n, word) for n, word in enumerate(("never", "keep", "meant"))]


def test_a_family_is_reviewed_on_one_screen(page, workspace, serve, film):
    first, *others = family()
    add_video(workspace, "bakery", [first, make_item("bakery", 9), *others], file=film)
    start(page, serve())
    expect(page.locator(".family .link")).to_have_text(["“never”", "“keep”", "“meant”"])
    page.get_by_label("Play cue 3").click()
    until(page, "video.paused && video.currentTime == 32.5 && video.played.start(0) > 31")
    press(page, "w")
    until(page, "video.paused && video.currentTime == 32.5 && video.played.length == 3")
    press(page, "1")
    expect(page.locator(".question")).to_contain_text("keep")
    press(page, "y")
    expect(page.locator(".tally")).to_have_text("3 decided")
    assert [q for q, entry in exported(workspace)[0].items() if entry.human_reviewed] == [
        o.question for o in others
    ]


def test_the_judges_odds_and_grades_are_shown_and_the_old_gate_is_marked(page, workspace, serve):
    odds = {"judge": "judge", "odds": {"a": 0.1, "b": 0.9}, "answer": "b"}
    checks = [
        Verdict(check="audio_only", outcome="pass", value=0.1, threshold=0.4, proof=odds),
        Verdict(
            check="visual_only", outcome="pass", value="partial", proof={"judge": "judge", "answer": "A jar"}
        ),
    ]
    old = Verdict(
        check="blind",
        outcome="pass",
        value=1,
        proof={"judge": "judge", "looks": 1, "answer": "a", "guess": True},
    )
    add_video(workspace, "bakery", [make_item("bakery", checks=checks), make_item("bakery", 1, checks=[old])])
    start(page, serve())
    expect(page.locator(".judges")).to_contain_text("Gave the key 10% (limit 40%), and chose “b”.")
    expect(page.locator(".judges")).to_contain_text("Said “A jar”: partly right.")
    press(page, "ArrowRight")
    expect(page.locator(".gate")).to_have_text("Passed the old gate only")
    expect(page.locator(".judges")).to_contain_text("Guessed “a”.")


def test_a_key_pressed_twice_decides_one_item_and_undo_says_what_stands(page, serve):
    page.clock.install()
    start(page, serve())
    first = page.locator(".question").text_content()
    page.clock.pause_at("2100-01-01")
    page.keyboard.press("a")
    expect(page.locator(".actions")).to_have_attribute("aria-busy", "true")
    page.clock.run_for(120)
    page.keyboard.press("a")
    page.clock.resume()
    press(page, "Shift", "ArrowLeft", "1", "u")
    expect(page.locator(".question")).to_have_text(first)
    expect(page.locator(".toast")).to_have_text("Undone: reject. Your earlier “accept” stands.")
    expect(page.locator(".tally")).to_have_text("1 decided")


def test_an_edit_keeps_its_typing_through_a_conflict_a_menu_and_a_lapsed_sign_in(
    page, workspace, serve, monkeypatch
):
    monkeypatch.setenv(TOKEN_VARIABLE, token := "a-token-for-this-test")
    app = serve(UNCHECKED)
    app.http.headers["Authorization"] = f"Bearer {token}"
    page.goto(app.url)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Start reviewing").click()
    give_name(page)
    expect(page.locator(".question")).to_be_visible()
    press(page, "e")
    page.get_by_label("Question", exact=True).fill("Mine?")
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_label("Pool").select_option("failed")
    expect(page).not_to_have_url(re.compile("failed"))
    expect(page.get_by_label("Pool")).to_have_value("passed")

    app.edit(app.next(), question="Theirs?", reviewer="second")
    page.context.clear_cookies()
    page.get_by_role("button", name="Save and check").click()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("changed this item to “Theirs?”")
    page.get_by_role("button", name="Save and check").click()
    expect(page.locator(".gate")).to_have_text("Passed the gate")
    assert "Mine?" in exported(workspace)[0]


def test_two_workspaces_stay_signed_in_also_by_a_link_from_elsewhere(page, serve, tmp_path, monkeypatch):
    urls = []
    for name in ("one", "two"):
        monkeypatch.setenv(TOKEN_VARIABLE, token := f"a-token-for-workspace-{name}")
        urls.append(serve(on=Workspace.open(tmp_path / name, create=True)).url)
        page.goto(urls[-1])
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    assert [cookie["expires"] > 0 for cookie in page.context.cookies()] == [True, True]
    page.goto(f'data:text/html,<a href="{urls[0]}">Review</a>')
    page.get_by_role("link").click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()


def test_a_check_is_followed_after_a_reload(page, standin, serve):
    app = serve()
    standin.inject("429", times=None)
    saved = app.post("revise", video_id="bakery", **JAR)
    page.goto(f"{app.url}/#/queue?of=bakery&item={saved['lineage']}")
    expect(page.locator(".gate")).to_have_text("Checking…")
    standin.heal()
    expect(page.locator(".gate")).to_have_text("Passed the gate")
    assert not page.locator("dialog").count()  # Looking needs no name, and deciding does.
    page.keyboard.press("a")
    give_name(page, "second")
    expect(page.locator(".tally")).to_have_text("1 decided")


def test_disputes_are_counted_and_offered_with_the_verdicts_on_top(page, serve):
    app = serve()
    app.judge(disputed := app.next())
    app.judge(disputed, "accuracy", reviewer="second")
    page.goto(f"{app.url}/#/agreement")
    page.get_by_role("link", name="Open disputes: 1").click()
    give_name(page)
    expect(page.get_by_text("second rejected this version in round 1")).to_be_in_viewport()
    expect(page.locator(".notice")).to_contain_text("differ in round 1")


def test_the_overview_counts_as_status_does(page, workspace, serve, cluereel):
    add_video(workspace, "still", **rejection("static", "hard_subtitles"))
    add_video(workspace, "broken", state="failed", cause="unreadable", message="No picture.")
    record = add_video(workspace, "labels")
    record.source.kind = "import"
    workspace.save_record(record)
    told = cluereel("status", "-w", workspace.location)
    assert "Videos: 3, 1 done" in told and "1 static, 1 hard_subtitles" in told and "1 unreadable" in told
    page.goto(serve().url)
    expect(page.locator(".figures")).to_contain_text("1videos doneof 31imported label sets")
    rows = "Found3− Rejected1 Static1 Hard subtitles1− Failed1 Unreadable1Done1"
    expect(page.locator("section", has_text="Video funnel").locator(".bars")).to_have_text(rows)


def test_search_finds_what_the_screen_shows_even_in_a_slow_workspace(page, workspace, serve, monkeypatch):
    monkeypatch.setattr("cluereel.review.snapshot.QUICK_S", 0)
    monkeypatch.setattr("cluereel.review.snapshot.REST_PER_READING", 10**6)
    app = serve()
    for video_id, title in (("a", "Part 10 of a very long title " * 4), ("b", "Part 2")):
        record = add_video(
            workspace, video_id, file=f"/films/take_{video_id}.mp4", **rejection("hard_subtitles")
        )
        record.source.title = title
        workspace.save_record(record)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{app.url}/#/video")
    page.get_by_role("searchbox").fill("Hard subtitles")
    expect(page.locator("td a")).to_have_text([re.compile("Part 2"), re.compile("Part 10")])
    assert page.locator("td").first.bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("searchbox").fill("take_b.mp4")
    expect(page.locator("td a")).to_have_count(1)
    page.locator("td a").click()
    expect(page.locator(".bar h1")).to_have_text("Part 2")


def test_the_queue_opens_on_what_there_is_and_a_long_title_leaves_room(page, workspace, serve):
    record = add_video(workspace, "bakery", usual_items("bakery", 20, state="draft"))
    record.source.title = "A very long title " * 20
    workspace.save_record(record)
    page.set_viewport_size({"width": 1100, "height": 800})
    start(page, serve())
    expect(page.get_by_label("Pool")).to_have_value("waiting")
    dots, tally = (page.locator(part).bounding_box() for part in (".dots", ".tally"))
    assert dots["width"] >= 60 and dots["x"] + dots["width"] <= tally["x"]
