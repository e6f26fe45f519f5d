"""Language codes, as BCP 47 spells them: `zh`, `pt-BR`, `zh-Hant`."""

from functools import cache

ENGLISH = "en"


@cache
def language_tag(text: str) -> str | None:
    """`zh-TW` for `ZH_tw`, and `es` for `spa` or `Spanish`. None if the text names no language."""
    if text == ENGLISH:
        return text
    from babel.core import Locale, get_global, parse_locale  # Loads slowly, and English needs none of it.

    english, text = Locale(ENGLISH), text.strip()
    names = {name.casefold(): code for code, name in english.languages.items()}
    spelt = text if text.lower() in english.languages else names.get(text.casefold(), text)
    try:
        language, region, script, *_ = parse_locale(spelt.replace("-", "_"))
    except ValueError:
        return None
    language = get_global("language_aliases").get(language, language).partition("_")[0]
    known = (
        language in english.languages.keys() - {"und", "mul", "zxx"}
        and script in (None, *english.scripts)
        and region in (None, *english.territories)
    )
    return "-".join(filter(None, (language, script, region))) if known else None


@cache
def language_name(tag: str) -> str:
    """In English, for a prompt or a message: `Chinese (Traditional)`."""
    from babel.core import Locale

    english, (language, *rest) = Locale(ENGLISH), tag.split("-")
    variety = ", ".join(english.scripts.get(part) or english.territories.get(part, part) for part in rest)
    return f"{english.languages.get(language, language)}{f' ({variety})' if variety else ''}"


def primary(tag: str) -> str:
    """`pt` for `pt-BR`."""
    return tag.partition("-")[0]


def fallbacks(tag: str) -> list[str]:
    """The tag, and then each broader one whose wording its readers would accept."""
    parts = tag.split("-")
    if parts[0] == "zh" and parts[1:] in (["TW"], ["HK"], ["MO"]):
        parts.insert(1, "Hant")
    return list(dict.fromkeys([tag, *("-".join(parts[:n]) for n in range(len(parts), 0, -1))]))
