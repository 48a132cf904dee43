"""Founds the replica set, and serves the readiness probe: a primary or a secondary is ready, at any lag."""

import os
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

from pymongo import MongoClient
from pymongo.errors import PyMongoError

ENV = os.environ
TLS = {"tls": True, "tlsCAFile": "/certificates/ca.crt", "tlsCertificateKeyFile": "/certificates/tls.pem"}
ADMIN = MongoClient("localhost", directConnection=True, serverSelectionTimeoutMS=2000, **(TLS if ENV["TLS"] else {})).admin


def found() -> None:
    """Until there is a user, localhost may do this much with no login. Any pod may be the first primary."""
    hosts = [f"{ENV['SET']}-{n}.{ENV['DOMAIN']}:27017" for n in range(int(ENV["FOUNDERS"]))]
    config = {"_id": ENV["MONGODB_REPLICA_SET_NAME"], "members": [{"_id": n, "host": it} for n, it in enumerate(hosts)]}
    while True:
        with suppress(PyMongoError):
            hello = ADMIN.command("hello")
            if hello["isWritablePrimary"]:
                ADMIN.command("createUser", ENV["MONGODB_ROOT_USER"], pwd=ENV["MONGODB_ROOT_PASSWORD"], roles=["root"])
                return
            elif "setName" not in hello and socket.gethostname() == f"{ENV['SET']}-0":
                ADMIN.command("replSetInitiate", config)
            elif hello.get("primary") not in (None, hello.get("me")):
                return
        time.sleep(0.5)


class Probe(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        is_ready = False
        with suppress(PyMongoError):
            hello = ADMIN.command("hello")
            is_ready = hello["isWritablePrimary"] or hello["secondary"]
        self.send_response_only(200 if is_ready else 503)
        self.end_headers()


if "IS_NEW" in ENV:
    threading.Thread(target=found, daemon=True).start()
HTTPServer(("", 8080), Probe).serve_forever()
