from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from ...orchestrator.report import Report, Turn
from ..markdown import markdown


def page(report: Report, folder: Path, turns: Mapping[str, Sequence[Turn]]) -> str:
    return f'<!doctype html><meta charset="utf-8"><pre>{escape(markdown(report))}</pre>'
