"""`cluereel collect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .common import (
    Invocation,
    budget_option,
    common_options,
    filter_option,
    models_option,
    printable,
    setting_option,
    until_option,
)

if TYPE_CHECKING:
    from ..schemas.collection import SearchReport

MOST_KEYWORDS_SHOWN = 8


@click.command("collect")
@setting_option(
    "--target", setting="collect.target", metavar="N", help="Stop at N accepted videos. Default: 100."
)
@setting_option(
    "--target-questions",
    setting="collect.target_questions",
    metavar="N",
    help="Stop at N accepted questions.",
)
@setting_option(
    "--keyword",
    setting="collect.keywords",
    multiple=True,
    help="A category to start from, in place of the usual seven. Repeatable.",
)
@click.option(
    "--keywords",
    "keyword_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="More of them, one a line or in a `keyword` column.",
)
@setting_option(
    "--search",
    setting="collect.search",
    metavar="URL",
    help="Another site's search, with {query}. Default: YouTube.",
)
@models_option
@until_option
@filter_option
@budget_option
@common_options
def command(call: Invocation, keyword_file: Path | None) -> int:
    """Search by keywords, filter, then do what `run` does.

    Keywords grow from the tags of accepted videos. The next run goes on from this one.
    """
    from .. import api
    from ..schemas.settings.load import changed
    from ..tasks.collect.search.keywords import read_keywords
    from .progress import announce_models, finish, progress_bar

    if keyword_file:
        named = call.settings.collect.keywords if "keywords" in call.settings.collect.model_fields_set else []
        call.settings = changed(call.settings, {"collect.keywords": [*named, *read_keywords(keyword_file)]})
    announce_models(call)
    with progress_bar() as on_progress:
        summary = api.collect(call.workspace, call.settings, on_progress=on_progress)
    click.echo(printable("\n".join(_describe(summary.search))))
    return finish(call, summary) if summary.videos or call.as_json else summary.exit_status


def _describe(search: "SearchReport") -> Iterator[str]:
    yield search.message
    yield f"Searches: {search.searches}{_some(search.searched_keywords)}"
    yield f"New keywords: {len(search.learnt_keywords)}{_some(search.learnt_keywords)}"
    categories = ", ".join(f"{count} {name}" for name, count in sorted(search.accepted_by_category.items()))
    yield f"Accepted: {search.accepted} of {search.tried}" + (f" ({categories})" if categories else "")
    if search.over_channel_cap:
        yield f"Passed over, as their channel has its share: {search.over_channel_cap}"


def _some(keywords: list[str]) -> str:
    more = ", ..." * (len(keywords) > MOST_KEYWORDS_SHOWN)
    return f" ({', '.join(keywords[:MOST_KEYWORDS_SHOWN])}{more})" if keywords else ""
