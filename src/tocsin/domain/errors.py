"""The refusals that users see. Each message names the cause and, where it can, the fix."""


class TocsinError(Exception):
    """An expected failure, whose message is fit to show without a traceback."""


class Invalid(TocsinError):
    """A value is wrong, or past a limit."""


class NotFound(TocsinError):
    """It does not exist, or the caller may not know that it does."""


class AlreadyExists(TocsinError):
    """The id is taken."""


class StaleEtag(TocsinError):
    """Someone else edited it first."""


class WrongState(TocsinError):
    """The request is well formed, but things are not in a state that allows it."""


class Unauthenticated(TocsinError):
    """The caller's token is missing or not valid."""


class Denied(TocsinError):
    """The caller is known, and may not do this."""


class CursorExpired(TocsinError):
    """The events after a cursor are no longer all there."""


class Overloaded(TocsinError):
    """This replica is at one of its bounds."""


class Unavailable(TocsinError):
    """The database or this replica cannot serve now. Trying again may work."""


class StartupError(TocsinError):
    """The server cannot start as it is set up."""
