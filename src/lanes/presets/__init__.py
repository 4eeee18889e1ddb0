"""The prompts: the one that all lanes share, a focus for each preset, and a brief for each other role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum, auto
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Literal

from ...common.errors import SetupError
from ..spec import Lane

__all__ = ["PRESETS", "SYSTEM_PROMPT", "Preset", "brief", "preset_lane"]


class Kind(Enum):
    """What a file is, as far as choosing presets goes."""

    APPLICATION = auto()
    NATIVE = auto()
    TEMPLATE = auto()
    SCRIPT = auto()
    CONFIGURATION = auto()
    CONTRACT = auto()


_SUFFIXES = {
    Kind.CONTRACT: ".sol .vy .vyi .yul .huff .cairo .move .sw .fc .tact",
    Kind.NATIVE: ".c .h .cc .cpp .cxx .hh .hpp .hxx .inl .m .mm .cu .rs .zig .pyx .s .asm",
    Kind.TEMPLATE: ".html .htm .jinja .jinja2 .j2 .hbs .handlebars .mustache .ejs .pug .twig .liquid .njk .tmpl .tpl "
    ".erb .haml .slim .ftl .gohtml",
    Kind.SCRIPT: ".sh .bash .zsh .ps1 .bat .cmd",
    Kind.CONFIGURATION: ".yml .yaml .toml .json .jsonc .json5 .ini .cfg .conf .config .properties .xml .plist .env "
    ".tf .tfvars .hcl .bicep .nix .gradle .mk .cmake .service .dockerfile .txt .mod .csproj",
}
_CONFIGURATION_NAME = re.compile(r"(?i:(docker|container|make|jenkins|proc|caddy|gem)file)|Dockerfile\..+|\.[^.]+")


def _kind(path: str) -> Kind:
    file = PurePosixPath(path)
    for kind, suffixes in _SUFFIXES.items():
        if file.suffix.lower() in suffixes.split():
            return kind
    if _CONFIGURATION_NAME.fullmatch(file.name):
        return Kind.CONFIGURATION
    return Kind.APPLICATION


def _text(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()


@dataclass(frozen=True)
class Preset:
    """A ready-made line of inquiry. Its focus stands alone, so several can be joined into one lane."""

    name: str
    summary: str
    kinds: frozenset[Kind]

    @property
    def focus(self) -> str:
        return _text(self.name)

    def fits(self, path: str) -> bool:
        """Whether such flaws are found in a file of this type. Every file fits at least one preset."""
        return _kind(path) in self.kinds

    def is_called_for(self, path: str, text: str) -> bool:
        """Whether the file fits and also has the words that such flaws rarely come without."""
        if self.name == "memory-safety" and path.endswith(".rs"):
            return "unsafe " in text
        return self.fits(path) and bool(re.search(_CUES.get(self.name, ""), text, re.IGNORECASE))


_CUES = {
    "files-and-requests": r"path|file|upload|redirect|url|open\(|fetch|socket",
    "cryptography": r"crypt|cipher|hmac|digest|md5|sha-?[12]|hash(?!map|set|code)|random|jwt|tls|ssl|passw|nonce",
    "signatures": r"recover|signature|permit|merkle|proof|712|nonce|chain_?id|bridge|messenger",
    "oracles": r"price|oracle|swap|liquid|slippage|collateral|reward|random",
}
_CODE = frozenset({Kind.APPLICATION, Kind.NATIVE})
_CONTRACTS = frozenset({Kind.CONTRACT})

# Related presets stand side by side, because neighbours share a lane when money is short.
PRESETS: Mapping[str, Preset] = {
    name: Preset(name, summary, frozenset(kinds))
    for name, summary, kinds in (
        ("memory-safety", "Bounds, lifetimes and integer errors in native code", {Kind.NATIVE}),
        ("injection", "Input that is run as SQL, shell, HTML or code", _CODE | {Kind.TEMPLATE, Kind.SCRIPT}),
        ("files-and-requests", "Paths, uploads, archives, redirects and outbound requests", _CODE),
        ("access-control", "Authentication, sessions, roles and ownership checks", _CODE),
        ("business-logic", "Broken rules of the product, races and unbounded work", _CODE),
        ("data-exposure", "Secrets and private data that reach the wrong reader", _CODE | {Kind.TEMPLATE}),
        ("cryptography", "Weak or misused ciphers, hashes, tokens, randomness and TLS", _CODE),
        ("configuration", "CI workflows, containers, infrastructure and settings", {Kind.CONFIGURATION, Kind.SCRIPT}),
        ("reentrancy", "Contracts: reentrancy, external calls and odd tokens", _CONTRACTS),
        ("contract-access", "Contracts: permissions, initialisers and upgrades", _CONTRACTS),
        ("signatures", "Contracts: signatures, proofs, replay and cross-chain messages", _CONTRACTS),
        ("arithmetic", "Contracts: rounding, units, shares and accounting", _CONTRACTS),
        ("oracles", "Contracts: prices, slippage, liquidations and incentives", _CONTRACTS),
    )
}

SYSTEM_PROMPT = _text("system")


def preset_lane(name: str) -> Lane:
    """The lane of the preset with this name, in any letter case."""
    wanted = name.strip().lower()
    if preset := PRESETS.get(wanted):
        return Lane(name=preset.name, focus=preset.focus)
    hint = "".join(f" Did you mean {nearest}?" for nearest in get_close_matches(wanted, PRESETS, n=1, cutoff=0.5))
    raise SetupError(f"There is no preset lane {name!r}.{hint} The presets are: {', '.join(PRESETS)}.")


def brief(
    name: Literal[
        "change", "planner", "blind", "verifier", "lapsed", "judge", "sweep", "variants", "remember", "fix", "recheck"
    ],
) -> str:
    """The focus of one of the orchestrator's own lanes."""
    return _text(f"briefs/{name}")
