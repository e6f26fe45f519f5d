"""How soon the overview, a search and the next item appear in Chromium, on a large workspace.

python -m benchmarks.review WORKSPACE

`python -m benchmarks.speed --workspace WORKSPACE` makes one. This adds decisions to it.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.review.rig import chromium

# Each is timed inside the page, up to the frame after the one that draws the result.
DRAWN = """
window.drawn = (isThere) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("Nothing was drawn within a minute.")), 60000);
  const look = () => requestAnimationFrame(isThere() ? () => resolve(performance.now()) : look);
  look();
});
window.overviewAt = drawn(() => document.querySelector(".histogram"));
"""
ACCEPT = """async () => {
  const shown = () => [".place h1", ".question"].map((part) => document.querySelector(part).textContent);
  const [video, question] = shown();
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
  return [(await drawn(() => shown()[1] !== question)) - start, shown()[0] !== video];
}"""
SEARCH = """async (words) => {
  const [field, start] = [document.querySelector("input[type=search]"), performance.now()];
  field.value = words;
  field.dispatchEvent(new Event("input"));
  const isListed = () => [...document.querySelectorAll("td a")].some((link) => link.textContent === words);
  return (await drawn(isListed)) - start;
}"""
RENEW = """async () => {
  const start = performance.now();
  await fetch("/api/videos?wait=true");
  return performance.now() - start;
}"""


def cpu_ms(process):
    return 1000 * sum(process.cpu_times()[:2])


def row(name, samples):
    ordered = sorted(wall_ms for wall_ms, _ in samples)
    app_ms = statistics.mean(app_ms for _, app_ms in samples)
    figures = statistics.median(ordered), ordered[int(0.95 * (len(ordered) - 1))], ordered[-1], app_ms
    print(f"| {name} | {len(ordered)} | {' | '.join(f'{ms:.0f}' for ms in figures)} |", flush=True)


def measure(url, app, loads, items):
    with chromium() as browser:
        overviews = []
        for _ in range(loads):
            with browser.new_context() as fresh:  # With an empty cache.
                page = fresh.new_page()
                page.add_init_script(DRAWN)
                page.wait_for_timeout(2000)  # Until the browser has finished opening its window.
                before = cpu_ms(app)
                page.goto(url)
                overviews.append((page.evaluate("overviewAt"), cpu_ms(app) - before))
        page = browser.new_page()
        page.add_init_script(DRAWN)
        page.goto(f"{url}/#/videos")
        videos = int(page.locator("h1", has_text="Videos:").text_content().split()[1].replace(",", ""))
        searches, renewals = [], []
        for number in random.Random(0).sample(range(videos // 5, videos * 9 // 10), loads):
            before = cpu_ms(app)
            searches.append((page.evaluate(SEARCH, f"Video {number}"), cpu_ms(app) - before))
            page.wait_for_timeout(1000)
        for _ in range(loads):
            before = cpu_ms(app)
            renewals.append((page.evaluate(RENEW), cpu_ms(app) - before))
        page.goto(f"{url}/#/queue")
        page.get_by_label("Your name").fill("first")
        page.keyboard.press("Enter")
        page.wait_for_selector(".question")
        steps = []
        for _ in range(items):
            page.wait_for_timeout(500)  # The fastest reviewer.
            before = cpu_ms(app)
            wall_ms, moved = page.evaluate(ACCEPT)
            steps.append(((wall_ms, cpu_ms(app) - before), moved))
    print("| Until it is drawn | Times | Median ms | 95th percentile | Slowest | The app's CPU ms |")
    print("|---" * 6 + "|")
    row("Overview, from opening its address", overviews)
    row("Search, from the last key", searches)
    row("A new reading of the workspace", renewals[1:])
    row("Next item, from pressing A", [sample for sample, _ in steps])
    row("Of those, the first of another video", [sample for sample, moved in steps if moved])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    words = ["review", "-w", parser.parse_args().workspace, "--port", "0", "--json"]
    started = time.monotonic()
    with subprocess.Popen(
        [Path(sys.executable).with_name("cluereel"), *words], stdout=subprocess.PIPE
    ) as app:
        try:
            url, process = json.loads(app.stdout.readline())["url"], psutil.Process(app.pid)
            start = f"{time.monotonic() - started:.1f} s ({cpu_ms(process) / 1000:.1f} CPU s)"
            measure(url, process, loads=10, items=100)
            print(f"\nThe app starts in {start}, and ends at {process.memory_info().rss / 1e6:.0f} MB.")
        finally:
            app.terminate()


if __name__ == "__main__":
    main()
