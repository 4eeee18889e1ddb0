"""Writing what a run has come to into its folder."""

from pathlib import Path

import anyio

from ...codebase.secrets import Redactor
from ...common.errors import StorageError
from ...common.files import write_atomically
from ...reports.report import Report
from ..journal import Journal, Row, RunState, SQLiteStore
from ..journal.entries import Remembered
from ..journal.transcript import turns_in
from ..stages import files_of
from ..stages.fix import patch_files
from .report import build_report


async def publish(journal: Journal, in_folder: SQLiteStore, folder: Path) -> Report:
    """Write the reports, and then the files that stages leave. It is not cancelled halfway."""

    def write() -> Report:
        report = write_report(journal.state, rows, folder)
        for path, text in files.items():
            write_atomically(path, Redactor(journal.state.reported).text(text))
        return report

    files, rows = files_of(journal.state, folder), in_folder.rows(after=0)
    with anyio.CancelScope(shield=True):
        report = await anyio.to_thread.run_sync(write)
        if journal.state.settings.memory_file in files:
            await journal.write(Remembered())
    return report


def _make_own_folder(folder: Path) -> None:
    """A run's folder may lie in the audited repository, which could have planted a link there."""
    try:
        if folder.is_symlink():
            folder.unlink()
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def write_report(state: RunState, rows: list[Row], folder: Path) -> Report:
    from ...reports.formats import write_reports  # Slow to import, and a run needs it only at its end.

    report = build_report(state, folder)
    # The reports name these files, so even those of a killed run must come with them.
    for path, patch in patch_files(state, folder).items():
        _make_own_folder(path.parent)
        write_atomically(path, patch)
    write_reports(report, folder, Redactor(state.reported)(turns_in(rows)))
    return report
