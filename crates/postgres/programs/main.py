#!/usr/bin/env -S python3 -BESu
"""The programs that run in a cluster's pods. They come in a ConfigMap, so a change restarts nothing.

Patroni needs Python, so every image has it. They use the standard library of 3.9, and no more.
"""

from __future__ import annotations

import importlib
import json
import signal
import sys

from shell import JOB, Failure, read_json

COMMANDS = {
    "admit": "collations.admit",
    "agent": "agent.watch",
    "serve": "agent.serve",
    # pgBackRest takes no backup unless archive_command has its name in it.
    "pgbackrest-push": "archive.push",
    "follow": "archive.follow",
    "metrics": "metrics.serve",
    "prepare": "volumes.prepare",
    "pgbackrest": "repository.by_hand",
    "get": "restore.get",
}
TASKS = {
    "backup": "backup.take",
    "check": "restore.check",
    "collations": "collations.versions",
    "reindex": "collations.reindex",
    "restore": "restore.replace",
    "drill": "drill.run",
    "import": "dump.copy",
    "rehearsal": "upgrade.rehearse",
    "upgrade": "upgrade.replace",
    "analyze": "upgrade.analyze",
}


def call(name: str, *arguments: object) -> dict | None:
    module, function = name.split(".")
    return getattr(importlib.import_module(module), function)(*arguments)


def run_job() -> int:
    """The operator reads the result from the pod's status, where it can have 4096 bytes."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    job = read_json(JOB)
    try:
        result = call(TASKS[job["task"]], job)
    except Failure as failure:
        result = {"failure": str(failure)[:600], "isTransient": failure.is_transient}
        print("failed:", failure)
    with open("/dev/termination-log", "w") as log:
        json.dump(result, log)
    return int("failure" in result)


if __name__ == "__main__":
    try:
        sys.exit(run_job() if sys.argv[1] == "job" else call(COMMANDS[sys.argv[1]], *sys.argv[2:]))
    except Failure as failure:
        sys.exit(f"trueup: {failure}")
