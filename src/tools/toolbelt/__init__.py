"""The tools that every lane has, and the opening of its first message."""

from ..tool import Tool
from .functions import get_callees, get_callers, investigate_method, read_method
from .leads import list_leads
from .opening import opening
from .outlines import get_module_skeletons, get_skeleton, list_modules
from .reading import read_file
from .reporting import read_notes, report_finding, write_notes
from .searching import search_code, search_files
from .surface import list_entry_points, paths_to
from .uses import get_uses

# The order is part of every request's cached prefix.
TOOLBELT: tuple[Tool, ...] = (
    list_modules,
    get_module_skeletons,
    get_skeleton,
    read_file,
    read_method,
    investigate_method,
    get_callers,
    get_callees,
    list_entry_points,
    paths_to,
    get_uses,
    search_code,
    search_files,
    list_leads,
    write_notes,
    read_notes,
    report_finding,
)

__all__ = ["TOOLBELT", "opening"]
