"""The bases of every value that is stored or comes from outside."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0)]


class Record(BaseModel):
    """An immutable value that is stored or crosses an edge. Its schema is built on first use, to keep imports quick."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Spec(Record):
    """A value that a user writes, where a mistyped field must not pass in silence."""

    model_config = ConfigDict(extra="forbid")


class Word(StrEnum):
    """One of a few fixed words, which people and models write in any case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((word for word in cls if word == str(value).strip().lower()), None)


def explain(error: ValidationError) -> str:
    """One sentence for each field that is wrong, for a person or a model to act on."""
    return " ".join(
        ": ".join(
            filter(None, [".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")])
        ).rstrip(".")
        + "."
        for problem in error.errors()[:10]
    )
