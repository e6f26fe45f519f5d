"""Which videos are kept."""

from .section import Section


class FilterSettings(Section):
    """Which videos are kept."""

    enabled: bool | None = None
    """Unset, downloads are filtered and files that you name are not."""


class OcrSettings(Section):
    """The text detector that finds burned-in subtitles."""

    model_dir: str | None = None
    """A folder with the detector's weights. Unset, they come from the Hugging Face hub."""
