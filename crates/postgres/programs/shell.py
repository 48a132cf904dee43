"""Running PostgreSQL's tools, and the files that the programs share."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

PROGRAMS = Path("/etc/trueup/programs")
JOB = Path("/etc/trueup/job/job.json")
KEYS = Path("/etc/trueup/keys")
DATA = Path("/pgdata/data")
# It goes with the pod.
STATE = Path("/tmp/trueup")
# A Service learns of a new primary a moment late.
REACH_WITHIN = 45


class Failure(Exception):
    """Its text reaches a status, and so holds no secret."""

    def __init__(self, message: str, is_transient: bool = False) -> None:
        super().__init__(message)
        self.is_transient = is_transient


def run(*command: object, env: dict[str, str] | None = None, **options: Any) -> str:
    """Returns what the command printed. Of an error only the first line is kept, as the rest can quote data."""
    words = [str(word) for word in command]
    name = os.path.basename(words[0])
    env = {**os.environ, "LC_MESSAGES": "C", "TZ": "UTC", **(env or {})}
    try:
        ended = subprocess.run(words, env=env, capture_output=True, text=True, errors="replace", **options)
    except FileNotFoundError:
        raise Failure(f"the image has no {name}") from None
    except subprocess.TimeoutExpired:
        raise Failure(f"{name} did not end in time", is_transient=True) from None
    if ended.returncode:
        raise Failure(first_error(ended.stderr) or f"{name} ended with exit code {ended.returncode}")
    return ended.stdout


def first_error(output: str) -> str:
    lines = [" ".join(line.split()) for line in output.splitlines() if line.strip()]
    return next((line for line in lines if "error" in line.lower()), lines[0] if lines else "")


def sql(statements: str, env: dict[str, str] | None = None, timeout: float | None = None) -> str:
    """Runs as the superuser over the socket, unless `env` says otherwise."""
    env = {"PGHOST": "/tmp", "PGUSER": "postgres", "PGDATABASE": "postgres", **(env or {})}
    return run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statements, env=env, timeout=timeout).strip()


def as_operator(host: str) -> dict[str, str]:
    """The environment in which a job that has the operator's keys logs in, once the Service leads to a server."""
    files = {"PGSSLROOTCERT": "ca.crt", "PGSSLCERT": "tls.crt", "PGSSLKEY": "tls.key"}
    login = {"PGHOST": host, "PGUSER": "_trueup", "PGSSLMODE": "verify-ca", "PGCONNECT_TIMEOUT": "15"}
    login.update({name: str(KEYS / file) for name, file in files.items()})
    # These overrule whatever a database's owner has set for it.
    settings = "search_path=pg_catalog,pg_temp default_transaction_read_only=off statement_timeout=0 lock_timeout=0"
    login["PGOPTIONS"] = " ".join("-c " + setting for setting in settings.split())
    deadline = time.monotonic() + REACH_WITHIN
    while True:
        try:
            sql("", login)
            return login
        except Failure:
            if time.monotonic() > deadline:
                raise
        time.sleep(1)


def control(data: Path = DATA) -> dict[str, str]:
    """What pg_controldata says, by label."""
    lines = run("pg_controldata", data, env={"LC_ALL": "C"}).splitlines()
    return {label: value.strip() for label, _, value in (line.partition(":") for line in lines)}


def identifier(data: Path = DATA) -> str:
    return control(data)["Database system identifier"]


def read_json(path: Path) -> dict:
    """Nothing, if there is no such file."""
    try:
        return json.loads(path.read_text())
    except FileNotFoundError:
        return {}


def write_json(path: Path, value: dict) -> None:
    path.parent.mkdir(exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps(value))
    partial.replace(path)


def settings() -> dict:
    return read_json(PROGRAMS / "settings.json")


class Mounts:
    """The kubelet gives a volume's files a new folder when any of them changes."""

    def __init__(self, *folders: Path) -> None:
        self.seen = {folder / "..data": (folder / "..data").resolve() for folder in folders}

    def have_changed(self) -> bool:
        return any(link.resolve() != target for link, target in self.seen.items())


def start_again() -> None:
    os.execv(sys.executable, [sys.executable, "-BESu", *sys.argv])
