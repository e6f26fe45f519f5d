"""What a video's stated licence allows. It reads a licence's name, and is no legal advice."""

import re
from functools import lru_cache
from typing import Literal

Sharing = Literal["unstated", "allowed", "unchanged", "forbidden", "unrecognised"]

_UNSTATED = r"|none|null|nan|na|n a|unknown|unspecified|unstated|not (stated|specified|known)|tbd"
_FORBIDS = (
    r"all rights reserved|tous droits|alle rechte|todos los derechos|standard youtube|youtube standard"
    r"|proprietary|confidential|(internal|private|personal|editorial|research) use"
    r"|(no|not|not be|not for|non) (re ?)?(distribut|publi[sc]|shar)\w*"
    r"|not (cc|creative commons|public domain)"
)
_CREATIVE_COMMONS = r"creative ?commons|cc ?(by\w*|0|zero)|cc"
_OPEN = (
    r"public ?domain|pd|pdm|pddl|unlicense|mit|apache\w*|bsd|mpl|[al]?gpl\w*|gfdl|odbl|odc by|cdla|ogl"
    r"|open government|free art|w3c"
)
_NO_DERIVATIVES = r"(cc)?(by)?(nc)?nd|no ?deriv\w*"


@lru_cache(maxsize=1024)
def sharing(licence: str | None) -> Sharing:
    """Whether copies may be passed on. `unchanged` allows whole copies, and no excerpts."""
    name = _words(licence)
    if re.fullmatch(_UNSTATED, name):
        return "unstated"
    if _says(_FORBIDS, name):
        return "forbidden"
    if _says(_CREATIVE_COMMONS, name):
        return "unchanged" if _says(_NO_DERIVATIVES, name) else "allowed"
    if _says(_OPEN, name):
        return "allowed"
    return "forbidden" if re.search(r"©|\(c\)|copyright", licence or "", re.IGNORECASE) else "unrecognised"


def asks_for_credit(licence: str | None) -> bool:
    return _says(r"(cc)?by(nc)?(sa|nd)?|attribution", _words(licence)) and sharing(licence) != "forbidden"


def licence_address(licence: str | None) -> str | None:
    """For a Creative Commons licence with a version, whose terms ask for a link to them."""
    found = re.fullmatch(
        r"cc (by(?: nc)?(?: sa| nd)?) ([1-4]) ([05])(?: international| unported)?", _words(licence)
    )
    return (
        found and f"https://creativecommons.org/licenses/{found[1].replace(' ', '-')}/{found[2]}.{found[3]}/"
    )


def _words(licence: str | None) -> str:
    return " ".join(re.findall(r"[^\W_]+", (licence or "").casefold()))


def _says(pattern: str, name: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", name))
