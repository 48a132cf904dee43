from typing import Any

from pymongo import MongoClient
from pymongo.errors import OperationFailure

from .store import Store, until


class MongoDb(Store):
    def __init__(self) -> None:
        self.client = self.connect(self.pods, replicaSet="rs0", w="majority", heartbeatFrequencyMS=500)

    def connect(self, pods: list[str], **options: Any) -> MongoClient:
        if folder := self.certificates:
            options |= {"tls": True, "tlsCAFile": f"{folder}/ca.crt", "tlsCertificateKeyFile": f"{folder}/tls.pem"}
        hosts = [self.host(pod) for pod in pods]
        return MongoClient(hosts, username="root", password=self.password, socketTimeoutMS=15_000, **options)

    def run(self, pod: str, *command: Any, **options: Any) -> Any:
        with self.connect([pod], directConnection=True) as client:
            return client.admin.command(*command, **options)

    def write(self, number: int) -> None:
        self.client.test.numbers.insert_one({"number": number})

    def read(self) -> list[int]:
        return [document["number"] for document in self.client.test.numbers.find()]

    def leaders(self) -> list[str]:
        servers = self.client.topology_description.server_descriptions().values()
        return [server.address[0].split(".")[0] for server in servers if server.server_type_name == "RSPrimary"]

    def hand_to(self, pod: str) -> None:
        try:
            self.run(pod, "replSetStepUp")
        except OperationFailure:
            # It lags, or has just stepped down.
            self.run(pod, "replSetFreeze", 0)
            raise

    def members(self) -> list[str]:
        """One with no vote has a mark."""
        members = self.client.admin.command("replSetGetConfig")["config"]["members"]
        return sorted(member["host"].split(".")[0] + "?" * (not member["votes"]) for member in members)

    def lag(self, pod: str) -> None:
        self.run(pod, "fsync", lock=True)

    def catch_up(self, pod: str) -> None:
        until(lambda: self.run(pod, "fsyncUnlock")["lockCount"] == 0)
