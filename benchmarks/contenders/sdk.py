"""The SDK client that every peer sends its requests through."""

from anthropic import AsyncAnthropic, DefaultAioHttpClient

PATIENT_RETRIES = 1_000


def client_for(tuned: bool, **options: object) -> AsyncAnthropic:
    """Tuned, it uses aiohttp, outlasts a rate limit, and makes spans only where `options` ask for them."""
    if not tuned:
        return AsyncAnthropic()
    tuning = {"http_client": DefaultAioHttpClient(), "max_retries": PATIENT_RETRIES, "open_telemetry": False}
    return AsyncAnthropic(**tuning | options)
