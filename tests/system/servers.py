"""Starts kan_dist serve on loopback, and calls it."""

import contextlib
import http.client
import json
import socket

from harness import wait_for


class Server:
    def __init__(self, lab, *flags, model="m.h5", start=None, **limits):
        settings = [f"--set=serve.{name}={value}" for name, value in limits.items()]
        self.job = (start or lab.start)("serve", model, "--port", "0", *flags, *settings)
        wait_for(lambda: self.job.stdout.endswith("\n") or self.job.process.poll() is not None)
        assert self.job.stdout, self.job.stderr
        self.url = json.loads(self.job.stdout)["url"]
        self.address = ("127.0.0.1", int(self.url.removeprefix("http://127.0.0.1:")))

    def call(self, route, body=None, key=None, method=None, **headers):
        """The status, and the body as JSON if it is that."""
        if key:
            headers["Authorization"] = f"Bearer {key}"
        if isinstance(body, dict):
            body = json.dumps(body)
        with contextlib.closing(http.client.HTTPConnection(*self.address, timeout=60)) as link:
            link.request(method or ("GET" if body is None else "POST"), route, body, headers)
            response = link.getresponse()
            text = response.read().decode()
        is_json = response.headers["Content-Type"] == "application/json"
        return response.status, json.loads(text) if is_json else text

    def ask(self, key=None, **fields):
        status, answers = self.call("/predict", fields, key)
        assert status == 200, answers
        return answers

    def tasks(self, key=None):
        return [task["name"] for task in self.call("/info", key=key)[1]["tasks"]]

    def metric(self, name):
        lines = self.call("/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def connect(self, opening=b""):
        link = socket.create_connection(self.address, timeout=30)
        link.sendall(opening)
        return link


def request(body, length=None):
    head = f"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: {length or len(body)}\r\n\r\n"
    return (head + body).encode()


def rest_of(link):
    with link, contextlib.suppress(ConnectionResetError):
        return b"".join(iter(lambda: link.recv(1 << 16), b""))
    return b""
