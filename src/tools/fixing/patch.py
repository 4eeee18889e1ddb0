"""Changed text as a patch for `git apply`: in each file's own bytes, and with no line that holds a secret."""

import base64
import hashlib
import io
import os
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from ...codebase.repository import Snapshot, Source
from ...codebase.repository.disk import on_disk, read_bytes
from ...codebase.repository.source import split_lines
from ...codebase.repository.text import decode, rewrite
from ...codebase.secrets import MASK, Redactor
from ...common.errors import ToolError
from ...findings.fix import Replacement

CONTEXT_LINES = 3


class Patch(NamedTuple):
    content: bytes
    text: str
    """The same as a lane would see it: decoded, and with secrets masked."""


def make_patch(snapshot: Snapshot, texts: Mapping[str, str], secrets: Sequence[str] = ()) -> Patch:
    """`secrets` are those that only a finding tells. Raises `ToolError` for a change that no patch can carry."""
    redactor = Redactor(values=secrets)
    parts = [_file_patch(snapshot, path, text, redactor) for path, text in texts.items()]
    return Patch(b"".join(part.content for part in parts), "".join(part.text for part in parts))


def replacements_of(snapshot: Snapshot, texts: Mapping[str, str]) -> list[Replacement]:
    """The change as runs of lines. There are none if it makes a file, since half a patch could break the code."""
    if not all(path in snapshot.sources and snapshot.sources[path].text for path in texts):
        return []
    replacements = []
    for path, text in texts.items():
        old, new = snapshot.sources[path].lines, split_lines(text)
        # A line that is only added has to take the place of one, so there each run takes in its neighbours.
        adds = any(kind == "insert" for kind, *_ in SequenceMatcher(None, old, new).get_opcodes())
        for group in SequenceMatcher(None, old, new).get_grouped_opcodes(adds):
            lines = new[group[0][3] : group[-1][4]]
            replacements.append(Replacement(path=path, start_line=group[0][1] + 1, end_line=group[-1][2], lines=lines))
    return replacements


def _file_patch(snapshot: Snapshot, path: str, text: str, redactor: Redactor) -> Patch:
    source = snapshot.sources.get(path)
    shown = source.text if source else ""
    saved = read_bytes(snapshot.root, path) if source else b""
    if saved is None or (source and decode(saved) != source.unmasked.text):
        raise ToolError(f"{path} has changed on disk since the audit read it, so no patch for it would apply.")
    try:
        fixed = rewrite(saved, shown, text)
    except UnicodeEncodeError as error:
        raise ToolError(
            f"The encoding of {path} has no {error.object[error.start]!a}. Write it as an escape."
        ) from None
    hunks = list(_hunks(_lines(shown.encode()), _lines(text.encode()), CONTEXT_LINES))
    if any(row.startswith(b"+") and MASK.encode() in row for row in hunks):
        raise ToolError(
            f"{MASK} stands for a secret, so the patch to {path} cannot write it. Leave that line as it is, or "
            "replace it with one that needs no secret."
        )
    name = os.fsencode(on_disk(snapshot.root, path)).removeprefix(os.fsencode(snapshot.root) + b"/")
    # Without a `diff --git` line, paths start at the folder where it is applied, even one deep in a checkout.
    header = b"--- %s\n+++ %s\n" % (_quoted(b"a/" + name) if source else b"/dev/null", _quoted(b"b/" + name))
    readable = (header + b"".join(hunks)).decode()
    if plain := _hunks_without_secrets(source, saved, fixed, redactor):
        return Patch(header + plain, readable)
    delta = _delta(_folder_in_checkout(snapshot) + name, saved, fixed)
    return Patch(_as_comment(readable, redactor) + delta, readable)


def _hunks_without_secrets(source: Source | None, saved: bytes, fixed: bytes, redactor: Redactor) -> bytes | None:
    """With as much context as can be shown. Git needs one line of it, and every line that is removed."""
    old, new = _lines(saved), _lines(fixed)

    def is_secret(number: int) -> bool:
        # Reports mask a weak password too, though lanes are shown it.
        line = source.lines[number] if source else ""
        return MASK in line or redactor.line(line) != line

    # Git counts lines otherwise in UTF-16, and where a carriage return alone ends them.
    if source and len(old) != source.line_count:
        return None if any(map(is_secret, range(source.line_count))) else b"".join(_hunks(old, new, CONTEXT_LINES))
    for context in range(CONTEXT_LINES, 0, -1):
        groups = SequenceMatcher(None, old, new).get_grouped_opcodes(context)
        if not any(is_secret(number) for group in groups for number in range(group[0][1], group[-1][2])):
            return b"".join(_hunks(old, new, context))
    return None


def _hunks(old: Sequence[bytes], new: Sequence[bytes], context: int) -> Iterator[bytes]:
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(context):
        yield b"@@ -%s +%s @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for kind, start, end, first, last in group:
            rows = [(b" " if kind == "equal" else b"-") + line for line in old[start:end]]
            rows += [b"+" + line for line in new[first:last] if kind != "equal"]
            yield from (row if row.endswith(b"\n") else row + b"\n\\ No newline at end of file\n" for row in rows)


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _delta(name: bytes, old: bytes, new: bytes) -> bytes:
    """Git's binary form. It names what stays by its offsets, so it removes a secret without repeating it."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    delta = _varint(len(old)) + _varint(len(new))
    for kind, start, end, first, last in SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes():
        if kind == "equal":
            offset, size = sum(map(len, old_lines[:start])), sum(map(len, old_lines[start:end]))
            delta += b"\xff" + offset.to_bytes(4, "little") + size.to_bytes(3, "little")
        else:
            delta += b"".join(bytes([len(piece)]) + piece for piece in _pieces(b"".join(new_lines[first:last]), 127))
    lengths = f" {ascii_uppercase}{ascii_lowercase}"
    rows = [lengths[len(row)].encode() + base64.b85encode(row, pad=True) for row in _pieces(zlib.compress(delta), 52)]
    header = b"diff --git %s %s\n" % (_quoted(b"a/" + name), _quoted(b"b/" + name))
    header += b"index %s..%s\nGIT binary patch\ndelta %d\n" % (_blob_id(old), _blob_id(new), len(delta))
    return header + b"\n".join(rows) + b"\n\n"


def _as_comment(readable: str, redactor: Redactor) -> bytes:
    lines = ["This change is in git's binary form, which leaves out a secret. It does this:", *split_lines(readable)]
    return "".join(f"# {redactor.line(line)}\n" for line in lines).encode()


def _folder_in_checkout(snapshot: Snapshot) -> bytes:
    """Git reads the paths of its own form from the top of the checkout."""
    root = snapshot.root
    top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), root)
    return b"".join(os.fsencode(part) + b"/" for part in root.relative_to(top).parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _blob_id(content: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest().encode()


def _pieces(content: bytes, size: int) -> list[bytes]:
    return [content[start : start + size] for start in range(0, len(content), size)]


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f-\xff]', lambda byte: b"\\%03o" % ord(byte[0]), name)
    return b'"%s"' % escaped if escaped != name or b" " in name else name


def _lines(content: bytes) -> list[bytes]:
    """As git counts them."""
    return io.BytesIO(content).readlines()
