import io
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from laneaudit.cli.progress import Board
from laneaudit.cli.progress.table import LaneTable
from laneaudit.lanes.spec import Ending, Role
from laneaudit.orchestrator.events import AuditStarted, LaneEnded, LaneQueued, LaneWaiting, TurnEnded, TurnStarted


def screen(events, width=100, height=24):
    board = Board()
    for event in [AuditStarted(Path("run"), 3, 1000, 0, 0, 10, ()), *events]:
        board.update(event)
    console = Console(file=io.StringIO(), width=width, height=height, color_system=None)
    console.print(LaneTable(board))
    return console.file.getvalue().splitlines()


def test_a_thousand_lanes_show_failures_work_and_waits_and_count_the_rest():
    lines = screen(
        [
            *(LaneQueued(f"lane-{number}", Role.HUNT) for number in range(1000)),
            LaneEnded("lane-0", Ending.REFUSED, "cyber"),
            *(LaneEnded(f"lane-{number}", Ending.FINISHED, "") for number in range(1, 500)),
            TurnStarted("lane-700", 4),
            TurnEnded("lane-700", 4, ("read_file", "read_file", "search_code"), 0.25, 3.5, 999),
            LaneWaiting("lane-800", "rate limited", 12),
        ]
    )

    rows = [" ".join(line.split()) for line in lines]
    assert "lane-0 refused cyber" in rows
    assert "lane-700 working 4 $0.25 read_file, search_code" in rows
    assert any(row.startswith("lane-800 waiting rate limited, 1") for row in rows)
    assert rows[-2] == "and 498 queued, 484 finished"
    assert rows[-1].startswith("500 of 1,000 lanes ended, 99% read, 0 raw findings, $3.50 of $10.00")


nasty = st.lists(st.sampled_from(["\x1b[2J", "\n", "[/#]", "\u202e", "\u754c" * 30, "a"]), min_size=1).map("".join)
events = st.one_of(
    st.builds(LaneWaiting, nasty, nasty, st.none()),
    st.builds(LaneEnded, nasty, st.sampled_from(Ending), nasty),
    st.builds(TurnEnded, nasty, st.just(1), st.tuples(nasty), st.just(1), st.just(1), st.just(1)),
)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(events, max_size=40), st.integers(20, 200), st.integers(5, 60))
def test_the_table_fits_any_screen_and_shows_any_text_as_text(events, width, height):
    lines = screen(events, width, height)

    assert len(lines) < height
    assert all(cell_len(line) <= width and line.isprintable() for line in lines)
