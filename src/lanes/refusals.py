"""When a model declines. A request is never reworded to get round that: it goes unchanged to another, or to none."""

from .entries import Replied

FALLBACK_CATEGORIES = ("cyber", "cryptanalysis")
"""Those that the provider says benign security work can trigger. Any other refusal stands."""

_PROGRAMME = "Organisations that do security work can apply to Anthropic's Cyber Verification Program."


def refusal_reason(refusal: Replied, fallback: str | None) -> str:
    who = f"The model and its fallback, {fallback}," if fallback else "The model"
    explained = f": {refusal.explanation.rstrip('.')}" if refusal.explanation else ""
    reason = f"{who} declined ({refusal.refusal or 'no category given'}){explained}."
    return f"{reason} {_PROGRAMME}" if refusal.refusal in FALLBACK_CATEGORIES else reason


def unusable_fallback_reason(fallback: str, error: Exception) -> str:
    return f"The model declined, and its fallback, {fallback}, could not be used. {error} {_PROGRAMME}"
