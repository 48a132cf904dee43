"""A PostgreSQL that a job runs for itself. It listens on no address, and starts nothing that could reach out."""

from __future__ import annotations

import re
import subprocess
import tempfile
import time
from pathlib import Path

from shell import Failure, run, sql

ALONE = {
    "listen_addresses": "",
    "port": "5432",
    "unix_socket_directories": "/tmp",
    "ssl": "off",
    "synchronous_standby_names": "",
    "default_transaction_read_only": "off",
    "statement_timeout": "0",
    "logging_collector": "off",
    "log_destination": "stderr",
    "log_line_prefix": "",
    "lc_messages": "C",
    # A copy's subscriptions and scheduled jobs would act as the original's.
    "max_logical_replication_workers": "0",
    "max_worker_processes": "0",
    # Its WAL waits for the member that takes the data over, and is archived only if one does.
    "archive_mode": "on",
    "archive_command": "",
}
# Patroni makes these only for a database that it has made itself. The commit is the first of a new timeline.
ROLES = """DO $$ DECLARE role text; BEGIN
    FOREACH role IN ARRAY ARRAY['_trueup', '_trueup_replicator'] LOOP
        IF to_regrole(role) IS NULL THEN EXECUTE format('CREATE ROLE %I', role); END IF;
    END LOOP; END $$;
    ALTER ROLE _trueup SUPERUSER LOGIN;
    ALTER ROLE _trueup_replicator REPLICATION LOGIN;
    GRANT EXECUTE ON FUNCTION pg_ls_dir(text, boolean, boolean), pg_stat_file(text, boolean), pg_read_binary_file(text),
        pg_read_binary_file(text, bigint, bigint, boolean) TO _trueup_replicator"""


def options(parameters: dict[str, str]) -> list[str]:
    """On the command line, they overrule the files that came with the data."""
    folder = Path(tempfile.mkdtemp())
    files = {"config_file": "", "hba_file": "local all all trust\n", "ident_file": ""}
    for name, content in files.items():
        (folder / name).write_text(content)
    everything = {**ALONE, **parameters, **{name: folder / name for name in files}}
    return [word for name, value in everything.items() for word in ("-c", f"{name}={value}")]


def initdb(data: Path, *more: object, tools: Path = Path()) -> None:
    run(tools / "initdb", "--no-sync", "--username=postgres", *more, data)


class Server:
    def __init__(self, data: Path, parameters: dict[str, str], tools: Path = Path()) -> None:
        self.data, self.tools, self.log = data, tools, tempfile.NamedTemporaryFile("w+", errors="replace")
        (data / "postmaster.pid").unlink(missing_ok=True)
        self.process = subprocess.Popen([tools / "postgres", "-D", data, *options(parameters)], stderr=self.log)

    def __enter__(self) -> Server:
        """Returns once it takes writes."""
        self.replay()
        if self.process.poll() is not None:
            raise self.failure()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        mode = "immediate" if error else "fast"
        if self.process.poll() is None:
            run(self.tools / "pg_ctl", "stop", "--no-wait", "--mode", mode, "-D", self.data)
        if self.process.wait() and not error:
            raise self.failure()

    def replay(self) -> None:
        """Returns once it takes writes, or has ended."""
        with open(self.log.name, errors="replace") as log:
            shown_at = 0.0
            while self.process.poll() is None and not self.is_ready():
                restored = re.findall(r'restored log file "(\w{24})"', log.read())
                if restored and time.monotonic() - shown_at > 2:
                    shown_at = time.monotonic()
                    print("replaying WAL: segment", restored[-1])
                time.sleep(0.1)

    def is_ready(self) -> bool:
        try:
            return (self.data / "postmaster.pid").read_text().splitlines()[7:8] == ["ready   "]
        except FileNotFoundError:
            return False

    def failure(self) -> Failure:
        log = Path(self.log.name).read_text(errors="replace")
        causes = re.findall(r"^(?:FATAL: +|PANIC: +|trueup: )(.*)", log, re.MULTILINE)
        return Failure("PostgreSQL stopped: " + "; ".join(causes[:2] or log.splitlines()[-1:]))

    def make_roles(self) -> None:
        sql("SET search_path = pg_catalog; " + ROLES)
