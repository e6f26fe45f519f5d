"""Short ways to act as a reviewer in a browser."""

from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


@contextmanager
def watched_page(browser):
    """Fails a test in which a script throws, or anything is asked of another host."""
    tab, faults = browser.new_page(viewport={"width": 1366, "height": 820}), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent))
    yield tab
    assert not faults


def give_name(page, name="first"):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def start(page, app, filters=""):
    page.goto(f"{app.url}/#/queue?{filters}")
    give_name(page)
    expect(page.locator(".question")).to_be_visible()


def press(page, *keys):
    """Each once the last has had its effect."""
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("[aria-busy=true]")).to_have_count(0)


def until(page, condition):
    for _ in range(600):
        if page.locator("video").evaluate(f"video => video.readyState > 1 && !video.seeking && {condition}"):
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"The player never had {condition}; it shows {page.inner_text('.readout')}.")
