"""The simulated bill for the same conversations, beside the least that any use of the cache could make it."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from laneaudit.testing import FakeAPI, Fault, Prompt, RandomFaults, ScriptedModel, Step, answers, forever
from laneaudit.testing.api.bill import RATES
from laneaudit.testing.tokens import BYTES_PER_TOKEN, prefixes_of

from ..contenders import AS_THEY_COME, OURS, TUNED
from ..harness.inputs import Inputs
from ..harness.paging import page_turn, paging_job, paging_script
from ..harness.result import Panel, Result, table
from ..harness.trial import Trial, attempt

LATENCY_S = 0.02
WRITE_FACTOR = 1.25


def measure(inputs: Inputs, quick: bool) -> Result:
    lanes, turns = (2, 3) if quick else (8, 30)
    job = paging_job(lanes, head_start_s=0 if quick else 0.5)
    bills, rows = {}, []

    def add(label, contender, job, script, faults=None):
        api = FakeAPI(script, latency_s=LATENCY_S, faults=faults)
        trial = attempt(contender, job, api, turns=turns, keep_prompts=True)
        bills[label], excess = trial.bill_usd, trial.bill_usd / least_bill(trial, script.requests) - 1
        rows.append([label, f"{trial.cache_hit_rate:.1%}", f"${trial.bill_usd:.3f}", f"{excess:.1%}"])

    add(OURS.label, OURS, job, paging_script(turns))
    rejections = RandomFaults(0.1, kinds=[Fault.RATE_LIMITED, Fault.OVERLOADED])
    add("laneaudit, a tenth of requests rejected", OURS, job, paging_script(turns), rejections)
    add(
        "laneaudit, told to wrap up",
        OURS,
        paging_job(lanes, max_turns=turns - 1),
        ScriptedModel(forever(page_until_told)),
    )
    for peer in (*TUNED, *AS_THEY_COME):
        add(peer.label, peer, job, paging_script(turns))

    return Result(
        table=table(["", "Prompt read from cache", "Bill", "Over perfect caching"], rows),
        panel=Panel(
            title=f"Simulated bill, {lanes} lanes of {turns} turns",
            bars={each.label: bills[each.label] for each in (OURS, *TUNED, *AS_THEY_COME)},
            unit="${:.2f}",
        ),
    )


def page_until_told(prompt: Prompt) -> Step:
    return answers() if prompt.wrapping_up else page_turn(prompt.turn)


def least_bill(trial: Trial, prompts: Sequence[Prompt]) -> float:
    """With foresight: a block that recurs after the same prefix is written once and then read, any other is plain."""
    uses = Counter()
    for prompt in prompts:
        prefixes = [(b"", 0), *((each.fingerprint, each.tokens) for each in prefixes_of(prompt, BYTES_PER_TOKEN))]
        uses.update((prefix, prefix[1] - before[1]) for before, prefix in pairwise(prefixes))
    rates = RATES[prompts[0].body["model"]]
    micros = sum(
        tokens * min(count * rates.input, WRITE_FACTOR * rates.input + (count - 1) * rates.cache_read)
        for (_, tokens), count in uses.items()
    )
    return (micros + trial.tokens("output_tokens") * rates.output) / 1e6
