"""`cluereel stats`. What a dataset holds is decided across all its videos, so the whole answer is kept."""

from ..schemas.settings import Settings
from ..schemas.settings.load import explicit
from ..schemas.stats import Stats
from ..store import paths
from ..store.remembered import inherited
from ..store.stamps import code_stamp, folder_stamps
from ..store.videos import Videos
from ..store.workspace import Workspace
from .scoring.senses import read_sense_scores

# All that a dataset rests on, besides its videos and the settings.
_INPUTS = (paths.REVIEWS, paths.SPLITS, paths.OVERLAPS, paths.EXPORTED_ITEMS, paths.RELEASES)


def read_stats(workspace: Workspace, settings: Settings, release: str | None = None) -> Stats:
    """Of what an export would hold now, or of a release."""

    def make() -> Stats:
        from .dataset.selection import open_dataset
        from .stats import describe

        with open_dataset(workspace, settings, release) as dataset:
            return describe(dataset)

    def inputs() -> object:
        return code_stamp("corpus", "text"), [sorted(folder_stamps(workspace, f).items()) for f in _INPUTS]

    asked = repr((release, explicit(inherited(workspace, settings) if release is None else settings)))
    stats = Videos(workspace).report(f"stats {asked}", Stats, inputs, make)
    if release is None:
        stats.single_sense = read_sense_scores(workspace)
    return stats
