import re
from typing import Literal, Self

from pydantic import Field, model_validator

from streamer.config.section import Section, Several, Zone


class CustomFormat(Section):
    """A user's own format. `fields` maps ECS names to its columns, JSON paths or named groups."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_-]*$")
    type: Literal["csv", "json", "regex"]
    source: Literal["firewall", "ids", "router", "other"] = "other"
    pattern: str | None = None
    fields: dict[str, str] = Field(min_length=1)
    constants: dict[str, str | int | bool] = Field(default_factory=dict)
    time_format: str | None = None

    @model_validator(mode="after")
    def _pattern_goes_with_regex(self) -> Self:
        if (self.type == "regex") != (self.pattern is not None):
            raise ValueError("a format of type regex needs a pattern, and no other takes one")
        groups = re.findall(r"\(\?P?<(\w+)>", self.pattern or "")
        if self.pattern and (missing := [name for name in self.fields.values() if name not in groups]):
            raise ValueError(f"the pattern of {self.name} has no group named {missing[0]!r}")
        return self


class Reading(Section):
    """How lines become events."""

    year: int | None = Field(None, ge=1970, le=9999)
    format: str | None = None
    batch_size: int = Field(100_000, ge=1)
    timezones: dict[str, Zone] = Field(default_factory=dict)  # by device, topic or file; `*` matches anything
    date_order: Literal["day-first", "month-first"] | None = None
    max_expansion: int = Field(500, ge=1)  # bytes of text for a byte of a compressed file
    custom: Several[CustomFormat] = ()
