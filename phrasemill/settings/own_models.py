"""An entry of `own_models`."""

import re
from typing import Literal

from pydantic import Field, JsonValue, PositiveInt, field_validator, model_validator

from phrasemill.settings.section import Section


class OwnModelSettings(Section):
    module: str = Field(description="file.Class, with file.py in the workspace")
    objective: Literal["cphrase", "fct"] = Field("cphrase", description="it shares that section's settings")
    epochs: PositiveInt | None = Field(None, description="null is that section's")
    rate: float = Field(0.01, ge=0, description="AdaGrad's, for the module's own parameters")
    settings: dict[str, JsonValue] = Field({}, description="keyword arguments of its class")

    @model_validator(mode="before")
    @classmethod
    def _class_alone(cls, value: object) -> object:
        return {"module": value} if isinstance(value, str) else value

    @field_validator("module")
    @classmethod
    def _names_a_class(cls, name: str) -> str:
        if not re.fullmatch(r"(\w+\.)+\w+", name) or name.endswith(".py"):
            raise ValueError("it should be like mine.MaxPool, for the class MaxPool in mine.py")
        return name

    @field_validator("settings")
    @classmethod
    def _leaves_the_dimension(cls, settings: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if "dimension" in settings:
            raise ValueError("dimension is not among them: the class is given training.dimension")
        return settings
