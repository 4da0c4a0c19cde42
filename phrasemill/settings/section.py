"""The base of every section of `params.yaml`, and the marks that a setting can carry."""

import re
from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer


class Section(BaseModel):
    """A field's description becomes its comment in the `params.yaml` that `init` writes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    def sized_for(self, tokens: int) -> Self:
        """With a value for each setting that suits itself to the corpus."""
        return self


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


def one_of(names: Collection[str]) -> AfterValidator:
    """For `Annotated`, where the choices come from records."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"it should be one of {', '.join(names)}")
        return name

    return AfterValidator(check)


def check_new_names(names: Iterable[str], taken: Collection[str]) -> None:
    """The user's names for tasks and models become those of folders, stages and metrics."""
    for name in names:
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,40}", name):
            raise ValueError(f"the name {name!r} must be lower-case letters, then also digits, - or _")
        if name in taken:
            raise ValueError(f"the name {name!r} is kept for a built-in task or model")


_OR_AUTO = (
    Field(ge=0),
    BeforeValidator(lambda value: 0 if value == "auto" else value),
    PlainSerializer(lambda number: number or "auto", when_used="json"),
)
CountOrAuto = Annotated[int, *_OR_AUTO]
"""The code sees 0 where the file says `auto`."""
RateOrAuto = Annotated[float, *_OR_AUTO]
