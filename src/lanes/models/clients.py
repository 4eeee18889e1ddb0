"""The SDK client that an audit makes for itself when it is given none."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec

import anthropic

from ...common.errors import SetupError
from .pricing import published_pricing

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
_GEOGRAPHIES = {
    "us-gov": r"us-gov-.+",
    "us": r"us-(east|west)-\d",
    "ca": r"ca-.+",
    "eu": r"eu-(?!iso).+",
    "jp": r"ap-northeast-[13]",
    "au": r"ap-southeast-[24]",
    "in": r"ap-south-[12]",
}
"""Bedrock's profiles, and the regions that each is for. `apac` spans many countries, so it must be asked for."""


def make_client(provider: str) -> Client:
    """Credentials and endpoint come the SDK's usual way. Raises `SetupError` when it finds none."""
    kinds: dict[str, type[Client]] = {
        "anthropic": anthropic.AsyncAnthropic,
        "bedrock": anthropic.AsyncAnthropicBedrockMantle if _wants_mantle() else anthropic.AsyncAnthropicBedrock,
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
    """What Bedrock wants ahead of a model's plain id. With no geography, a request stays in its own region."""
    if isinstance(client, anthropic.AsyncAnthropicBedrock):
        return _profile_prefix(client.aws_region) or "anthropic."
    return "anthropic." if isinstance(client, anthropic.AsyncAnthropicBedrockMantle) else ""


def require_profiles(client: Client | None, models: Iterable[str]) -> None:
    """Raises `SetupError` for a plain id that Bedrock is not known to serve within the region's geography."""
    if not (region := _bedrock_region(client)):
        return
    prefix = _profile_prefix(region)
    for model in (model for model in models if model.startswith("claude-")):
        if not (prefix and published_pricing(prefix + model, "bedrock")):
            raise SetupError(
                f"No Bedrock profile is known that keeps {model} in the geography of {region}. Choose where your "
                "code may go: set AWS_REGION to another region, or give a profile's full id, such as "
                f"--model global.anthropic.{model}, which may route to any region."
            )


def _bedrock_region(client: Client | None) -> str | None:
    """None for Mantle, and where no region is set, as on a machine that only plans or submits."""
    if client is None and not _wants_mantle():
        # The SDK tells which region it finds only through a client. `make_client` reports any failure.
        with suppress(Exception), anthropic.AnthropicBedrock() as probe:
            return probe.aws_region
    return client.aws_region if isinstance(client, anthropic.AsyncAnthropicBedrock) else None


def _profile_prefix(region: str) -> str | None:
    return next((f"{name}.anthropic." for name, its in _GEOGRAPHIES.items() if re.fullmatch(its, region)), None)


def _wants_mantle() -> bool:
    return "ANTHROPIC_BEDROCK_MANTLE_BASE_URL" in os.environ


def region_of(client: Client) -> str | None:
    """Vertex charges more in a region than globally, and its replies do not say which they came from."""
    return client.region if isinstance(client, anthropic.AsyncAnthropicVertex) else None


def _require_botocore(client: Client) -> None:
    """Without it the request would be paid for, and its reply unreadable."""
    if isinstance(client, anthropic.AsyncAnthropicBedrock) and not find_spec("botocore"):
        raise SetupError("Bedrock needs botocore. Install laneaudit with its `bedrock` extra.")
