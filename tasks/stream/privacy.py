"""The private details that a pattern can find. The judge looks for the rest."""

import re
import unicodedata

from ...schemas.questions import Item
from ...schemas.verdict import Verdict

_STREETS = "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Court|Ct|Place|Way|Terrace"
_PATTERNS = {
    "an e-mail address": r"\S@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[A-Za-z]{2}",
    "a card number": r"\b\d{4}[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}\b|\b3\d{3}[ -]?\d{6}[ -]?\d{5}\b",
    "a bank account": r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}\b",
    "an identity number": r"\b\d{3}-\d\d-\d{4}\b|\b\d{17}[\dX]\b|\b\d{8}-?[A-Z]\b",
    "a phone number": r"\+\d(?:[ ().-]{0,2}\d){8,14}|(?<!\d)\(?\d{3}(?:\) ?|[.-])\d{3}[ .-]\d{4}\b"
    r"|\b\d{3} \d{3} \d{4}\b|\b0\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}\b|\b\d{10,11}\b"
    r"|\b1[3-9]\d[ -]\d{4}[ -]\d{4}\b",
    "a street address": r"\b\d{1,5}[A-Za-z]? (?:(?:[A-Z][a-z]{1,20}|\d{1,3}[a-z]{2}) ){1,3}"
    rf"(?:{_STREETS})\b|[路街巷弄] ?\d{{1,5}} ?[号號]|\d丁目 ?\d"
    r"|\b(?:[Cc]alle|[Aa]venida|[Rr]ua) (?:de |del |la |d[ao] ){0,2}(?:[A-Z][^\s\d]{1,20} ){1,3}\d{1,4}\b"
    r"|\b\d{1,4},? (?:rue|avenue|boulevard) (?:d[eu] |la ){0,2}[A-Z]|[a-z](?:straße|strasse|gasse) \d",
}
# As ASCII, so that a number may touch a word of a script that has no spaces.
_COMPILED = {what: re.compile(pattern, re.ASCII) for what, pattern in _PATTERNS.items()}
_SUSPECT = re.compile(r"[\d@＠]")


def private_detail(text: str) -> str | None:
    """What kind the text holds, if any."""
    if _SUSPECT.search(text):
        text = unicodedata.normalize("NFKC", text)
        return next((what for what, pattern in _COMPILED.items() if pattern.search(text)), None)
    return None


def no_private_details(item: Item) -> Verdict:
    """Evidence is published with the question, so it counts too."""
    proofs = [proof.text for proof in (*item.evidence, *(item.details.outcome or []))]
    if found := private_detail("\n".join([item.question, item.answer, *(item.options or []), *proofs])):
        return Verdict.rejection("privacy", f"It or its evidence holds {found}.")
    return Verdict(check="privacy", outcome="pass")
