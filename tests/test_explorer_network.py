"""The page in a real browser that reaches it through a proxy, on another port, or on IPv6."""

from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from test_explorer import store
from test_explorer_class import has_ipv6
from test_inspect import look, tiny

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")


@pytest.fixture
def proxy():
    """Starts a proxy for the explorer on `port`. It answers only under `prefix`, and gives its own address."""
    servers = []

    def start(port, prefix, strips, keeps_host):
        class Forward(BaseHTTPRequestHandler):
            def forward(self):
                if not self.path.startswith(prefix):
                    return self.send_error(404)
                path = "/" + self.path.removeprefix(prefix).lstrip("/") if strips else self.path
                headers = {
                    name: value for name, value in self.headers.items() if keeps_host or name != "Host"
                }
                with closing(HTTPConnection("127.0.0.1", port)) as upstream:
                    body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    upstream.request(self.command, path, body, headers)
                    response = upstream.getresponse()
                    self.send_response_only(response.status)
                    for header in response.getheaders():
                        self.send_header(*header)
                    self.end_headers()
                    return self.wfile.write(response.read())

            do_GET = do_POST = forward

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Forward))
        Thread(target=servers[-1].serve_forever, args=[0.05], daemon=True).start()
        return f"http://localhost:{servers[-1].server_port}{prefix}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def assert_it_translates(reader):
    reader.do("fill", "#sentence", "the dog")
    assert reader.text("#translation") == look(sentence="the dog", target=None).translation
    assert not reader.texts(".problem, #dropped")


@pytest.mark.parametrize(
    "prefix, slash, strips, keeps_host",
    [
        pytest.param("/user/a/proxy/8642", "/", True, True, id="JupyterHub"),
        pytest.param("/user/a/proxy/8642", "", True, True, id="no last slash"),
        pytest.param("/class", "/", False, False, id="prefix left on, and another Host"),
        pytest.param("", "/", True, True, id="a container's published port"),
    ],
)
def test_it_works_behind_a_proxy(visit, serve, proxy, home, prefix, slash, strips, keeps_host):
    server = serve(store(home / "first", tiny()), token=True)
    outer = proxy(server.port, prefix, strips, keeps_host) + slash
    reader = visit(outer + server.path.removeprefix("/") + "#sentence=a")
    assert_it_translates(reader)
    reader.load(f"{outer}#sentence=a")  # The cookie stands in for the token.
    assert_it_translates(reader)


def test_it_works_on_ipv6(visit, tiny_explorer):
    if not has_ipv6():
        pytest.skip("This computer has no IPv6.")
    assert_it_translates(visit(tiny_explorer.replace("127.0.0.1", "[::1]") + "#sentence=a"))
