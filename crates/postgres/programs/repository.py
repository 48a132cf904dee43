"""One repository of pgBackRest's. Each call is given that one alone, so one that is only read is never written."""

from __future__ import annotations

import configparser
import hashlib
import json
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import wal
from shell import DATA, STATE, Failure, settings

CONFIGURATION = Path("/etc/pgbackrest/conf.d")
# Each source of those files once more, by itself, under its position in the spec.
SOURCES = Path("/etc/trueup/sources")
WARNING = re.compile(r"^P\d+ +WARN: .*", re.MULTILINE)
SECRET = re.compile(r"-(pass|key|secret|token)$")
# Exit codes of options that are missing or invalid, and of a wrong passphrase.
MISTAKES = {31, 32, 33, 37, 95}
# What `info` says of a stanza that is sound, that doesn't exist, and that has no backup.
ANSWERS = {0, 1, 2}
COMMON = {
    "config": "/dev/null",
    "log-level-file": "off",
    "log-level-stderr": "off",
    "log-timestamp": "n",
    "pg1-path": str(DATA),
    "pg1-socket-path": "/tmp",
}


@dataclass
class Backup:
    label: str
    timeline: int
    first_segment: str
    start: int
    stop: int
    # pgBackRest drops the fraction of a second.
    ended: int
    size: int
    annotations: dict[str, str]
    has_bad_pages: bool

    @staticmethod
    def of(entry: dict) -> Backup:
        return Backup(
            label=entry["label"],
            timeline=wal.timeline_of(entry["archive"]["stop"]),
            first_segment=entry["archive"]["start"],
            start=wal.position(entry["lsn"]["start"]),
            stop=wal.position(entry["lsn"]["stop"]),
            ended=entry["timestamp"]["stop"] + 1,
            size=entry["info"]["size"],
            annotations=entry.get("annotation") or {},
            has_bad_pages=bool(entry.get("error")),
        )


@dataclass
class Catalog:
    """The stanza's present database. An upgrade starts another."""

    database: str
    version: str
    archive: str
    last_segment: str | None
    # Oldest first.
    backups: list[Backup]
    # Those of its earlier databases too.
    all_backups: list[Backup]


class Repository:
    def __init__(self, spec: dict) -> None:
        self.name, self.stanza, self.is_shared = spec["name"], spec["stanza"], spec["isShared"]
        self.spec, self.files = spec, read_configuration()
        self.digest = hashlib.sha256(json.dumps([spec, self.files], sort_keys=True).encode()).hexdigest()[:16]
        self.state = STATE / self.digest

    def environment(self, command: str) -> dict[str, str]:
        sections = ["global", f"global:{command}", self.stanza, f"{self.stanza}:{command}"]
        theirs = {key: value for section in sections for key, value in self.files.get(section, {}).items()}
        paths = {"lock-path": str(self.state / "lock"), "spool-path": str(self.state / "spool")}
        options = {**self.spec["defaults"], **theirs, **self.spec["options"], **COMMON, **paths, "stanza": self.stanza}
        own = {key: value for key, value in options.items() if not re.match(r"repo\d+-", key) or self.owns(key)}
        return {**os.environ, **{"PGBACKREST_" + key.upper().replace("-", "_"): value for key, value in own.items()}}

    def owns(self, option: str) -> bool:
        return option.startswith(self.name + "-")

    def without_secrets(self, text: str) -> str:
        """Some servers quote the key in a refusal."""
        options = (option for section in self.files.values() for option in section.items())
        for value in (value for key, value in options if SECRET.search(key) and value and value[0] != "/"):
            text = text.replace(value, "<redacted>")
        return text

    def attempt(
        self,
        command: str,
        *arguments: str,
        of: str | None = None,
        timeout: float | None = None,
        watch: Callable[[str], None] | None = None,
    ) -> tuple[int, str]:
        """Returns the exit code and the output, which `watch` gets as it comes. `of` is whose options it has."""
        # Not a pipe, which the process that archives in the background would keep open.
        with tempfile.NamedTemporaryFile() as log, open(log.name, errors="replace") as reader:
            words = ["pgbackrest", command, *arguments]
            try:
                process = subprocess.Popen(words, env=self.environment(of or command), stdout=log, stderr=log)
            except FileNotFoundError:
                raise Failure("the image has no pgbackrest") from None
            began, output = time.monotonic(), ""
            while watch and not has_ended(process, 1):
                watch(news := reader.read())
                output = (output + news)[-(1 << 20) :]
            if not has_ended(process, timeout):
                process.kill()
                process.wait()
                raise Failure(f"{self.name} did not answer within {time.monotonic() - began:.0f} s", is_transient=True)
            return process.returncode, output + reader.read()

    def run(
        self, command: str, *arguments: str, timeout: float | None = None, watch: Callable[[str], None] | None = None
    ) -> str:
        code, output = self.attempt(command, *arguments, timeout=timeout, watch=watch)
        if code:
            raise self.failure(output.partition("ERROR: ")[2] or output, code)
        return output

    def failure(self, error: str, code: int = 0) -> Failure:
        """An error goes on with headers and with each retry, which differ every time."""
        lines = [line.strip() for line in self.without_secrets(error).splitlines() if line.strip()] or ["no message"]
        summary = re.sub(r"^\[\w+\]:? ", "", lines[0]).rstrip(":")
        if len(lines) > 1 and lines[0].endswith(":") and not lines[1].startswith("***"):
            summary += ": " + lines[1]
        reason = re.search(r"<Code>(\w+)</Code>", error)
        is_mistake = code in MISTAKES or re.search(r"failed with 40[0-4]|CryptoError|unable to verify cert", error)
        return Failure(f"{self.name}: {summary}" + (f": {reason[1]}" if reason else ""), is_transient=not is_mistake)

    def read(self, command: str, *arguments: str, timeout: float | None = None) -> dict:
        output = self.run(command, "--output=json", "--log-level-console=error", *arguments, timeout=timeout)
        return json.loads(WARNING.sub("", output))

    def check_sources(self) -> None:
        """Going on without one could leave out the encryption, or the path."""
        for position, source in enumerate(self.spec["sources"]):
            files = [path.name for path in SOURCES.glob(f"{position}/[!.]*")]
            if not files or not all((CONFIGURATION / name).exists() for name in files):
                raise Failure(f"{source} is missing or empty, or has yet to reach this pod", is_transient=True)

    def check_options(self) -> None:
        """pgBackRest only warns of an option that it doesn't know, and reads a backup's only when it takes one."""
        for command in "archive-push", "backup":
            _, output = self.attempt("help", command, of=command)
            if complaint := re.search(r"ERROR: (.*)|contains (invalid option .*)", output):
                raise Failure(str(self.failure(complaint[1] or complaint[2])))

    def catalog(self, timeout: float | None = None) -> Catalog | None:
        """None only if the repository has answered that it has no such stanza."""
        (stanza,) = self.read("info", timeout=timeout)
        (status,) = (repo["status"] for repo in stanza["repo"])
        if status["code"] not in ANSWERS:
            raise self.failure(status["message"])
        if not stanza["db"]:
            return None
        database = max(stanza["db"], key=lambda it: it["id"])
        archive = next(it for it in stanza["archive"] if it["database"]["id"] == database["id"])
        backups = [Backup.of(it) for it in stanza["backup"] if it["database"]["id"] == database["id"]]
        every = [Backup.of(it) for it in stanza["backup"]]
        return Catalog(str(database["system-id"]), database["version"], archive["id"], archive["max"], backups, every)

    def list(self, catalog: Catalog, folder: str = "", timeout: float | None = None) -> dict[str, int]:
        """The names in a folder of the archive, each with when it was written."""
        entries = self.read("repo-ls", f"archive/{self.stanza}/{catalog.archive}/{folder}".rstrip("/"), timeout=timeout)
        return {name: entry.get("time", 0) for name, entry in entries.items() if name != "."}

    def segments(self, catalog: Catalog, folder: str, timeout: float | None = None) -> dict[str, int]:
        listed = self.list(catalog, folder, timeout).items()
        return {name[:24]: written for name, written in listed if re.match(r"[0-9A-F]{24}-", name)}

    def get(self, name: str, path: Path | str, data: Path = DATA) -> bool:
        """Whether the archive of the database in `data` has this file."""
        options = "--no-archive-async", f"--pg1-path={data}"
        code, output = self.attempt("archive-get", *options, name, os.path.abspath(path))
        if code not in (0, 1):
            raise self.failure(output.partition("ERROR: ")[2], code)
        return code == 0


class Progress:
    """Prints each percentage once, from pgBackRest's line for each file."""

    def __init__(self, doing: str) -> None:
        self.doing, self.shown = doing, ""

    def __call__(self, output: str) -> None:
        percentages = re.findall(r", (\d+)(?:\.\d+)?%\)", output)
        if percentages and percentages[-1] != self.shown:
            self.shown = percentages[-1]
            print(f"{self.doing}: {self.shown}%")


def has_ended(process: subprocess.Popen, patience: float | None) -> bool:
    try:
        process.wait(patience)
    except subprocess.TimeoutExpired:
        return False
    return True


def read_configuration() -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, delimiters="=", comment_prefixes="#")
    for path in sorted(CONFIGURATION.glob("*.conf")):
        try:
            # An indented line would be taken for more of the value above.
            parser.read_string("\n".join(map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())))
        except (configparser.Error, UnicodeError):
            # The parser's message quotes the line.
            raise Failure(f"{path.name} must have a line [global], and then lines of OPTION=VALUE") from None
    return {section: dict(parser[section]) for section in parser.sections()}


def by_hand(name: str, command: str, *arguments: str) -> None:
    """Runs pgBackRest for a person, on one repository."""
    spec = next((spec for spec in settings()["repos"] if spec["name"] == name), None)
    if spec is None:
        raise Failure(f"the cluster has no repository {name}")
    os.execvpe("pgbackrest", ["pgbackrest", command, *arguments], Repository(spec).environment(command))
