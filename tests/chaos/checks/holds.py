"""Once a user has been told of a hold, nothing that it covers starts until it is over."""

from tests.chaos.checks.index import grouped


def starts(index):
    holds = grouped(index.evidence.holds, lambda hold: hold.behavior_id or hold.alert_id)
    for start in index.starts:
        for hold in holds[start.behavior.behavior_id] + holds[start.schedule.alert_id]:
            if (hold.strict or not start.record.manual) and _in_force(index, hold, start):
                yield f"{start} was committed under a hold set by {hold.heard_time:%T.%f}"


def _in_force(index, hold, start):
    if start.began <= hold.heard_time or not start.opening.event:
        return False
    if hold.end_time:
        return hold.start_time <= start.opening.event.time < hold.end_time
    # During a step a replica's time may lag, so only the executor's can show that it came first.
    # It may lag to before the step began.
    times = (start.began, start.call.start_time) if start.call else (start.began,)
    if any(map(index.clock.window_at, times)):
        return start.call and start.call.start_time < hold.release_time
    return start.began < hold.release_time
