"""Connecting to Temporal, with its own settings for namespace, TLS and API key."""

import logging
import re
from functools import cache

import anyio
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig, TelemetryFilter
from temporalio.service import RPCError

from ....common.errors import SetupError

ANSWER_WITHIN_S = 10
"""The deadline for a call to the server. The SDK's own timeout leaves out its retries."""


async def connect_temporal(address: str) -> Client:
    """Raises `SetupError` unless the server answers and has the namespace."""
    try:
        config = ClientConfig.load_client_connect_config()
        config["target_host"] = address
        with anyio.fail_after(ANSWER_WITHIN_S):
            client = await Client.connect(**config, runtime=_runtime())
            await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
    except (RuntimeError, ValueError, OSError, RPCError) as error:
        raise SetupError(
            f"Temporal at {address} cannot be used: {gist(error)}. Check that it is running at that HOST:PORT, and "
            "your TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS settings."
        ) from None
    return client


def gist(error: BaseException) -> str:
    """The SDK gives a whole chain of causes, in Python or spelled out by its core. The last is the one to know."""
    while error.__cause__ and not isinstance(error, TimeoutError):
        error = error.__cause__
    said = str(error) or "it does not answer"
    return str([said, *re.findall(r'message: "([^"]+)"', said)][-1]).rstrip(".")


@cache
def _runtime() -> Runtime:
    """The default one writes its log to standard error."""
    log = logging.getLogger("laneaudit.temporal")
    log.addHandler(logging.NullHandler())
    forwarded = LoggingConfig(TelemetryFilter("ERROR", "ERROR"), LogForwardingConfig(log))
    return Runtime(telemetry=TelemetryConfig(logging=forwarded))
