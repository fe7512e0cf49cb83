"""What stops a subject, and how a user who knows better overrules it."""

from collections.abc import Collection
from typing import Literal

from p300sda.errors import InputError

Finding = Literal["copy", "leak", "reversed_labels", "gain", "reference", "missing_flashes", "letters"]


def refuse(finding: Finding, fact: str, advice: str, overrule: Collection[str]) -> str:
    """Raise, unless the manifest overrules the finding. Then return the line that the report shows."""
    if finding not in overrule:
        raise InputError(refusal(finding, fact, advice))
    return f"{finding}: {fact}"


def refusal(finding: Finding, fact: str, advice: str) -> str:
    return f'{fact}. {advice} If you know better, set "overrule: [{finding}]" in the manifest.'
