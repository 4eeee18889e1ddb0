"""Where secrets stand in text. These are RE2 patterns, so no repository can make one slow. Group 1 is the secret."""

import json
import re
from enum import Enum, auto
from functools import cache
from importlib.metadata import version

from ..parsing import Cache


class Sign(Enum):
    """What marks a value as a secret."""

    FORMAT = auto()
    """Its own shape, as an issuer's prefix does."""
    KEY_BLOCK = auto()
    """It is the body of a private key."""
    PLACE = auto()
    """It stands where only a credential can, as in a URL."""
    NAME = auto()
    """It is a string that is given to, or compared with, a name such as `password`."""
    HINT = auto()
    """It counts only if it looks random, as a value of some `key`, which is as often a map's as a cipher's."""
    SETTING = auto()
    """The same without quotes, which only a settings file or a shell script allows."""


_LIBRARY_VERSION = version("bc-detect-secrets")
_DETECTORS = """
    AWSKeyDetector DiscordBotTokenDetector GitHubTokenDetector JwtTokenDetector MailchimpDetector NpmDetector
    SendGridDetector SlackDetector SquareOAuthDetector StripeDetector TwilioKeyDetector
"""

# Issuers that detect-secrets lacks.
_PREFIXES = r"""
    sk-(?:ant|proj|svcacct|admin|or)- | github_pat_ | gl(?:pat|ptt|rt|dt|cbt|oas)- | AIza | GOCSPX- | ya29\.
    | [sr]k_test_ | whsec_ | hf_ | gsk_ | xai- | r8_ | pplx- | pypi-AgE | rubygems_ | do[opr]_v1_ | dckr_pat_
    | shp(?:at|ca|pa|ss)_ | hv[sb]\. | xapp- | xox[ce][.-] | AGE-SECRET-KEY- | AKCp | ATATT | PMAK- | lin_api_
    | sbp_ | sb_secret_ | sntry[su]_ | gl(?:sa|c)_ | NRAK- | dp\.(?:pt|st)\. | pul- | tskey- | nfp_ | sq0atp- | ntn_
"""
_FORMATS = [
    rf"\b(?:{''.join(_PREFIXES.split())})[\w-]{{20,}}",
    r"\b(?:sk-|dapi|key-)[A-Za-z0-9]{32,}",
    r"\b\d{8,10}:AA[\w-]{33}",
    r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})",
    r"(?:infura\.io/(?:ws/)?v3|alchemy(?:api)?\.(?:com|io)/v2)/([\w-]{24,})",
    r"\b(?:Bearer|Basic) ([\w.+/=~-]{20,})",
    # A private key in PEM form, encoded once more.
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,16}(?:UFJJVkFUR|BSSVZBVE|QUklWQVRF)[A-Za-z0-9+/=]{20,}",
    r"""(?:accounts["']?: *\[\s*["']"""
    r"""|(?:Wallet|[bB]roadcast|[tT]oAccount|from_key)\(\s*["']?)((?:0x)?[0-9a-fA-F]{64})\b""",
    r"""(?i:priv(?:ate)?_?key|\b_?pk)\w* *[:=] *["']?(0x[0-9a-fA-F]{64})\b""",
]

_GAP = r"""(?:\s|\\+[nr]|["'`+,.#*>\\]|//)"""
_BASE64 = r"[A-Za-z0-9+/=]"
_KEY_BLOCK = (
    rf"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:{_GAP}+[A-Z][\w-]+: [^\n\\]*)*"
    rf"((?:{_GAP}*{_BASE64}{{20,}})+(?:(?:{_GAP}+{_BASE64}+){{0,2}}{_GAP}*-----)?)"
)

_NAME = (
    r"(?i:passw(?:or)?d|passphrase|(?:\b|_)(?:pass|pwd?|psk)|secret|token|credentials?|(?:\b|_)salt|_auth"
    r"|(?:api|priv(?:ate)?|access|signing|encryption|auth|jwt|aes|master|admin|app|hmac|session|account|licen[cs]e"
    r"|client|deployer|secret|service|shared)[_.-]?key(?:[_-]?base)?)(?i:[_-]?(?:\d|prod|dev|live|value|hex|b64))?"
)
_STRING = r"""(?:[bruBRU@]?"([^"\n]+)"|[bruBRU]?'([^'\n]+)'|`([^`\n]+)`)"""
_OPERATOR = r"(?:[:?]?=|[=!]==?|=>|:|\|\||\?\?| or )"
_GIVEN = rf"""(?:["']?[\])]?(?: *: *&?\w+| +string|\[\])?[ \t]*{_OPERATOR}|["'],|(?:\.equals)?\()"""
_BARE = r"""([^\s"'`]+)"""
_LONG = r"""b?["'`]([\w.+/=~-]{12,})["'`]"""
_DECODER = r"[\w.]*(?i:decode|decodestring|fromhex|unhexlify|frombase64string|atob|buffer\.from|secretstr)"

_OWN = {
    Sign.FORMAT: _FORMATS,
    Sign.KEY_BLOCK: [_KEY_BLOCK],
    Sign.PLACE: [
        r"""://[^\s"'`:/@]*:([^\s"'`/]+)@[\w\[$]""",
        r"""(?:\bmysql\w*(?: [^\n|;]*)? -p|\bsshpass -p ?)["']?([^\s"']+)""",
        r"""\bcurl [^\n|;]*(?:-u|--user) ["']?[\w.@-]+:([^\s"']+)""",
        # An inline source map holds the whole file once more, with its secrets.
        r"[#@] sourceMappingURL=data:[\w/;=+-]*base64,([A-Za-z0-9+/=]+)",
        r"(?i:identified by|(?:with|encrypted|login) password) '([^'\n]+)'",
        r"""(?i:mnemonic|seed_?phrase)\w*["']? *[:=]\s*["']?((?:[a-z]{3,8} ){11,}[a-z]{3,8})""",
    ],
    Sign.NAME: [
        rf"{_NAME}{_GIVEN}\s*(?:\[\]byte\()?{_STRING}",
        rf"""{_NAME}["'] +value={_STRING}""",
        rf"""(?:#define +\w*{_NAME}|{_NAME}") +{_STRING}""",
        rf"{_NAME}>([^<\s]+)</",
        rf"""(?:["';?&]|; |--)[\w-]*{_NAME}=([^\s"'`;&]+)""",
    ],
    Sign.HINT: [
        # A formatter puts a long value in brackets, on a line of its own.
        rf"""{_NAME}(?:_[A-Z\d_]+)?(?: *: *[\w\[\]| .]+)? *:?=\s*(?:(?:{_DECODER})?\(|\\|"")\s*{_LONG}""",
        rf"(?:API_KEY|SECRET|PASSWORD)\w*(?: *: *[\w\[\]| .]+)? *= *{_LONG}",
        r"""(?i:authorization|x-auth)["']?\]? *[:=,] *["'`](?:\w+ )?([\w.+/=~-]{12,})["'`]""",
        r"""[?&](?:key|sig)=([\w.%+/=~-]{20,})""",
        rf"\b(?:Fernet|hmac\.new|AES\.new)\(\s*{_LONG}",
        rf"(?:\b(?i:jwt)\.(?:sign|verify|encode|decode)|createHmac|BasicAuth|\bauth ?= ?)\([^,()\n]+,\s*{_LONG}",
        rf"""(?i:key)(?:["']?\]?[ \t]*{_OPERATOR}|["'],)\s*b?["']([\w+/=-]{{12,}})["']""",
        r"(?m)^(?:export +)?[A-Z_]*KEY ?[:=] ?([A-Za-z0-9+/=-]{12,})$",
    ],
    Sign.SETTING: [
        rf"(?m){_NAME}[ \t]*[:=][ \t]*{_BARE}(?:[ \t]*$|[ \t]+[#\\])",
        rf"{_NAME}={_BARE}",
        rf"""{_NAME}["']?\n[ \t]*value: *["']?{_BARE}""",
        rf"""(?m)^[ \t]*(?:(?:Set)?E[Nn][Vv] +\w*{_NAME}|requirepass|masterauth) +["']?{_BARE}""",
    ],
}


@cache
def patterns() -> list[tuple[Sign, str]]:
    own = [(sign, pattern) for sign, its in _OWN.items() for pattern in its]
    return [*((Sign.FORMAT, pattern) for pattern in _library_patterns()), *own]


@cache
def patterns_version() -> str:
    """Changes with this package, and with the release of detect-secrets."""
    return Cache(__name__).key(_LIBRARY_VERSION).hex()


def _library_patterns() -> list[str]:
    """Those of detect-secrets. They are cached, because importing it takes longer than a whole snapshot."""
    store, key = Cache(__name__), bytes.fromhex(patterns_version())
    if not (found := store.read([key])):
        store.write(found := {key: json.dumps(_import_patterns()).encode()})
    return list(json.loads(found[key]))


def _import_patterns() -> list[str]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    return [
        "(?i)" * bool(pattern.flags & re.IGNORECASE) + pattern.pattern
        for detector in get_mapping_from_secret_type_to_class().values()
        if detector.__name__ in _DETECTORS.split()
        for pattern in getattr(detector, "denylist", ())
    ]
