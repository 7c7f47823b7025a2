"""The keys at the top of a file, and the message that each holds a list of."""

from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.schedule_pb2 import Schedule

LISTS = {"behaviors": Behavior, "schedules": Schedule}
