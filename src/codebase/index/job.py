"""What a worker process does with each tree."""

from functools import cache
from pathlib import Path

from tree_sitter import Language, Query, QueryCursor, Tree

from .facts import Facts
from .languages import LANGUAGES, load


def read_facts(tree: Tree, source: bytes, path: str, language: str) -> Facts:
    captures = QueryCursor(_query(tree.language, language)).captures(tree.root_node)
    return load(language).READER(source, path).read(tree.root_node, captures)


@cache
def _query(grammar: Language, language: str) -> Query:
    folder = Path(__file__).with_name("languages") / LANGUAGES[language][0]
    return Query(grammar, "".join((folder / f"{name}.scm").read_text() for name in LANGUAGES[language]))
