"""What a file is, as far as choosing presets goes."""

import posixpath
import re
import tomllib
from enum import Enum, auto
from functools import lru_cache
from pathlib import PurePosixPath

from ...codebase.repository import Snapshot


class Kind(Enum):
    APPLICATION = auto()
    NATIVE = auto()
    TEMPLATE = auto()
    SCRIPT = auto()
    CONFIGURATION = auto()
    CONTRACT = auto()
    """For the EVM, or for a chain with no preset of its own."""
    MOVE = auto()
    SOLANA = auto()
    COSMWASM = auto()


CONTRACTS = frozenset({Kind.CONTRACT, Kind.MOVE, Kind.SOLANA, Kind.COSMWASM})


_SUFFIXES = {
    Kind.CONTRACT: ".sol .vy .vyi .yul .huff .cairo .sw .fc .tact",
    Kind.MOVE: ".move",
    Kind.NATIVE: ".c .h .cc .cpp .cxx .hh .hpp .hxx .inl .m .mm .cu .rs .zig .pyx .s .asm",
    Kind.TEMPLATE: ".html .htm .jinja .jinja2 .j2 .hbs .handlebars .mustache .ejs .pug .twig .liquid .njk .tmpl .tpl "
    ".erb .haml .slim .ftl .gohtml",
    Kind.SCRIPT: ".sh .bash .zsh .ps1 .bat .cmd",
    Kind.CONFIGURATION: ".yml .yaml .toml .json .jsonc .json5 .ini .cfg .conf .config .properties .xml .plist .env "
    ".tf .tfvars .hcl .bicep .nix .gradle .mk .cmake .service .dockerfile .txt .mod .csproj",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_CONFIGURATION_NAME = re.compile(r"(?i:(docker|container|make|jenkins|proc|caddy|gem)file)|Dockerfile\..+|\.[^.]+")
_CHAINS = {
    "anchor_lang": Kind.SOLANA,
    "solana_program": Kind.SOLANA,
    "pinocchio": Kind.SOLANA,
    "cosmwasm_std": Kind.COSMWASM,
}
_CHAIN_IMPORT = re.compile(rf"^\s*use\s+(?:\{{\s*)?({'|'.join(_CHAINS)})\b", re.MULTILINE)
_OFF_CHAIN = {"tokio", "anchor_client", "solana_client", "solana_rpc_client"}


def kind_of(path: str, snapshot: Snapshot | None = None) -> Kind:
    """By its name. Given the snapshot, Rust that runs on a chain is told from Rust that does not."""
    file = PurePosixPath(path)
    if snapshot and file.suffix == ".rs" and (chain := _chain_of(path, snapshot)):
        return chain
    if kind := _BY_SUFFIX.get(file.suffix.lower()):
        return kind
    if _CONFIGURATION_NAME.fullmatch(file.name):
        return Kind.CONFIGURATION
    return Kind.APPLICATION


def _chain_of(path: str, snapshot: Snapshot) -> Kind | None:
    """What its crate depends on decides, since a program's arithmetic often imports nothing."""
    manifests = (snapshot.sources.get(posixpath.normpath(f"{up}/Cargo.toml")) for up in PurePosixPath(path).parents)
    manifest, source = next(filter(None, manifests), None), snapshot.sources.get(path)
    uses = _dependencies(manifest.text) if manifest else frozenset()
    uses = uses or frozenset(_CHAIN_IMPORT.findall(source.text if source else ""))
    return None if uses & _OFF_CHAIN else next((_CHAINS[name] for name in _CHAINS if name in uses), None)


@lru_cache(maxsize=256)
def _dependencies(manifest: str) -> frozenset[str]:
    try:
        return frozenset(name.replace("-", "_") for name in tomllib.loads(manifest).get("dependencies", ()))
    except (tomllib.TOMLDecodeError, TypeError, AttributeError):
        return frozenset()
