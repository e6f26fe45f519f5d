"""Reads the docs as a user would."""

import re
import shlex
from itertools import takewhile

from tests.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def shell_lines(page):
    return [line for text in blocks(page, "sh", "bash") for line in text.replace("\\\n", " ").splitlines()]


def arguments(line):
    """What follows `cluereel` in a command line, or None if the line runs something else."""
    words = shlex.split(line, comments=True)
    if "cluereel" not in words[:-1]:
        return None
    return list(
        takewhile(lambda word: word not in ("&", "&&", "|", ">"), words[words.index("cluereel") + 1 :])
    )


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
