"""A hold on dispatch, for people."""

from tocsin.cli.terminal import facts, say
from tocsin.v1.cluster_pb2 import Hold
from tocsin.wording.times import when


def show_hold(hold: Hold) -> None:
    say(("Dispatch is held.", "bold yellow"), " No scheduled run starts; manual runs still do.")
    facts([("Since", when(hold.start_time)), ("By", hold.held_by), ("Note", hold.note)])
