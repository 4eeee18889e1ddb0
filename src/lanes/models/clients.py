"""The SDK client that an audit makes for itself when it is given none."""

import os
from importlib.util import find_spec

import anthropic

from ...common.errors import SetupError

Client = (
    anthropic.AsyncAnthropic
    | anthropic.AsyncAnthropicBedrock
    | anthropic.AsyncAnthropicBedrockMantle
    | anthropic.AsyncAnthropicVertex
)

_NO_KEY = (
    "No API key was found. Set ANTHROPIC_API_KEY to audit with Claude, "
    'or pass --offline (model="offline") for rule matches that no model reviews.'
)


def make_client(provider: str) -> Client:
    """Credentials and endpoint come the SDK's usual way. Raises `SetupError` when it finds none."""
    mantle = "ANTHROPIC_BEDROCK_MANTLE_BASE_URL" in os.environ
    kinds: dict[str, type[Client]] = {
        "anthropic": anthropic.AsyncAnthropic,
        "bedrock": anthropic.AsyncAnthropicBedrockMantle if mantle else anthropic.AsyncAnthropicBedrock,
        "vertex": anthropic.AsyncAnthropicVertex,
        "foundry": anthropic.AsyncAnthropicFoundry,
    }
    try:
        client = kinds[provider](http_client=anthropic.DefaultAioHttpClient())
    except anthropic.CredentialsError as error:
        raise SetupError(f"{_NO_KEY} The SDK also looked for a profile: {error}") from error
    except (anthropic.AnthropicError, ValueError, ImportError) as error:
        raise SetupError(f"The {provider} client could not be set up: {error}") from error
    if type(client) is anthropic.AsyncAnthropic and not (client.api_key or client.auth_token or client.credentials):
        raise SetupError(_NO_KEY)
    _require_botocore(client)
    return client


def provider_of(client: Client) -> str:
    """Whose prices apply. Raises `SetupError` for a client that cannot serve an audit."""
    if not isinstance(client, Client):
        raise SetupError(
            f"client= takes one of the SDK's async clients, such as AsyncAnthropic, not {type(client).__name__}."
        )
    _require_botocore(client)
    if isinstance(client, anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicBedrockMantle):
        return "bedrock"
    return "vertex" if isinstance(client, anthropic.AsyncAnthropicVertex) else "anthropic"


def model_prefix(client: Client) -> str:
    """What Bedrock wants ahead of a model's plain id."""
    if isinstance(client, anthropic.AsyncAnthropicBedrock):
        return "global.anthropic."
    return "anthropic." if isinstance(client, anthropic.AsyncAnthropicBedrockMantle) else ""


def region_of(client: Client) -> str | None:
    """Vertex charges more in a region than globally, and its replies do not say which they came from."""
    return client.region if isinstance(client, anthropic.AsyncAnthropicVertex) else None


def _require_botocore(client: Client) -> None:
    """Without it the request would be paid for, and its reply unreadable."""
    if isinstance(client, anthropic.AsyncAnthropicBedrock) and not find_spec("botocore"):
        raise SetupError("Bedrock needs botocore. Install laneaudit with its `bedrock` extra.")
