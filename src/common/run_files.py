"""The names of a run folder's files. They stand this low because a snapshot must know them, to pass them over."""

JOURNAL_FILE = "journal.sqlite"
FIXES_FOLDER = "fixes"
TRACE_FILE = "trace.jsonl"
REPORT_FILES = ("report.json", "report.md", "report.sarif", "report.html")
