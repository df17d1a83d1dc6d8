"""A loopback server that hangs up in the middle of each TLS handshake."""

import socketserver
import threading
from contextlib import contextmanager


@contextmanager
def hanging_up():
    """Gives its address, and a list with one item for each connection."""
    greetings = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            greetings.append(self.request.recv(65536))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_address[1]}", greetings
        server.shutdown()
