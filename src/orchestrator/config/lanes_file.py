"""Reading the lanes that a user wrote in TOML."""

import os
import tomllib
from pathlib import Path

from pydantic import ValidationError

from ...codebase.repository import read_user_file
from ...common.errors import SetupError
from ...common.records import Spec, explain
from ...lanes.presets import PRESETS
from ...lanes.spec import Lane
from .options import PathName


def read_lanes(path: PathName) -> list[Lane]:
    """The `[[lanes]]` tables of a TOML file. One that names a preset may leave out its focus. Raises `SetupError`."""
    try:
        document = tomllib.loads(read_user_file(Path(path), "lanes file"))
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"The lanes file {os.fspath(path)} is not valid TOML: {error}.") from None
    tables = document.get("lanes")
    for table in tables if isinstance(tables, list) else ():
        if isinstance(table, dict) and (preset := PRESETS.get(str(table.get("name")).strip().lower())):
            table.setdefault("focus", preset.focus)
    try:
        return _LanesFile.model_validate(document).lanes
    except ValidationError as error:
        known = ", ".join(name for name in Lane.model_fields if name != "answer")
        raise SetupError(
            f"The lanes file {os.fspath(path)} is wrong. {explain(error)} It takes [[lanes]] tables with: {known}."
        ) from None


class _LanesFile(Spec):
    lanes: list[Lane]
