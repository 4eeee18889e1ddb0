"""Rails: which of a controller's filters run before an action."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

MAX_FILTERS = 200
FILTER = re.compile(
    r"(?:(?:skip_|prepend_|append_)?(?:before|around)_(?:action|filter)|(?:load_and_)?authorize_resource"
    r"|allow_unauthenticated_access)\b"
)
_CHOICE = re.compile(r",? ?:?\b(only|except)(?::| ?=>) ?(%\w.[^\])]*.|\[[^\]]*\]|\S+?(?=[,)]|$))")
_NAMES = re.compile(r"(?::[\w?!]+(?:, |$))+")


class Filter(NamedTuple):
    keyword: str
    name: str
    options: str
    """Such as `if: :strict?`; but not `only` or `except`."""
    actions: frozenset[str]
    only: bool

    def __str__(self) -> str:
        return f"{self.keyword} {', '.join(filter(None, (self.name, self.options)))}".strip()


def read_filters(lines: Iterable[str]) -> list[Filter]:
    return list(islice((found for line in lines for found in _read(line)), MAX_FILTERS))


def _read(line: str) -> Iterator[Filter]:
    choice = _CHOICE.search(line)
    actions, only = (frozenset(re.findall(r"\w+", choice[2])), choice[1] == "only") if choice else (frozenset(), False)
    keyword = re.split(r"[ (]", line)[0]
    arguments = _CHOICE.sub("", line).removeprefix(keyword).strip(" ()")
    names = found[0] if (found := _NAMES.match(arguments)) else ""
    options = arguments.removeprefix(names)
    if keyword == "allow_unauthenticated_access":  # as Rails' generator defines it
        keyword, names = "skip_before_action", ":require_authentication"
    for name in re.findall(r":[\w?!]+", names) or [""]:
        yield Filter(keyword, name, options, actions, only)


def guards_of(action: str, filters: Iterable[Filter]) -> list[str]:
    """The filters in force. A skip is listed too, if it is of the framework's own filter or holds only at times."""
    in_force: dict[str, Filter] = {}
    for one in filters:
        applies = (action in one.actions) == one.only
        if not one.keyword.startswith("skip_"):
            # To declare a filter again replaces it.
            in_force.pop(one.name or str(one), None)
        elif applies and one.name in in_force and not re.search(r"\b(if|unless)\b", one.options):
            del in_force[one.name]
            continue
        if applies:
            in_force[str(one) if one.keyword.startswith("skip_") else one.name or str(one)] = one
    return [str(one) for one in in_force.values()]
