"""A plain HTTP client for a studio, which sends each route just as it is written."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urlencode, urlsplit


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class RefusedError(Exception):
    pass


class Client:
    def __init__(self, url):
        self.url, self.host = url, urlsplit(url).netloc
        self.token = urlsplit(url).query.removeprefix("token=")

    def raw(self, method, route, body=None, **headers):
        with closing(HTTPConnection(self.host, timeout=120)) as connection:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, quote(route, "/?=&%+"), body, named)
            response = connection.getresponse()
            response.content = response.read()
        return response

    def send(self, method, route, body=None, **headers):
        """The reply's JSON, or its bytes."""
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content_Type": "application/json"}
        response = self.raw(method, route, body, Authorization=f"Bearer {self.token}", **headers)
        if response.getheader("Content-Type") != "application/json":
            assert response.status == 200
            return response.content
        reply = json.loads(response.content)
        if response.status != 200:
            raise RefusedError(f"{response.status}: {reply['error']['message']}")
        return reply

    def get(self, route):
        return self.send("GET", route)

    def post(self, route, **body):
        return self.send("POST", route, body)

    def delete(self, route):
        return self.send("DELETE", route)

    def upload(self, route, path, **query):
        query = urlencode({"name": path.name} | query)
        return self.send("POST", f"{route}?{query}", path.read_bytes())

    def new_person(self, name="Ann"):
        return f"/api/people/{self.post('/api/people', name=name, lang='en')['id']}"

    def ended(self, route):
        """What is at `route`, once its job is no longer active."""
        active = ("waiting", "running", "stopping")
        return until(lambda: (view := self.get(route))["job"]["state"] not in active and view)
