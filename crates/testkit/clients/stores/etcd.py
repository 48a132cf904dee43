from base64 import b64decode, b64encode
from typing import Any

from .store import HttpStore, succeeded


def encoded(text: str) -> str:
    return b64encode(text.encode()).decode()


class Etcd(HttpStore):
    port = 2379
    token = ""

    def call(self, path: str, body: Any, pod: str | None = None) -> Any:
        """A member forgets its tokens when it restarts, and etcd's own client then logs in again too."""

        def send() -> tuple[int, Any]:
            arguments = ("POST", f"/v3/{path}", body)
            if pod:
                return self.send(pod, *arguments, Authorization=self.token)
            return self.send_to_any(*arguments, Authorization=self.token)

        if not self.token or (response := send())[0] == 401:
            login = {"name": "root", "password": self.password}
            self.token = succeeded(self.send_to_any("POST", "/v3/auth/authenticate", login))["token"]
            response = send()
        return succeeded(response)

    def write(self, number: int) -> None:
        self.call("kv/put", {"key": encoded(f"n/{number}")})

    def read(self) -> list[int]:
        found = self.call("kv/range", {"key": encoded("n/"), "range_end": encoded("n0"), "keys_only": True})
        return [int(b64decode(entry["key"])[2:]) for entry in found["kvs"]]

    def status(self, pod: str) -> Any:
        return succeeded(self.send(pod, "POST", "/v3/maintenance/status", {}))

    def leads(self, pod: str) -> bool:
        status = self.status(pod)
        return status.get("leader") == status["header"]["member_id"]

    def hand_to(self, pod: str) -> None:
        self.call("maintenance/transfer-leadership", {"targetID": self.status(pod)["header"]["member_id"]}, self.leaders()[0])

    def members(self) -> list[str]:
        """A learner has a mark."""
        members = self.call("cluster/member/list", {})["members"]
        return sorted(member.get("name", "?") + "?" * member.get("isLearner", False) for member in members)
