"""Settings of training that goes on from a release."""

from typing import Annotated

from pydantic import Field

from phrasemill.settings.section import Mark, Section

RELEASE_NAME = "v[1-9][0-9]*"


class WarmStartSettings(Section):
    enabled: bool = Field(True, description="retrain goes on from the current release; false trains afresh")
    release: Annotated[str | None, Mark.NO_RETRAIN] = Field(
        None, pattern=f"^{RELEASE_NAME}$", description="the release to start from; retrain pins it"
    )
    replay: float = Field(1.0, ge=0, description="words of old text to train on for each word of new text")
    gain: float = Field(
        1.0, gt=0, description="a word's update scale = min(1, gain * relative change in its count)"
    )
