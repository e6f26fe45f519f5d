"""What is measured on a video without a model. Thresholds are applied later, so a new one needs no decode."""

from pydantic import BaseModel


class Measurements(BaseModel):
    duration_s: float
    width: int  # As displayed.
    height: int
    has_audio: bool  # A track exists.
    silent: bool = False
    cuts_s: list[float] = []
    proxy: str = ""  # Workspace path of the 1 fps proxy with sound; its name changes with its content.

    @property
    def audible(self) -> bool:
        return self.has_audio and not self.silent
