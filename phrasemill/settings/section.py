"""The base of every section of `params.yaml`, and the marks that a setting can carry."""

from enum import Enum, auto
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """A field's description becomes its comment in the `params.yaml` that `init` writes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)


class Mark(Enum):
    """Goes in a field's `Annotated`. It covers every item of a list or a mapping, and a whole section."""

    FILE = auto()
    """Names a file of the user's, whose content enters the fingerprint of each stage that has the setting."""
    PLACE = auto()
    """May name a file or a folder, among other things."""
    NO_RETRAIN = auto()
    """A change to it is by itself no reason for a new release."""
    STAYS_WARM = auto()
    """A release's weights are still a fair start after it has changed."""


Name = Annotated[str, Field(min_length=1)]
