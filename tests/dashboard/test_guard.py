import aiohttp
import pytest
from yarl import URL

from multidispatch.server.dashboard.app import serving_dashboard
from multidispatch.server.listen import ServerError
from tests.dashboard.manager import Manager
from tests.kube.mock import client_of


@pytest.mark.parametrize(
    ("method", "path", "headers", "expected"),
    [
        ("GET", "{key}", {}, 200),
        ("GET", "{key}events", {"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ("GET", "{key}", {"Host": "evil.example"}, 403),
        ("GET", "{key}events", {"Host": "localhost.evil.example:80"}, 403),
        ("GET", "{key}events", {"Origin": "http://evil.example"}, 403),
        ("GET", "{key}events", {"Origin": "http://127.0.0.1:9"}, 403),
        ("GET", "{key}events", {"Origin": "null"}, 403),
        ("GET", "/", {}, 403),
        ("GET", "/guess/events", {}, 403),
        ("GET", "{key}..%2Fapp.py", {}, 404),
        ("GET", "{key}jobs/nobody/log", {}, 404),
        ("POST", "{key}events", {}, 405),
    ],
)
async def test_only_its_own_page_is_answered(method, path, headers, expected):
    async with client_of(Manager()) as client, serving_dashboard(client, "") as address:
        url = URL(address).with_path(path.format(key=URL(address).path), encoded=True)
        async with aiohttp.request(method, url, headers=headers) as response:
            assert response.status == expected
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]


async def test_a_taken_port_names_the_option():
    async with client_of(Manager()) as client, serving_dashboard(client, "") as address:
        with pytest.raises(ServerError, match="Choose another --port"):
            async with serving_dashboard(client, "", URL(address).port):
                pass
