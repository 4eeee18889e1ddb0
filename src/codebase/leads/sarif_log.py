"""The parts of a SARIF 2.1.0 log that leads are made from."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

_Level = Annotated[Literal["", "none", "note", "warning", "error"], BeforeValidator(lambda v: str(v).strip().lower())]


class _Object(BaseModel):
    """The part of a SARIF object that a lead needs."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        """Some analyzers write null for what they leave out."""
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


def _optional(kind: type) -> Any:
    return Field(default_factory=kind)


class Message(_Object):
    text: str = ""
    markdown: str = ""
    id: str = ""
    arguments: list[str] = []


class _Component(_Object):
    name: str = ""
    index: int = -1


class _Reference(_Object):
    id: str = ""
    index: int = -1
    tool_component: _Component = _optional(_Component)


class _Relationship(_Object):
    target: _Reference


class _Configuration(_Object):
    level: _Level = ""


class Rule(_Object):
    id: str = ""
    short_description: Message = _optional(Message)
    full_description: Message = _optional(Message)
    help: Message = _optional(Message)
    message_strings: dict[str, Message] = {}
    default_configuration: _Configuration = _optional(_Configuration)
    relationships: list[_Relationship] = []
    properties: dict[str, Any] = {}


class _Driver(_Object):
    name: str = ""
    rules: list[Rule] = []


class _Tool(_Object):
    driver: _Driver = _optional(_Driver)
    extensions: list[_Driver] = []


class File(_Object):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class _Artifact(_Object):
    location: File = _optional(File)


class Region(_Object):
    start_line: int = 0
    end_line: int = 0
    char_offset: int = 0
    snippet: Message = _optional(Message)


class PhysicalLocation(_Object):
    artifact_location: File = _optional(File)
    region: Region = _optional(Region)


class _Location(_Object):
    physical_location: PhysicalLocation = _optional(PhysicalLocation)


class Result(_Object):
    rule_id: str = ""
    rule_index: int = -1
    rule: _Reference = _optional(_Reference)
    kind: str = "fail"
    baseline_state: str = ""
    level: _Level = ""
    message: Message = _optional(Message)
    locations: list[_Location] = []
    taxa: list[_Reference] = []
    properties: dict[str, Any] = {}


class Run(_Object):
    tool: _Tool = _optional(_Tool)
    results: list[Result] = []
    artifacts: list[_Artifact] = []
    original_uri_base_ids: dict[str, File] = {}


class Log(_Object):
    runs: list[Run]
