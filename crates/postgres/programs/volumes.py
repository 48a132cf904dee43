"""A member's volumes. Each keeps its part in `data`, and a job makes the part that is to replace it in `next/data`.

The file `lineage` says which restore or upgrade the data descends from. Data is given up only for a lineage that the
operator has recorded, and only once its replacement is whole, or serves on another member.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from pathlib import Path

from shell import DATA

ROOT = DATA.parent
WAL = Path("/pgwal")
TABLESPACES = Path("/tablespaces")


def roots() -> list[Path]:
    """The data's own comes last, so that its absence tells that the others have been dealt with."""
    return [*sorted(TABLESPACES.glob("*")), *([WAL] if WAL.exists() else []), ROOT]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def has_files(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def read(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""


def mark(path: Path, lineage: str) -> None:
    """All that the mark vouches for reaches the disk before it does."""
    os.sync()
    with open(path, "w") as file:
        file.write(lineage)
        file.flush()
        os.fsync(file.fileno())


def link_wal(data: Path) -> None:
    """For data that has no WAL yet."""
    if WAL.exists():
        remove(data / "pg_wal")
        remove(WAL / "data")
        (WAL / "data/archive_status").mkdir(parents=True)
        (data / "pg_wal").symlink_to(WAL / "data")


def discard_next() -> None:
    """pg_upgrade disables the old data before it links to it, and leaves it whole."""
    for root in roots():
        remove(root / "next")
    disabled = DATA / "global/pg_control.old"
    if disabled.exists() and not disabled.with_suffix("").exists():
        disabled.rename(disabled.with_suffix(""))
    version = read(DATA / "PG_VERSION")
    for folder in TABLESPACES.glob("*/data/PG_*") if version else []:
        if not folder.name.startswith(f"PG_{version}_"):
            remove(folder)


def prepare(primary: str, lineage: str = "") -> None:
    """Runs before each start of a member."""
    is_foreign = bool(lineage) and read(ROOT / "lineage") != lineage
    if is_foreign and read(ROOT / "next/lineage") == lineage:
        print("taking over the data that was made for this member")
        for root in (root for root in roots() if (root / "next/data").exists()):
            remove(root / "data")
            (root / "next/data").rename(root / "data")
        mark(ROOT / "lineage", lineage)
    elif is_foreign or not has_files(DATA):
        # Patroni cannot clone into a WAL volume or a tablespace that has outlived its data.
        if any(has_files(root / "data") for root in roots()):
            print("waiting for the primary, before giving up data that it has left behind")
            while subprocess.run(["pg_isready", "--quiet", "--host", primary, "--username", "postgres"]).returncode:
                time.sleep(0.5)
        for root in roots():
            remove(root / "data")
        mark(ROOT / "lineage", lineage)
    discard_next()
    for root in TABLESPACES.glob("*"):
        (root / "data").mkdir(mode=0o700, exist_ok=True)
