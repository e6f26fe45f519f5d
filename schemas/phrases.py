"""The wording that code, and not a model, puts into a dataset."""

from string import Formatter
from typing import Annotated

from pydantic import AfterValidator, Field

from .streaming import Definition, QueryLibrary


def _slot(name: str) -> AfterValidator:
    def holds_it(text: str) -> str:
        if {field for _, field, _, _ in Formatter().parse(text) if field is not None} != {name}:
            raise ValueError(f"it must hold {{{name}}} and no other slot")
        return text

    return AfterValidator(holds_it)


Labelled = Annotated[str, _slot("label")]
Counted = Annotated[str, _slot("count")]


class Phrases(Definition):
    """One file in `prompts/languages/`. Its `en.toml` explains the fields."""

    language: str  # Of the dataset.
    is_translated: bool  # False where English stands in for that language.
    yes: str
    no: str
    unable: str
    not_shown: str
    step_under_way: Labelled
    action_under_way: Labelled
    not_under_way: Labelled
    how_often: Labelled
    not_yet: Labelled
    step_after: Labelled
    earlier_steps: Counted
    more_steps: Counted
    also: str
    then: str
    # English has these three in files of their own.
    instructions: list[Annotated[str, Field(pattern=r"^(before|after): *\S")]] = []
    benchmark: str = ""
    dialogue: QueryLibrary | None = None
