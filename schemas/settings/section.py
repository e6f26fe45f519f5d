"""The base of every group of settings."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A field's docstring is its entry in the settings reference. Secrets are never settings."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
