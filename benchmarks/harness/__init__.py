"""Running a job against the fake API, and turning what came of it into the performance page."""
