"""Errors that a user can act on. The command line prints them as one line."""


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


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
