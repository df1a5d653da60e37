"""Runs pail's HTTP server, and holds every answer against its OpenAPI document."""

import http.client
import json
import re
import socket
from contextlib import closing
from urllib.parse import urlencode

import jsonschema

from support.proxies import Proxy
from support.servers import ROOT

CONTRACT = json.loads((ROOT / "src/http/openapi.json").read_text())


def operation_of(method, path):
    for pattern, methods in CONTRACT["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path):
            return methods.get(method.lower())
    return None


def check_answer(method, path, response):
    kind = response.headers["Content-Type"].split(";")[0]
    if response.status >= 400:
        answer = CONTRACT["components"]["responses"]["Problem"]
    else:
        answer = operation_of(method, path)["responses"][str(response.status)]
    schema = {**answer["content"][kind]["schema"], "components": CONTRACT["components"]}
    value = (
        json.loads(response.body) if kind.endswith(("/json", "+json")) else response.body.decode()
    )
    jsonschema.Draft202012Validator(schema).validate(value)
    return value


class Server(Proxy):
    door = "--http"

    def __init__(self, db, *options, tls=None, **settings):
        super().__init__(db, *options, **settings)
        self.tls = tls
        self.url = f"http{'s' if tls else ''}://{self.host}:{self.port}"

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection(self.host, self.port, timeout=120, context=self.tls)
        return http.client.HTTPConnection(self.host, self.port, timeout=120)

    def request(self, method, target, body=None, headers=()):
        with closing(self.connect()) as connection:
            connection.request(method, target, body, dict(headers))
            response = connection.getresponse()
            response.body = response.read()
        return response

    def call(self, method, path, body=None, status=200, token=None, headers=(), **query):
        """A name that Python keeps for itself has an underscore after it."""
        given = {name.rstrip("_"): value for name, value in query.items() if value is not None}
        headers = {**dict(headers), **({"Authorization": f"Bearer {token}"} if token else {})}
        if not isinstance(body, str | bytes | None):
            body = json.dumps(body)
        body = body.encode() if isinstance(body, str) else body
        response = self.request(method, f"{path}?{urlencode(given, doseq=True)}", body, headers)
        assert response.status == status, response.body
        return check_answer(method, path, response)

    def problem(self, status, method, path, body=None, **settings):
        return self.call(method, path, body, status, **settings)["detail"]

    def pages(self, path, **query):
        page = self.call("GET", path, **query)
        yield page["events"]
        while page["cursor"] is not None:
            page = self.call("GET", path, cursor=page["cursor"], **query)
            yield page["events"]

    def events(self, path, **query):
        return [event for page in self.pages(path, **query) for event in page]

    def raw(self, request):
        """All that comes back until the server closes."""
        with socket.create_connection((self.host, self.port), timeout=60) as client:
            client.sendall(request)
            return client.makefile("rb").read()

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]
