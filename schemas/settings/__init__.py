"""All settings, one section a module."""

from typing import Literal

from .checks import CheckSettings
from .collect import CollectSettings
from .download import DownloadSettings
from .evaluate import EvalSettings
from .export import ExportSettings
from .filters import FilterSettings, OcrSettings
from .local import LocalSettings
from .media import MediaSettings
from .models import ModelSettings
from .qa import QaSettings
from .review import ReviewSettings
from .run import RunSettings
from .script import PromptSettings, ScriptSettings
from .section import Section
from .spend import SpendSettings
from .split import SplitSettings
from .stream import StreamSettings

Until = Literal["filter", "script", "qa"]

# A finished video is run again only when one of these has changed.
RESULT_SECTIONS = {
    "until",
    "models",
    "local",
    "media",
    "filter",
    "script",
    "prompts",
    "qa",
    "checks",
    "stream",
}


class Settings(Section):
    until: Until = "qa"
    """The last stage to run."""
    models: ModelSettings = ModelSettings()
    local: LocalSettings = LocalSettings()
    spend: SpendSettings = SpendSettings()
    run: RunSettings = RunSettings()
    collect: CollectSettings = CollectSettings()
    download: DownloadSettings = DownloadSettings()
    media: MediaSettings = MediaSettings()
    filter: FilterSettings = FilterSettings()
    ocr: OcrSettings = OcrSettings()
    script: ScriptSettings = ScriptSettings()
    prompts: PromptSettings = PromptSettings()
    qa: QaSettings = QaSettings()
    checks: CheckSettings = CheckSettings()
    stream: StreamSettings = StreamSettings()
    split: SplitSettings = SplitSettings()
    export: ExportSettings = ExportSettings()
    eval: EvalSettings = EvalSettings()
    review: ReviewSettings = ReviewSettings()
