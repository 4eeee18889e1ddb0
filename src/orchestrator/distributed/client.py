"""Connecting to Temporal, with its own settings for namespace, TLS and API key."""

import logging
import re
from datetime import timedelta
from functools import cache

import anyio
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig, TelemetryFilter
from temporalio.service import RPCError

from ...errors import SetupError

ANSWER_WITHIN = timedelta(seconds=5)


async def connect_temporal(address: str) -> Client:
    """Raises `SetupError` unless the server answers and has the namespace."""
    try:
        config = ClientConfig.load_client_connect_config()
        config["target_host"] = address
        with anyio.fail_after(2 * ANSWER_WITHIN.total_seconds()):
            client = await Client.connect(**config, runtime=_runtime())
            await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
    except (RuntimeError, ValueError, OSError, RPCError) as error:
        raise SetupError(
            f"Temporal at {address} cannot be used: {_gist(error)}. Check that it is running at that HOST:PORT, and "
            "your TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS settings."
        ) from None
    return client


def _gist(error: Exception) -> str:
    """The SDK's core spells out a whole chain of causes, of which the last is the one to know."""
    said = str(error) or "it does not answer"
    return str([said, *re.findall(r'message: "([^"]+)"', said)][-1]).rstrip(".")


@cache
def _runtime() -> Runtime:
    """The default one writes its log to standard error."""
    log = logging.getLogger("laneaudit.temporal")
    log.addHandler(logging.NullHandler())
    forwarded = LoggingConfig(TelemetryFilter("ERROR", "ERROR"), LogForwardingConfig(log))
    return Runtime(telemetry=TelemetryConfig(logging=forwarded))
