"""A hold on dispatch, for people."""

from tocsin.cli.terminal import facts, say
from tocsin.cli.views.times import when
from tocsin.v1.cluster_pb2 import Hold


def show_hold(hold: Hold) -> None:
    say(("Dispatch is held.", "bold yellow"), " No scheduled run starts; manual runs still do.")
    facts([("Since", when(hold.start_time)), ("By", hold.held_by), ("Note", hold.note)])
