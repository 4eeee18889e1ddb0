"""The SDK client that an audit makes for itself when it is given none."""

import anthropic

from ...errors import SetupError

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
    kinds: dict[str, type[Client]] = {
        "anthropic": anthropic.AsyncAnthropic,
        "bedrock": anthropic.AsyncAnthropicBedrock,
        "vertex": anthropic.AsyncAnthropicVertex,
        "foundry": anthropic.AsyncAnthropicFoundry,
    }
    try:
        client = kinds[provider](http_client=anthropic.DefaultAioHttpClient())
    except anthropic.CredentialsError as error:
        raise SetupError(f"{_NO_KEY} The SDK also looked for a profile: {error}") from error
    except (anthropic.AnthropicError, ValueError) as error:
        raise SetupError(f"The {provider} client could not be set up: {error}") from error
    if type(client) is anthropic.AsyncAnthropic and not (client.api_key or client.auth_token or client.credentials):
        raise SetupError(_NO_KEY)
    return client


def provider_of(client: Client) -> str:
    """Whose prices and model names apply."""
    if isinstance(client, anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicBedrockMantle):
        return "bedrock"
    return "vertex" if isinstance(client, anthropic.AsyncAnthropicVertex) else "anthropic"
