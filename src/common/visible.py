"""Characters that would hide text from a reader, or break a line where no editor does."""

import re

# Controls other than tab and newline, lone surrogates, and characters that reorder or hide text.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    r"\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_PLAIN = bytes(range(0x20, 0x7F)) + b"\t\n"


def visible(text: str) -> str:
    """`text` with controls, direction marks and invisible characters written as escapes, such as `\\u202e`."""
    # Most source is plain ASCII, and this check is many times quicker than the pattern.
    if text.isascii() and not text.encode().translate(None, _PLAIN):
        return text
    return _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def unbroken(text: str) -> str:
    """The same on one line, for a name that must not pose as the lines after it."""
    return visible(text).replace("\n", r"\n")
