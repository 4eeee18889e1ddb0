"""Finding a lane's answer in its last reply, which has prose or a code fence around it where no format is enforced."""

import json
import re
from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from .config import AnswerContext

_OPENING = re.compile(r'\{\s*["}]|\[')
_DECODER = json.JSONDecoder()


def read_answer(text: str, kind: type[BaseModel], context: AnswerContext) -> BaseModel:
    """The last JSON value that is a valid answer. Raises the `ValidationError` of the longest if none is."""
    values = list(_json_values(text)) or [text]
    longest = max(values, key=len)
    for value in reversed(values):
        # Prose about code is full of `{}` and `[]`, which would pass for an answer whose fields all have defaults.
        if value is longest or value not in ("{}", "[]"):
            try:
                return kind.model_validate_json(value, context=context)
            except ValidationError:
                continue
    return kind.model_validate_json(longest, context=context)


def _json_values(text: str) -> Iterator[str]:
    """The outermost objects and arrays. A broken one counts as far as it goes, so that no part passes for the whole."""
    end = 0
    while opening := _OPENING.search(text, end):
        try:
            _, end = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            end = max(error.pos, opening.start() + 1)
        except (RecursionError, ValueError):
            return
        yield text[opening.start() : end]
