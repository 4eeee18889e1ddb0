"""What a worker process does with each tree."""

import re
from functools import cache, lru_cache
from pathlib import Path

from tree_sitter import Language, Query, QueryCursor, Tree

from .facts import Facts
from .languages import LANGUAGES, load


@lru_cache(maxsize=1)
def read_facts(tree: Tree, source: bytes, path: str, language: str) -> Facts:
    """The latest result is kept, since the rules ask for it next."""
    captures = QueryCursor(_query(tree.language, language)).captures(tree.root_node)
    return load(language).READER(source, path).read(tree.root_node, captures)


def node_types(*captures: str) -> frozenset[str]:
    """The types that any language's query captures under one of these names, wherever they stand."""
    capture = re.compile(rf"^(\(\w+\)|\[[\w\s()]+\]) @(?:{'|'.join(captures)})$", re.MULTILINE)
    return frozenset(re.findall(r"\w+", " ".join(capture.findall("".join(map(_query_text, LANGUAGES))))))


@cache
def _query(grammar: Language, language: str) -> Query:
    return Query(grammar, _query_text(language))


@cache
def _query_text(language: str) -> str:
    folder = Path(__file__).with_name("languages") / LANGUAGES[language][0]
    return "".join((folder / f"{name}.scm").read_text() for name in LANGUAGES[language])
