"""What the commands that read the dataset do first."""

import logging
from contextlib import suppress

from ..schemas.errors import UsageError
from ..schemas.settings import Settings
from ..store.remembered import inherited, remember_guards
from ..store.workspace import Workspace
from .runs import recheck

logger = logging.getLogger(__name__)


def prepare_dataset(workspace: Workspace, given: Settings) -> None:
    """Applies the blocklist, and with `split.redraw` saves a new split and judges its new test items."""
    from ..corpus.dataset.splits import read_sides
    from ..tasks.collect.footage import apply_blocklist

    apply_blocklist(workspace, settings := inherited(workspace, given))
    with suppress(PermissionError):  # An archive can still be exported.
        remember_guards(workspace, given)
    if not settings.split.redraw:
        return
    sides = read_sides(workspace, settings)
    if moved := sides.redraw():
        logger.warning("The split is redrawn and saved. Videos that changed side: %d.", moved)
    if due := sides.awaiting_gate():
        logger.warning("New test videos, whose questions now face the test gate: %d.", len(due))
        try:
            run = recheck(workspace.location, given, new_test=True)
            logger.warning("The test gate judged %s.", run.headline())
        except UsageError as error:
            logger.warning("The test gate cannot run now. %s", error)
