"""Errors that a user can act on. The command line prints them as one line."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class DrivorError(Exception):
    pass


class SettingsError(DrivorError):
    pass


class CheckpointError(DrivorError):
    pass


class EngineError(DrivorError):
    pass


class InputError(DrivorError):
    pass


class BagError(DrivorError):
    pass


# What reading a parsed document's fields raises, when they are not what they should be.
MALFORMED = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def first_fault(error: "ValidationError") -> tuple[str, str]:
    """The dotted name of the first field that pydantic refused, if any, and why."""
    fault = error.errors()[0]
    return ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")


def describe_fault(error: "ValidationError") -> str:
    return ": ".join(filter(None, first_fault(error)))
