"""How `eval` scores a model."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from .section import Section

Mode = Literal["both", "audio", "visual", "blind"]
MODE_NAMES: dict[Mode, str] = {
    "both": "both",
    "audio": "audio only",
    "visual": "visual only",
    "blind": "blind",
}
MODES = tuple(MODE_NAMES)


def _each_once(modes: Any) -> Any:
    """`--mode` can be repeated, and each can name several."""
    if not isinstance(modes, list):
        return modes
    return list(dict.fromkeys(word for mode in modes for word in str(mode).lower().replace(",", " ").split()))


class EvalSettings(Section):
    """How `eval` scores a model."""

    modes: Annotated[list[Mode], BeforeValidator(_each_once)] = Field(default=list(MODES), min_length=1)
    """What the model is given: sound and picture, one of them, or only the question."""
    split: Literal["test", "train", "all"] | None = None
    """The split to score. Unset, the test split where there is one, else everything."""
    open: bool | None = None
    """Also score open questions, which the judge grades. Unset, only in a set that has no others."""
    limit: int | None = Field(default=None, ge=1)
    """Score a repeatable sample of this many questions. Unset, all, or 500 in an `audit` of scripts."""
    videos: str | None = None
    """The folder with an outside set's videos. Unset, they are looked for beside its file."""
