# Runs beside Patroni in each member. On the primary it keeps the label by which the replicas' Service selects, by the
# rule of replication/states.rs, so that reads stay fresh with no operator. With no primary, nobody changes the label.
# It also takes the role's label from a former primary whose node is lost, which would go on getting half the clients.
# On a replica that has lost the label it ends the clients' sessions, which a Service leaves open.
#
# It is a part of the pod template, less the lines of comment, so a change to the code needs a new Edition.
# Types are quoted where the oldest Python that Patroni runs on could not evaluate them.
import http.client, json, os, ssl, subprocess, sys, time, urllib.parse

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount/"
PERIOD = 2
# The pods are listed only when something has changed, and this often in case that was missed.
RELIST = 30
# How often a replica reads its own label.
REREAD = 6
settings = json.loads(sys.argv[1])
# It only reads, and over loopback.
unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE


def call(host: str, port: int, tls: ssl.SSLContext, *request: object) -> "tuple[int, dict]":
    connection = http.client.HTTPSConnection(host, port, context=tls, timeout=5)
    try:
        connection.request(*request)
        reply = connection.getresponse()
        return reply.status, json.load(reply)
    finally:
        connection.close()


def pods(method: str, path: str, body: "dict | None" = None) -> dict:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_verify_locations(ACCOUNT + "ca.crt")
    with open(ACCOUNT + "token") as token:
        headers = {"Authorization": "Bearer " + token.read().strip(), "Content-Type": "application/merge-patch+json"}
    server = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
    path = "/api/v1/namespaces/" + settings["namespace"] + "/pods" + path
    status, answer = call(*server, tls, method, path, body and json.dumps(body), headers)
    if status != 200:
        raise OSError(answer.get("message"))
    return answer


# The members that stream from this one, or None unless it holds the lock and runs as the primary.
def streaming() -> "set[str] | None":
    try:
        status, says = call("127.0.0.1", settings["port"], unverified, "GET", "/primary")
    except ConnectionRefusedError:
        return None
    if status != 200 or (says["state"], says["role"]) != ("running", "primary"):
        return None
    senders = [it for it in says.get("replication", []) if it["usename"] == settings["replicator"]]
    return {it["application_name"] for it in senders if it["state"] == "streaming"}


# Whether a member that doesn't stream should have the label. None leaves it as it is.
def if_absent(since: float, now: float) -> "bool | None":
    return False if now - since >= settings["grace"] else None


# Returns whether every label is now as it should be. One pod's failure doesn't keep the others from theirs.
def label(verdicts: "dict[str, bool | None]", of_others: "bool | None") -> bool:
    key, is_done = settings["label"], True
    for pod in pods("GET", "?resourceVersion=0&labelSelector=" + urllib.parse.quote(settings["members"]))["items"]:
        name, uid, labels = (pod["metadata"][field] for field in ("name", "uid", "labels"))
        if name == os.environ["POD_NAME"]:
            continue
        wanted = verdicts.get(name, of_others)
        try:
            # Our lock is confirmed after the pod was read, and the version shows that it has not taken over since.
            if labels.get(settings["role"]) == "primary" and streaming() is not None:
                version = pod["metadata"]["resourceVersion"]
                pods("PATCH", "/" + name, {"metadata": {"resourceVersion": version, "labels": {settings["role"]: None}}})
                print("trueup: former primary", name, "gets no more clients")
            if wanted is not None and wanted != (key in labels):
                pods("PATCH", "/" + name, {"metadata": {"uid": uid, "labels": {key: "true" if wanted else None}}})
                print("trueup: replica", name, "gets reads" if wanted else "gets no reads until it streams")
        except OSError as error:
            print("trueup: could not label member", name + ":", error)
            is_done = False
    return is_done


class Primary:
    def __init__(self) -> None:
        self.since = None

    def look(self) -> None:
        names, now = streaming(), time.monotonic()
        if names is None:
            self.since = None
            return
        # Each replica gets a whole grace to find a new primary.
        if self.since is None:
            self.since, self.last_seen, self.done = now, {}, None
        self.last_seen.update(dict.fromkeys(names, now))
        verdicts = {name: name in names or if_absent(at, now) for name, at in self.last_seen.items()}
        due = verdicts, if_absent(self.since, now)
        if self.done != (due, now // RELIST) and label(*due):
            self.done = due, now // RELIST


class Replica:
    def __init__(self) -> None:
        self.read_at, self.has_served, self.was_labelled = -REREAD, False, False

    def look(self) -> None:
        if time.monotonic() - self.read_at < REREAD:
            return
        self.read_at = time.monotonic()
        (own,) = pods("GET", "?resourceVersion=0&fieldSelector=metadata.name=" + os.environ["POD_NAME"])["items"]
        is_labelled = settings["label"] in own["metadata"]["labels"]
        # Only at the second reading, so that kube-proxy doesn't send the clients straight back.
        if self.has_served and not is_labelled and not self.was_labelled:
            command = ["psql", "-X", "-U", "postgres", "-c", settings["endSessions"]]
            subprocess.run(command, check=True, timeout=30, stdout=subprocess.DEVNULL)
            print("trueup: ended the clients' sessions, as this replica doesn't stream")
            self.has_served = False
        self.has_served, self.was_labelled = self.has_served or is_labelled, is_labelled


role = complaint = None
while True:
    time.sleep(PERIOD)
    kind = Replica if os.path.exists(settings["data"] + "/standby.signal") else Primary
    role = role if isinstance(role, kind) else kind()
    try:
        role.look()
    except Exception as error:
        if complaint != repr(error):
            complaint = repr(error)
            print("trueup: could not see to the replicas' reads:", complaint)
