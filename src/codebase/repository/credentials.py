"""Files that exist to hold credentials. They are never sent, so whether one holds a live value is judged here."""

import re
from typing import NamedTuple

from ..secrets import mask
from .source import split_lines


def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(alternatives, re.VERBOSE | re.DOTALL)


_FOLDER = _pattern(
    r"(^|/)(\.(aws|azure|env|envs|gnupg|kube|ssh|secrets|credentials|password-store)|\.config/(gcloud|gh))/"
)
_PATH = _pattern(r"""(^|/)(
    \.docker/config\.json | \.m2/settings(-security)?\.xml | \.gradle/gradle\.properties | \.bundle/config
    | \.subversion/auth/.* | \.oci/config | \.vscode/sftp\.json | \.idea/(datasources[\w.]*|webservers)\.xml
    | etc/shadow
)$""")
_NAME = _pattern(r"""
    \.env([._~-].*)? | .*\.env(\.(local|dev|development|test|stag(e|ing)|prod|production))? | \.envrc | \.flaskenv
    | env\.(local|dev|development|stag(e|ing)|prod|production) | \.dev\.vars | \.secrets? | [._]netrc | \.?htpasswd
    | \.(npmrc|pypirc|pgpass|htdigest|git-credentials|gitcookies|dockercfg|dockerconfigjson|s3cfg|boto|my\.cnf
        |mylogin\.cnf|passwd-s3fs|vault[_-](token|pass(word)?)(\.txt)?|terraformrc|sentryclirc|databrickscfg|authinfo
        |msmtprc|fetchmailrc|smbcredentials|ftpconfig|mnemonic|pg_service\.conf|\w+_history|token|password)
    | .*\.(pem|key|p8|p12|pfx|pk8|pkcs8|pkcs12|jks|jceks|keystore|keytab|ppk|kdbx|ovpn|tfstate|tfvars|tfvars\.json|jwk
        |kubeconfig|publishsettings|secrets?|credentials|token|password)
    | id_(rsa|dsa|ecdsa|ed25519)[^.]* | kubeconfig([._-][\w-]+)?\.ya?ml | kubeconfig | .*keypair\.json | utc--.*
    | client_secret.*\.json | pgpass\.conf | rclone\.conf | sftp-config\.json | (key|keystore|signing)\.properties
    | local\.settings\.json | (sitemanager|recentservers)\.xml | .*accesskeys\.csv | wallet\.dat
    | credentials\.tfrc\.json
""")
# A workflow, a translation or a template can have such a name too.
_LIKELY_NAME = _pattern(r"""
    ([\w.-]*[._-])?(credentials|creds|secrets|passwords)([._-][\w.-]*)?\.(json|toml|ya?ml|ini|cfg|conf|properties|xml|txt|csv)
    | \.?(credentials|creds|secrets?|passwords?|tokens?|api[_-]?keys?|private[_-]?keys?|mnemonic)
        (\.(json|toml|ya?ml|ini|cfg|conf|properties|txt))?
    | [\w.-]*[._-](password|secret|token|api[_-]?key)(\.txt)?
    | .*\.(postman_environment|env|secret|keys?)\.(json|ya?ml|txt) | keys?\.(json|txt) | cookies\.txt
    | env | shadow | \.pwd? | ([\w-]*[_-])?(secret[_-]?key|vault[_-]?pass(word)?)(\.txt)?
""")
_LIKELY_FOLDER = _pattern(r"(^|/)(secrets|credentials)/[\w-]+(\.txt)?$")
_BACKUP = _pattern(r"(\.(bak|backup|old|orig|save|example|sample|dist|template|\d+)|~)+$")
_EXAMPLE = _pattern(r"example|sample|template|\.dist$")
_DEVELOPMENT = _pattern(
    r"(?<![a-z])(test\w*|spec|e2e|ci|fixtures?|examples?|samples?|demos?|docs?|dev(elopment|container)?)(?![a-z])"
)
_HOLDS_LOGIC = re.compile(
    r"\A#!|\{\{|\{%|<%|^(jobs|runs|steps|rules|openapi|Resources|FROM)\b|\"\$schema\""
    r"|^- (name|hosts):|^kind: (?!Secret$|Config$)|\A\s*(?i:<(\?php|!doctype html|html)\b)",
    re.MULTILINE,
)

_PRIVATE_KEY = re.compile(r"-----BEGIN[A-Z0-9 ]{1,21}PRIVATE[ ]KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1")
_KEY_FILE = re.compile(rf"(?:(?:#|Bag Attr|Key Attr|[ \t]+\w+:).*\n|\n)*+(?:{_PRIVATE_KEY.pattern})")
_JSON_STORE = re.compile(
    rf"""{_PRIVATE_KEY.pattern} | "auths":\s*\{{\s*" | "kdfparams": | "(http-basic|github-oauth)":\s*\{{
    | "refresh_token":\s*"[^"\s]{{20}} | "d":\s*"[\w-]{{40,}}" | \A\s*\[(\s*\d{{1,3}},){{63}}\s*\d{{1,3}}\s*\]\s*\Z""",
    re.VERBOSE,
)
_OTHER_STORE = re.compile(
    r"^kind: Secret$|^ +client-key-data: \S|\A\[[\w -]+\]\n(?:.*\n){0,4}aws_secret_access_key *=|^PrivateKey = \S{43}=",
    re.MULTILINE,
)
_VALUES_MODULE = re.compile(r"(?i)(^|/|_)(secrets?|credentials|creds)\.(py|rb|h|sh)$")
_ONLY_VALUES = re.compile(r"""(?:[ \t]*+(?:(?:export )?\w+ ?= ?(?:"[^"`\n(#]*"|'[^'\n]*')|\#(?!include).*)?\n?)++""")
_MAX_STORE_CHARS = 20_000

_STORED_VALUE = re.compile(
    r"""(?:_auth\w*\ ?=\ ?|\bpassword\ |client-key-data:\ |^\S+:\S+:\S+:\S+:|^[\w.-]+:(?=\$\w+\$|\{SHA))
    (?![$<{][A-Z{_]{2})\S{6,}
    | "d":\s*"[\w-]{40} | \A\s*\[(\s*\d{1,3},){63} | PuTTY-User-Key-File""",
    re.VERBOSE | re.MULTILINE,
)
_BARE_KEY = re.compile(r"\s*(?=.*\d)[\w+/=-]{16,}\s*|\s*([a-z]{3,8} ){11,23}[a-z]{3,8}\s*")
_PLACEHOLDER = re.compile(
    r"(?i)change[_ -]?(me|this|it)|your[_ -]|example|placeholder|dummy|replace|x{5}|^[\ \t]*+(#|;|//)"
)
_KEY_STORE = _pattern(r".*\.(p12|pfx|pkcs12|jks|jceks|keystore|keytab)")


class CredentialFile(NamedTuple):
    """A committed file with a live-looking credential, which starts at `line`."""

    path: str
    line: int
    is_sample: bool
    """Its path says that it serves tests, examples or development."""


def is_named_for_credentials(path: str, *, code: bool) -> bool:
    """Whether the name alone, in lower case, settles it. A program in `.aws/` is still a program."""
    path = _BACKUP.sub("", path)
    if code:
        return path.rpartition("/")[2].startswith(".env.")
    return bool(_NAME.fullmatch(path.rpartition("/")[2]) or _PATH.search(path) or _FOLDER.search(path))


def may_be_named_for_credentials(path: str) -> bool:
    path = _BACKUP.sub("", path.lower())
    return bool(_LIKELY_NAME.fullmatch(path.rpartition("/")[2]) or _LIKELY_FOLDER.search(path))


def is_credential_store(path: str, text: str, *, code: bool) -> bool:
    """Whether it holds credentials and little else. A key among code or other settings is masked instead."""
    if _KEY_FILE.match(text, 0, 4000) and (not code or text.startswith("-----")):
        return True
    if code and _VALUES_MODULE.search(path):
        return bool(_ONLY_VALUES.fullmatch(text, 0, _MAX_STORE_CHARS)) and len(text) <= _MAX_STORE_CHARS
    if code or _HOLDS_LOGIC.search(text, 0, _MAX_STORE_CHARS):
        return False
    if may_be_named_for_credentials(path):
        return True
    if len(text) > _MAX_STORE_CHARS or path.endswith((".md", ".rst", ".mdx", ".adoc")):
        return False
    if text.lstrip().startswith(("{", "[")) and _JSON_STORE.search(text):
        return True
    return bool(_OTHER_STORE.search(text))


def is_for_development(path: str) -> bool:
    return bool(_DEVELOPMENT.search(path.lower()))


def credential_line(path: str, text: str) -> int | None:
    """Where a credential file first holds what looks like a real value; None for a template or a certificate."""
    name = path.rpartition("/")[2].lower()
    if _KEY_STORE.fullmatch(name):
        return None if not text or re.search(r"trust|cacerts|debug", name) else 1
    if _EXAMPLE.search(name):
        return None
    if _BARE_KEY.fullmatch(text[:1000]):
        return 1
    for number, (line, masked) in enumerate(zip(split_lines(text), split_lines(mask(text)), strict=True), 1):
        if (line != masked or _STORED_VALUE.search(line[:1000])) and not _PLACEHOLDER.search(line):
            return number
    return None
