"""Which videos are kept."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from .section import Section


class FilterSettings(Section):
    """Which videos are kept. Measurements are stored, so a new threshold needs no new decode."""

    enabled: bool | None = None
    """Unset, downloads are filtered and files that you name are not."""
    min_resolution: int = Field(default=480, ge=0)
    """Lines on the short side, as displayed. A wider picture counts as the 16:9 frame that it fills."""
    min_duration_s: float = Field(default=5, ge=0)
    """The shortest video that is kept."""
    max_duration_s: float = Field(default=1200, gt=0)
    """The longest video that is kept. Cost grows with length."""
    require_audio: bool = True
    """Reject videos with no sound track, or a silent one."""
    language: str | None = "en"
    """The spoken language, as a two-letter code; `none` keeps all. It also chooses among sound tracks."""
    min_words_per_s: float = Field(default=0.5, ge=0)
    """Spoken words a second, over the whole video."""
    min_motion: float = Field(default=0.25, ge=0, le=1)
    """The share of seconds in which the picture must move. Slides and frozen pictures have almost none."""
    scenes: Literal["lenient", "svbench"] = "lenient"
    """`lenient` rejects only flicker. `svbench` merges short scenes and keeps videos of 5 to 15."""
    min_scenes: int | None = Field(default=None, ge=1)
    """The fewest scenes. Unset, as `filter.scenes` says."""
    max_scenes: int | None = Field(default=None, ge=1)
    """The most scenes. Unset, as `filter.scenes` says."""
    min_mean_scene_s: float | None = Field(default=None, ge=0)
    """The shortest mean scene length. Unset, as `filter.scenes` says."""
    max_mean_scene_s: float | None = Field(default=None, gt=0)
    """The longest mean scene length. Unset, as `filter.scenes` says."""
    reject_subtitles: bool = True
    """Reject videos with burned-in subtitles, which let a model read instead of listen."""
    reject_duplicates: bool = True
    """Reject a video that is a re-encoded, rescaled or trimmed copy of one already kept."""
    creative_commons: bool = False
    """Keep only downloads under a Creative Commons licence."""
    blocklist: str | None = None
    """A list file of ids, URLs and hashes of videos to keep out. It applies even with filters off."""

    @field_validator("language")
    @classmethod
    def _bare_code(cls, language: str | None) -> str | None:
        if language is None:
            return None
        code = language.strip().lower().replace("_", "-").partition("-")[0]
        if len(code) != 2 or not (code.isascii() and code.isalpha()):
            raise ValueError("write a two-letter language code such as en, or none")
        return code

    @model_validator(mode="after")
    def _ordered_bounds(self) -> Self:
        for name in ("duration_s", "scenes", "mean_scene_s"):
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if least is not None and most is not None and least > most:
                raise ValueError(f"min_{name} is above max_{name}, so no video could pass")
        return self


class OcrSettings(Section):
    """The text detector and reader that find burned-in subtitles."""

    model_dir: str | None = None
    """A folder with their weights, in `det/` and `rec/`. Unset, they come from the Hugging Face hub."""
