"""pgBackRest gives out WAL only to a data directory with the archive's system identifier, and a check has none yet."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Iterator

from server import initdb


def checksums(content: bytes) -> Iterator[bytes]:
    """The CRC-32C of each prefix, as PostgreSQL stores it.

    >>> hex(int.from_bytes(list(checksums(b"123456789"))[-1], sys.byteorder))
    '0xe3069283'
    """
    crc = 0xFFFFFFFF
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
        yield (crc ^ 0xFFFFFFFF).to_bytes(4, sys.byteorder)


def make(data: Path, identifier: int) -> None:
    """pg_control begins with the identifier, and ends with its checksum at a place that depends on the version."""
    initdb(data)
    control = (data / "global/pg_control").read_bytes()
    length = next(at for at, crc in enumerate(checksums(control), 1) if control[at : at + 4] == crc)
    fields = identifier.to_bytes(8, sys.byteorder) + control[8:length]
    shutil.rmtree(data)
    (data / "global").mkdir(parents=True)
    (data / "global/pg_control").write_bytes(fields + list(checksums(fields))[-1] + control[length + 4 :])
