"""Containers tag sound tracks with three-letter codes, in two spellings; settings use two letters."""

_TAGS = {
    "af": "afr", "ar": "ara", "bg": "bul", "bn": "ben", "ca": "cat", "cs": "ces cze", "cy": "cym wel",
    "da": "dan", "de": "deu ger", "el": "ell gre", "en": "eng", "es": "spa", "et": "est", "fa": "fas per",
    "fi": "fin", "fr": "fra fre", "gu": "guj", "he": "heb", "hi": "hin", "hr": "hrv", "hu": "hun",
    "id": "ind", "it": "ita", "ja": "jpn", "kn": "kan", "ko": "kor", "lt": "lit", "lv": "lav",
    "mk": "mkd mac", "ml": "mal", "mr": "mar", "ne": "nep", "nl": "nld dut", "no": "nor nob nno",
    "pa": "pan", "pl": "pol", "pt": "por", "ro": "ron rum", "ru": "rus", "sk": "slk slo", "sl": "slv",
    "so": "som", "sq": "sqi alb", "sv": "swe", "sw": "swa", "ta": "tam", "te": "tel", "th": "tha",
    "tl": "tgl fil", "tr": "tur", "uk": "ukr", "ur": "urd", "vi": "vie", "zh": "zho chi cmn",
}  # fmt: skip
_CODES = {tag: code for code, tags in _TAGS.items() for tag in tags.split()}


def language_code(tag: str | None) -> str | None:
    """`en` for `eng`, `EN` or `en-GB`. None for a tag that names no language, such as `und`."""
    primary = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    return primary if len(primary) == 2 else _CODES.get(primary)
