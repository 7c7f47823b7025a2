"""The flags that select schedules, which are the same in every command that takes them."""

from typing import Annotated

from cyclopts import Group, Parameter

from tocsin.cli.flags.declaring import flags_for
from tocsin.cli.flags.writing import given, write_flags
from tocsin.v1.selector_pb2 import Selector


@flags_for(Selector)
class _SelectorFlags:
    def selector(self) -> Selector:
        selector = Selector()
        write_flags(given(self), selector)
        return selector


SelectorFlags = Annotated[_SelectorFlags, Parameter(group=Group("Which schedules", sort_key=0))]
NO_SELECTOR_FLAGS = _SelectorFlags()
