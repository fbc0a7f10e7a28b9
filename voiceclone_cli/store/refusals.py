"""What the hub has refused on this machine, so that it is not asked again on every run."""

from voiceclone_cli.base.cache import Entry
from voiceclone_cli.config.settings import Source

RETRY_SECONDS = 24 * 3600


def refusal(source: Source, preset: str | None = None) -> Entry:
    """The cache's entry that is written when the hub refuses this model, or this preset of it."""
    return Entry("refused", source.repo, source.revision, preset or source.file)


def is_recent(source: Source, preset: str | None = None) -> bool:
    age = refusal(source, preset).age()
    return age is not None and age < RETRY_SECONDS
