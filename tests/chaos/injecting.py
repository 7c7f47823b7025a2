"""Carries out a plan. Faults on different targets overlap; those on one target take turns."""

import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from tests.chaos.evidence import Window
from tests.chaos.plan import POSTGRES, Kind
from tests.faults.driving import CLAIM, COMMIT, now

_AIM_SECONDS = 1
# Lets a target that is behind its plan do some work between two faults.
_BREATH_SECONDS = 0.3


def inject(stage, faults):
    """Returns the faults' windows, once every target is back."""
    begun, called_off = time.monotonic(), threading.Event()

    def afflict(target):
        windows = []
        for fault in (fault for fault in faults if fault.target == target):
            if called_off.wait(max(begun + fault.after - time.monotonic(), _BREATH_SECONDS)):
                break
            windows.append(_inflict(stage, fault))
        return windows

    targets = {fault.target for fault in faults}
    with ThreadPoolExecutor(len(targets)) as threads:
        lanes = [threads.submit(afflict, target) for target in targets]
        try:
            wait(lanes, return_when=FIRST_EXCEPTION)
        finally:
            called_off.set()
    return sorted((w for lane in lanes for w in lane.result()), key=lambda w: w.start_time)


def _inflict(stage, fault):
    if fault.target != POSTGRES:
        stage.revive(fault.target)
    strike, *mend = _steps(stage, fault)
    blow = _Blow(strike)
    if fault.at_commit:
        stage.proxies[fault.target].intercept(CLAIM, COMMIT, action=blow.land_before_reply)
        blow.landed.wait(_AIM_SECONDS)
    blow.land(at_commit=False)
    for step in mend:
        step()
    return Window(fault.kind, fault.target, blow.time, now(), blow.at_commit)


def _steps(stage, fault):
    """The blow, and what follows it until the target is back."""
    name = fault.target
    member, proxy = stage.members.get(name), stage.proxies.get(name)

    def linger():
        time.sleep(fault.seconds)

    def start():
        stage.start(name)

    match fault.kind:
        case Kind.KILL_REPLICA | Kind.KILL_EXECUTOR:
            return member.kill, linger, start
        case Kind.FREEZE_REPLICA | Kind.FREEZE_EXECUTOR:
            return member.freeze, linger, member.thaw
        case Kind.STOP_REPLICA | Kind.STOP_EXECUTOR:
            return member.process.terminate, lambda: stage.await_stop(name), linger, start
        case Kind.CRASH:
            return stage.postgres.crash, linger, stage.postgres.start
        case Kind.CUT:
            return (proxy.cut,)
        case Kind.BLACK_HOLE:
            # Those of the last black hole, or PostgreSQL would run out of connections.
            for connection in list(proxy.connections):
                if connection.silent:
                    connection.cut()
            return proxy.black_hole, linger, proxy.restore


class _Blow:
    """Lands once: at a claim's commit if one comes in time, or else when told to."""

    def __init__(self, strike):
        self.landed = threading.Event()
        self._strike = strike
        self._lock = threading.Lock()

    def land_before_reply(self, connection):
        connection.on_reply = lambda: self.land(at_commit=True)

    def land(self, *, at_commit):
        with self._lock:
            if not self.landed.is_set():
                self.time, self.at_commit = now(), at_commit
                self._strike()
                self.landed.set()
