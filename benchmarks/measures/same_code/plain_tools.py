"""The tools that a peer gets: a list of files, a search like grep's, and a reader of line ranges."""

import re
from dataclasses import dataclass

MAX_MATCHES = 100
MAX_LINES = 2_000


@dataclass(frozen=True)
class Files:
    """Exactly the files that laneaudit has in scope."""

    lines: dict[str, list[str]]

    async def list_files(self) -> str:
        """List the files to audit, each with its number of lines."""
        return "\n".join(f"{path} {len(lines)}" for path, lines in self.lines.items())

    async def search(self, pattern: str, context: int = 0) -> str:
        """Find the lines that match a regular expression, 100 at most, with `context` lines around each."""
        rows, room = [], MAX_MATCHES
        for path, lines in self.lines.items():
            if matches := [number for number, line in enumerate(lines, 1) if re.search(pattern, line)][:room]:
                room -= len(matches)
                near = {number + step for number in matches for step in range(-context, context + 1)}
                rows += [path, *(f"{n}\t{lines[n - 1]}" for n in sorted(near) if 1 <= n <= len(lines))]
        return "\n".join(rows) or "No matches."

    async def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        """Read numbered lines of a file, 2,000 at most."""
        lines = self.lines[path][start_line - 1 : end_line][:MAX_LINES]
        return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, start_line)) or "Empty."
