"""Carries out a plan. Faults on different targets overlap; those on one target take turns."""

import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from datetime import timedelta

from tests.chaos.evidence import Window
from tests.chaos.plan import CLOCK, FLEETS, Kind
from tests.faults.driving import now
from tests.faults.steps import started_on, strike_at

_AIM_SECONDS = 1
# Lets a target that is behind its plan do some work between two faults.
_BREATH_SECONDS = 0.3


def inject(stage, faults):
    """Returns the faults' windows, once every target is back."""
    begun, called_off = time.monotonic(), threading.Event()
    turns = defaultdict(threading.Lock)

    def afflict(target):
        windows = []
        for fault in (fault for fault in faults if fault.target == target):
            if called_off.wait(max(begun + fault.after - time.monotonic(), _BREATH_SECONDS)):
                break
            # PostgreSQL's own promotion and copying go by its clock, and may stall when that steps.
            with turns[target], turns[CLOCK] if fault.kind is Kind.FAILOVER else nullcontext():
                windows.append(_inflict(stage, fault, turns))
        return windows

    targets = {fault.target for fault in faults}
    with ThreadPoolExecutor(len(targets)) as threads:
        lanes = [threads.submit(afflict, target) for target in targets]
        errors = []
        try:
            for lane in as_completed(lanes):
                if error := lane.exception():
                    errors.append(error)
                    called_off.set()
        finally:
            called_off.set()
    if errors:
        # The first to run out of patience need not be the cause of the others.
        raise ExceptionGroup("some targets did not come back", errors)
    return sorted((w for lane in lanes for w in lane.result()), key=lambda w: w.start_time)


def _inflict(stage, fault, turns):
    if fault.target in stage.members:
        stage.revive(fault.target)
    strike, *mend = _actions(stage, fault, turns)
    blow = _Blow(strike)
    if fault.aim:
        strike_at(
            fault.aim, stage.proxies[fault.target], lambda it: blow.land(fault.aim, started_on(it))
        )
        blow.landed.wait(_AIM_SECONDS)
    blow.land(None)
    for action in mend:
        action()
    offset = fault.offset if fault.kind is Kind.STEP_CLOCK else timedelta(0)
    return Window(fault.kind, fault.target, blow.time, now(), blow.step, offset, blow.started)


def _actions(stage, fault, turns):
    """The blow, and what follows it until the target is back."""
    name, database = fault.target, stage.database
    member, proxy = stage.members.get(name), stage.proxies.get(name)

    def linger():
        time.sleep(fault.seconds)

    def start():
        stage.start(name)

    def deploy():
        for one in FLEETS[name]:
            with turns[one]:
                stage.revive(one)
                stage.members[one].process.terminate()
                stage.await_stop(one)
                linger()
                stage.start(one)

    match fault.kind:
        case Kind.KILL_REPLICA | Kind.KILL_EXECUTOR | Kind.KILL_WORKER:
            return member.kill, linger, start
        case Kind.FREEZE_REPLICA | Kind.FREEZE_EXECUTOR:
            return member.freeze, linger, member.thaw
        case Kind.STOP_REPLICA | Kind.STOP_EXECUTOR:
            return member.process.terminate, lambda: stage.await_stop(name), linger, start
        case Kind.DEPLOY_REPLICAS | Kind.DEPLOY_EXECUTORS:
            return (deploy,)
        case Kind.RELOAD_NGINX:
            return (stage.nginxes[name].reload,)
        case Kind.CRASH:
            return database.crash, linger, database.restart
        case Kind.FAILOVER:
            return database.crash, linger, database.promote_standby
        case Kind.STEP_CLOCK:
            step = database.step_clock
            return lambda: step(fault.offset), linger, lambda: step(timedelta(0))
        case Kind.CUT:
            return (proxy.cut,)
        case Kind.BLACK_HOLE:
            # Those of the last black hole, or PostgreSQL would run out of connections.
            for connection in list(proxy.connections):
                if connection.silent:
                    connection.cut()
            return proxy.black_hole, linger, proxy.restore


class _Blow:
    """Lands once: at the step that it is aimed at if that comes in time, or else when told to."""

    def __init__(self, strike):
        self.landed = threading.Event()
        self._strike = strike
        self._lock = threading.Lock()

    def land(self, step, started=()):
        with self._lock:
            if not self.landed.is_set():
                self.time, self.step, self.started = now(), step, started
                self._strike()
                self.landed.set()
