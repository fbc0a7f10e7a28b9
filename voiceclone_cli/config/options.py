"""What every command takes, and how its options become a function's keywords."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import ParamSpec, TypeVar

from voiceclone_cli.base.events import Events, current_events
from voiceclone_cli.config.settings import Config, ConfigLike, load_config


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each command has a subclass, which is the one list of its options."""

    config: ConfigLike = None  # a TOML file, or the name of a packaged one
    threads: int | None = None  # by default the config's
    events: Events = field(default_factory=current_events)

    @cached_property
    def settings(self) -> Config:
        return load_config(self.config, self.threads)


Fields = ParamSpec("Fields")
OptionsT = TypeVar("OptionsT", bound=Options)
Result = TypeVar("Result")


def command(
    options_type: Callable[Fields, OptionsT],
) -> Callable[[Callable[[OptionsT], Result]], Callable[Fields, Result]]:
    """Turn a function of one options object into a function of that object's fields."""

    def decorate(work: Callable[[OptionsT], Result]) -> Callable[Fields, Result]:
        @wraps(work)
        def function(*arguments: Fields.args, **keywords: Fields.kwargs) -> Result:
            options = options_type(*arguments, **keywords)
            with options.events.listening():
                return work(options)

        result = inspect.signature(work).return_annotation
        signature = inspect.signature(options_type).replace(return_annotation=result)
        function.__signature__ = signature  # type: ignore[attr-defined]
        return function

    return decorate
