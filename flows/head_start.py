"""What a run can load for its first video while it waits for the embedded Prefect server."""

from contextlib import suppress
from importlib import import_module

from ..corpus.dataset.footage import read_ahead
from ..models.catalog import backend_class
from ..schemas.errors import CluereelError
from ..schemas.settings import Settings
from ..store.workspace import Workspace
from ..tasks.setup.start import roles_used

_FOR_DECODING = ("..media.decode", "..media.clips", "scenedetect.detectors")


def load_for(workspace: Workspace, settings: Settings, video_id: str) -> None:
    """A fault is left for the run, which meets it again and reports it."""
    with suppress(CluereelError, OSError, ImportError):
        for binding in roles_used(settings).values():
            backend_class(binding.backend).preload()
        if not ((record := workspace.record(video_id)) and record.split):
            for module in _FOR_DECODING:
                import_module(module, __package__)
            read_ahead(workspace)
