"""The plain job that most measures use: lanes that call one cheap tool, which returns a page of text."""

from laneaudit.testing import ScriptedModel, Step, calls, together

from .job import Job

CALLS_PER_TURN = 4
LINES_PER_PAGE = 36


async def read_page(number: int) -> str:
    """Read one page of the source."""
    return f'{number}\t    total = price(order, "EUR") - refund(order)\n' * LINES_PER_PAGE


def focuses(lanes: int) -> dict[str, str]:
    return {f"lane-{number}": f"Look for flaws of kind {number}." for number in range(lanes)}


def paging_job(lanes: int, **fields: object) -> Job:
    return Job(focuses(lanes), [read_page], **fields)


def page_turn(turn: int = 0) -> Step:
    return together(*(calls("read_page", number=turn * CALLS_PER_TURN + call) for call in range(CALLS_PER_TURN)))


def paging_script(turns: int) -> ScriptedModel:
    """The last of the turns is the answer."""
    return ScriptedModel(*map(page_turn, range(turns - 1)))
