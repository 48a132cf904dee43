from typing import Any

from .store import PATIENCE, RELEASE, HttpStore, succeeded, until

# The rights that the manual asks for.
POLICY = """
path "sys/storage/raft/autopilot/state" { capabilities = ["read"] }
path "sys/step-down" { capabilities = ["update", "sudo"] }
path "sys/storage/raft/remove-peer" { capabilities = ["update"] }
"""


class Vault(HttpStore):
    port = 8200
    keys: dict[str, str] = RELEASE["keys"]

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return succeeded(self.send_to_any(method, f"/v1/{path}", body, Authorization=f"Bearer {self.keys['root']}"))

    def prepare(self) -> dict[str, str]:
        """Returns the unseal key, the root token, and a token for the driver."""
        self.timeout = PATIENCE
        made = succeeded(self.send(self.pods[0], "PUT", "/v1/sys/init", {"secret_shares": 1, "secret_threshold": 1}))
        self.keys = {"unseal": made["keys"][0], "root": made["root_token"]}
        for pod in self.pods:
            self.unseal(pod)
        until(lambda: [self.call("POST", "sys/mounts/n", {"type": "kv"})])
        self.call("PUT", "sys/policies/acl/trueup", {"policy": POLICY})
        token = self.call("POST", "auth/token/create", {"policies": ["trueup"]})["auth"]["client_token"]
        until(lambda: self.members() == self.pods)
        return self.keys | {"driver": token}

    def unseal(self, pod: str) -> None:
        """A server that gets the key again while it joins starts twice, and can then never step down."""
        until(lambda: succeeded(self.send(pod, "PUT", "/v1/sys/unseal", {"key": self.keys["unseal"]})))
        until(lambda: not succeeded(self.send(pod, "GET", "/v1/sys/seal-status"))["sealed"])

    def write(self, number: int) -> None:
        self.call("POST", f"n/{number}", {"is": "written"})

    def read(self) -> list[int]:
        return [int(key) for key in self.call("LIST", "n/")["data"]["keys"]]

    def leads(self, pod: str) -> bool:
        return self.send(pod, "GET", "/v1/sys/health")[0] == 200

    def hand_to(self, pod: str) -> None:
        """Vault picks the standby that has the most, so the other must be kept from this write."""
        leader, login = self.leaders()[0], f"Bearer {self.keys['root']}"
        for path, body in [("n/0", {"is": "written"}), ("sys/step-down", None)]:
            succeeded(self.send(leader, "PUT", f"/v1/{path}", body, Authorization=login))

    def members(self) -> list[str]:
        """One with no vote has a mark."""
        servers = self.call("GET", "sys/storage/raft/configuration")["data"]["config"]["servers"]
        return sorted(server["node_id"] + "?" * (not server["voter"]) for server in servers)

    def until_in_step(self) -> None:
        views = [succeeded(self.send(pod, "GET", "/v1/sys/leader")) for pod in self.pods]
        assert len({(view["leader_address"], view["raft_applied_index"]) for view in views}) == 1
