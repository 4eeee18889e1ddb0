"""Defaults for the options of an audit, from a TOML file: the user's own, or the one that `--config` names."""

import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from typer import BadParameter
from typer.core import TyperCommand, TyperOption

from ..common.errors import SetupError
from .logs import log

_RIVALS = [{"model", "offline"}, {"lane", "lanes_file"}, {"diff", "since"}]
"""A flag for one of these overrules the file's word on the other."""
_NOT_SETTINGS = "config", "help", "out"


class Configurable(TyperCommand):
    """A command that takes `--config`. A key is the name of a flag of `audit`, and counts where there is that flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given, _, _ = self.make_parser(ctx).parse_args(list(args))
        if "help" not in given and (file := _settings_file(given)):
            defaults = _read(file, ctx.find_root())
            overruled = {name for rivals in _RIVALS if rivals & given.keys() for name in rivals}
            ctx.default_map = {name: value for name, value in defaults.items() if name not in overruled}
        return super().parse_args(ctx, args)


def _settings_file(given: Mapping[str, Any]) -> Path | None:
    repo = Path(os.path.realpath(given.get("repo") or "."))
    if named := given.get("config"):
        from ..orchestrator.config.request import refuse_planted_link

        return refuse_planted_link(Path(named), repo)
    own = user_config_path("laneaudit") / "config.toml"
    if not own.is_file():
        return None
    if own.resolve().is_relative_to(repo) or own.parent.resolve().is_relative_to(repo):
        log.warning("warning: %s is not used, since it lies in the audited folder. Name it with --config.", own)
        return None
    return own


def _read(file: Path, context: Any) -> dict[str, object]:
    from ..codebase.repository import read_user_file

    try:
        document = tomllib.loads(read_user_file(file, "settings file"))
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"The settings file {file} is not valid TOML: {error}.") from None
    options = {
        max(option.opts, key=len).removeprefix("--"): option
        for option in context.command.get_command(context, "audit").params
        if isinstance(option, TyperOption) and option.name not in _NOT_SETTINGS
    }
    defaults = {}
    for key, value in document.items():
        if not (option := options.get(key.replace("_", "-"))):
            hint = "".join(f" Did you mean {nearest}?" for nearest in get_close_matches(key.lower(), options, n=1))
            raise SetupError(f"The settings file {file} has the unknown key {key!r}.{hint} Keys: {', '.join(options)}.")
        try:
            defaults[str(option.name)] = _value(option, value, file.parent, context)
        except ValueError as error:
            raise SetupError(f"In the settings file {file}, {key} is wrong: {error}") from None
    return defaults


def _value(option: TyperOption, value: object, folder: Path, context: Any) -> object:
    """Checked as the flag's own argument would be. A path starts from the file's folder, wherever the command runs."""
    if option.is_flag:
        if not isinstance(value, bool):
            raise ValueError("it takes true or false.")
        return value
    values = value if option.multiple and isinstance(value, list) else [value]
    if not all(type(each) in (str, int, float) for each in values):
        raise ValueError(f"it takes {'a list of strings' if option.multiple else 'one string or number'}.")
    texts = list(map(str, values))
    try:
        parsed = option.process_value(context, texts if option.multiple else texts[0])
    except BadParameter as error:
        raise ValueError(error.message.removeprefix("Value error, ")) from None
    is_path = any(isinstance(each, Path) for each in (parsed if option.multiple else [parsed]))
    if is_path and (option.name, texts) != ("since", ["last"]):
        texts = [str(folder / Path(text).expanduser()) for text in texts]
    return texts if option.multiple else texts[0]
