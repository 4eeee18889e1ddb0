"""The keyword arguments of the public functions. Each can be left out."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, TypedDict

import anyio
from pydantic import BaseModel

from ...lanes.config import Approver
from ...lanes.models.interface import Model
from ...lanes.models.pricing import Price
from ...tools.sandbox import Sandbox
from ...tools.tool import Tool
from ..events import Event
from .policy import Policy

if TYPE_CHECKING:
    from opentelemetry.metrics import MeterProvider
    from opentelemetry.trace import TracerProvider

    from ...lanes.models.clients import Client

PathName = str | PathLike[str]


class LaneOptions(TypedDict, total=False):
    """Code for the process that runs the lanes. A journal cannot store it."""

    client: "Client | None"
    """Any of the SDK's async clients. By default one is made from the environment."""
    tools: Sequence[Tool]
    """Your own tools, made with `@tool`."""
    approve: Approver | None
    """Asked before each tool call. Anything but True, or an exception, denies the call."""
    policy: Policy | None
    tracer_provider: "TracerProvider | None"
    meter_provider: "MeterProvider | None"


class RunOptions(LaneOptions, total=False):
    """What `run_audit` and `resume_audit` both take."""

    max_usd: float | None
    """The cap on the whole run, earlier spending included. By default the tier's."""
    model: str | Model | None
    """A model id for every role, `"offline"`, or a model object such as `ScriptedModel`."""
    on_event: Callable[[Event], object] | None
    """Called in the event loop with each event, so it should return quickly."""
    stop: anyio.Event | None
    """Once it is set, requests in flight finish and the partial report is returned."""
    temporal: str | None
    """`HOST:PORT` of a Temporal server. With `journal`, the lanes run on its workers."""
    journal: str | None
    """The `postgresql://` URL of the database that the workers use."""
    patience_s: float | None
    """How long to wait for a missing worker or server: by default 15 seconds at the start, and 300 later."""


class ResumeOptions(RunOptions, total=False):
    """The keyword arguments of `resume_audit`."""

    answers: Sequence[type[BaseModel]]
    """The answer types of lanes that had their own."""


class FixOptions(LaneOptions, total=False):
    """The keyword arguments of `fix_findings`. What is left out about the model stays as the run had it."""

    allow_commands: bool
    """Prove each patch by running tests in the sandbox. Without it, patches are untested."""
    tests: Sequence[str]
    """The files and folders of the project's tests that must still pass. By default, all."""
    sandbox: Sandbox | None
    """The limits and toolchains of those runs. By default, `Sandbox(timeout_s=600)`."""
    agent: bool
    """Only queue the lanes, for `AgentRun`. It is the default for a run of coding agents."""
    model: str | Model | None
    max_usd: float | None
    """The new cap on the whole run, earlier spending included."""
    provider: str | None
    price: Price | None
    context_tokens: int | None
    answers: Sequence[type[BaseModel]]
    on_event: Callable[[Event], object] | None
    stop: anyio.Event | None


class AuditOptions(RunOptions, total=False):
    """The keyword arguments of `run_audit`, `run_audit_sync`, `run_lane` and `plan_audit`."""

    tier: str
    """`quick`, `standard` (the default) or `deep`."""
    models: Mapping[str, str]
    """Model ids for single roles, ahead of `model`: `{"hunt": "claude-haiku-5-5", "verify": "claude-opus-5-6"}`."""
    fallback: str | None
    """The model that takes over a lane whose own declines, or `"none"`. By default the provider's documented one."""
    verify: bool
    """False means that no model runs after the hunt: no verifier and no merge judge."""
    concurrency: int
    """How many lanes run at once; 16 by default."""
    out: PathName | None
    """The run folder. By default a new one in the user's state directory."""
    include: Sequence[str]
    exclude: Sequence[str]
    scope: PathName | None
    """A file that lists the paths to audit."""
    diff: str | None
    """Audit only what changed since the merge base with this git ref."""
    context: PathName | None
    """A file of your own notes, which every lane trusts."""
    leads: PathName | Sequence[PathName] | None
    """SARIF files from other analyzers."""
    baseline: PathName | None
    since: PathName | None
    """A run folder, its `report.json`, or `"last"`. What still holds of that run is carried, and not bought again."""
    memory: PathName | None
    """A file of notes that the audit starts from, as untrusted background, and rewrites at its end."""
    costs_from: PathName | None
    """The folder of an earlier run. Costs are estimated by what its lanes took, in place of assumptions."""
    min_coverage: float
    """A planned audit that reads less of its scope than this percentage is incomplete; 100 by default."""
    allow: Sequence[str]
    """Names of tools that write or execute, to offer to every lane that does not list its own."""
    provider: str
    """`anthropic` (the default), `bedrock`, `vertex` or `foundry`."""
    price: Price | None
    """For `model`, and for any model that has no published price."""
    context_tokens: int | None
    """The model's context window, where it is unknown or lanes should stay smaller."""


class RecheckOptions(RunOptions, total=False):
    """The keyword arguments of `recheck_findings`. What is left out stays as the run had it, if its folder is given."""

    repo: PathName | None
    """Where the code is now. For a `report.json` it is by default the working folder."""
    agent: bool
    """Only queue the lanes, for `AgentRun`. It is the default for a run of coding agents."""
    out: PathName | None
    baseline: PathName | None
    provider: str | None
    price: Price | None
    context_tokens: int | None


class AgentOptions(TypedDict, total=False):
    """The keyword arguments of `AgentRun`: the code that the run was started with, which a journal cannot store."""

    tools: Sequence[Tool]
    approve: Approver | None
    policy: Policy | None
    answers: Sequence[type[BaseModel]]


class WorkerOptions(LaneOptions, total=False):
    """The keyword arguments of `run_worker`. Without a `policy` it has `Policy()`."""

    concurrency: int
    """How many lanes it runs at once, of all audits together; 16 by default."""
    heartbeat_timeout_s: float
    """After a silence this long a worker is presumed dead, and its lanes move; 15 by default."""
    provider: str
    """The only one that it serves; `anthropic` by default."""
    price: Price | None
    """The only price that an audit may give."""
    model: Model | None
    """A model object such as `ScriptedModel`."""
    answers: Sequence[type[BaseModel]]
    """The answer types that lanes may have as their own."""
    stop: anyio.Event | None
    """Once it is set, requests in flight finish, the lanes pass to other workers, and `run_worker` returns."""
