"""All that a command is given. Nothing is inherited, so the executor's secrets stay out."""

import json
import pwd
import re
from collections.abc import Mapping
from typing import Any

from tocsin.client.kit.run import Run
from tocsin.command_executor.config import Command
from tocsin.domain.errors import Invalid

# Debian's cron has the first two. The others come after them, for jobs from crons that have more.
_PATH = "/usr/bin:/bin:/usr/local/bin:/usr/local/sbin:/usr/sbin:/sbin"


def environment(command: Command, account: pwd.struct_passwd | None, run: Run) -> dict[str, str]:
    defaults = {"SHELL": "/bin/sh", "PATH": _PATH, "HOME": account.pw_dir if account else "/"}
    if account:
        defaults |= {"LOGNAME": account.pw_name, "USER": account.pw_name}
    return {
        **defaults,
        **command.env,
        "TOCSIN_EXECUTION_ID": run.execution_id,
        "TOCSIN_ATTEMPT": str(run.attempt),
        "TOCSIN_SCHEDULE_ID": run.schedule_id,
        "TOCSIN_BEHAVIOR_ID": run.behavior_id,
        "TOCSIN_ENTITY_ID": run.entity_id,
        "TOCSIN_DUE_TIME": run.due_time.isoformat().replace("+00:00", "Z"),
        "TOCSIN_ARGUMENTS": _json(run.arguments),
        **_one_for_each(run.arguments, "TOCSIN_ARG", "argument"),
        "TOCSIN_PARENT_EXECUTION_ID": run.parent_execution_id,
        "TOCSIN_PARENT_RESULT": _json(run.parent_result),
        **_one_for_each(run.parent_result, "TOCSIN_PARENT_RESULT", "parent's result"),
    }


def _one_for_each(values: Mapping[str, Any], prefix: str, noun: str) -> dict[str, str]:
    """The prefix is what keeps a value from setting PATH or LD_PRELOAD."""
    keys: dict[str, str] = {}
    variables = {}
    for key, value in values.items():
        name = f"{prefix}_{re.sub('[^A-Za-z0-9]', '_', key).upper()}"
        if keys.setdefault(name, key) != key:
            raise Invalid(f"the {noun}s {keys[name]!r} and {key!r} would both be {name}")
        variables[name] = value if isinstance(value, str) else _json(value)
        if "\0" in variables[name]:
            raise Invalid(f"the {noun} {key!r} holds NUL, which a variable cannot")
    return variables


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
