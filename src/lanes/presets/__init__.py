"""The prompts: the one that all lanes share, a focus for each preset, and a brief for each other role."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.resources import files
from typing import Literal

from ...codebase.repository import Snapshot
from ...common.errors import SetupError
from ..spec import Lane
from .kinds import CONTRACTS, Kind, kind_of

__all__ = ["PRESETS", "SYSTEM_PROMPT", "Preset", "brief", "preset_lane"]


def _text(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()


@dataclass(frozen=True)
class Preset:
    """A ready-made line of inquiry. Its focus stands alone, so several can be joined into one lane."""

    name: str
    summary: str
    kinds: frozenset[Kind]
    family: str
    """Presets of one family call for the same way of reading, so a planned audit gives them one lane."""

    @property
    def focus(self) -> str:
        return _text(self.name)

    def fits(self, path: str, snapshot: Snapshot | None = None) -> bool:
        """Whether such flaws are found in a file of this type. Every file fits at least one preset."""
        return kind_of(path, snapshot) in self.kinds

    def is_called_for(self, path: str, snapshot: Snapshot) -> bool:
        """Whether the file fits and also has the words that such flaws rarely come without."""
        cue = "unsafe " if self.name == "memory-safety" and path.endswith(".rs") else _CUES.get(self.name, "")
        return self.fits(path, snapshot) and bool(re.search(cue, snapshot.sources[path].text, re.IGNORECASE))


_CUES = {
    "files-and-requests": r"path|file|upload|redirect|url|open\(|fetch|socket",
    "cryptography": r"crypt|cipher|hmac|digest|md5|sha-?[12]|hash(?!map|set|code)|random|jwt|tls|ssl|passw|nonce",
    "signatures": r"recover|signature|permit|merkle|proof|712|nonce|chain_?id|bridge|messenger",
    "oracles": r"price|oracle|swap|liquid|slippage|collateral|reward|random",
}
_CODE = {Kind.APPLICATION, Kind.NATIVE}
_FAMILIES: dict[str, list[tuple[str, str, Set[Kind]]]] = {
    "input": [
        ("memory-safety", "Bounds, lifetimes and integer errors in native code", {Kind.NATIVE}),
        ("injection", "Input that is run as SQL, shell, HTML or code", _CODE | {Kind.TEMPLATE, Kind.SCRIPT}),
        ("files-and-requests", "Paths, uploads, archives, redirects and outbound requests", _CODE),
    ],
    "trust": [
        ("access-control", "Authentication, sessions, roles and ownership checks", _CODE),
        ("business-logic", "Broken rules of the product, races and unbounded work", _CODE),
        ("data-exposure", "Secrets and private data that reach the wrong reader", _CODE | {Kind.TEMPLATE}),
        ("cryptography", "Weak or misused ciphers, hashes, tokens, randomness and TLS", _CODE),
    ],
    "deployment": [
        (
            "configuration",
            "CI workflows, containers, infrastructure and settings",
            {Kind.CONFIGURATION, Kind.SCRIPT},
        ),
    ],
    "logic": [("contract-logic", "Contracts: life cycles, stale state and broken intent", CONTRACTS)],
    "ordering": [("ordering", "Contracts: front-running, and calls that interleave", CONTRACTS)],
    "integrations": [("integrations", "Contracts: what other protocols and libraries really do", CONTRACTS)],
    "callers": [
        ("solana", "Solana: accounts, derived addresses and cross-program calls", {Kind.SOLANA}),
        ("cosmwasm", "CosmWasm: senders, funds, replies and saved state", {Kind.COSMWASM}),
        ("move", "Move: visibility, capabilities, aborts and the chain's modules", {Kind.MOVE}),
        ("reentrancy", "Contracts: reentrancy, external calls and odd tokens", {Kind.CONTRACT}),
        ("contract-access", "Contracts: permissions, initialisers and upgrades", {Kind.CONTRACT}),
        ("signatures", "Contracts: signatures, proofs, replay and cross-chain messages", CONTRACTS),
    ],
    "value": [
        ("arithmetic", "Contracts: rounding, units, shares and accounting", CONTRACTS),
        ("oracles", "Contracts: prices, slippage, liquidations and incentives", CONTRACTS),
    ],
}

PRESETS: Mapping[str, Preset] = {
    name: Preset(name, summary, frozenset(kinds), family)
    for family, presets in _FAMILIES.items()
    for name, summary, kinds in presets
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
        "change",
        "planner",
        "blind",
        "verifier",
        "lapsed",
        "judge",
        "sweep",
        "round",
        "variants",
        "remember",
        "since",
        "fix",
        "recheck",
    ],
) -> str:
    """The focus of one of the orchestrator's own lanes."""
    return _text(f"briefs/{name}")
