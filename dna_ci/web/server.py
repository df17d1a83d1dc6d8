"""The server on a loopback port, and the app with its areas."""

import errno
import logging
import secrets
import socket
from threading import Thread
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from dna_ci import limits
from dna_ci.commands.context import Host
from dna_ci.errors import Invalid
from dna_ci.model.settings import Settings
from dna_ci.report.dashboard.frame import AREAS
from dna_ci.tables import load
from dna_ci.web import jobs, requests
from dna_ci.web.guard import LOOPBACK, Guard
from dna_ci.web.session import Session

_SECONDS_TO_GET_READY = 2  # A remote that is slow to answer must not hold back the address.


class Server:
    """Listens from the start. `run` answers until an interrupt, or until `stop` is called."""

    def __init__(self, settings: Settings, host: Host, port: int) -> None:
        listener, token = _listen(port), secrets.token_urlsafe(24)
        port = listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{port}/{token}/"
        self._session = Session(settings, host)
        self._sockets: dict[int, Any] = {}
        logging.getLogger("waitress").setLevel(logging.ERROR)  # It warns of each waiting request.
        self._server: Any = create_server(
            Guard(_app(self._session), port, token),
            map=self._sockets,
            sockets=[listener],
            max_request_body_size=limits.FILE_BYTES,
        )
        reading = Thread(target=self._session.warm_up, daemon=True)
        reading.start()
        reading.join(_SECONDS_TO_GET_READY)

    def run(self) -> None:
        try:
            self._server.run()
        finally:
            self._server.task_dispatcher.shutdown()
            self._session.close()

    def stop(self) -> None:
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        hint = "choose another with --port, or 0 for any free one"
        raise Invalid(f"cannot listen on port {port}: {why}", hint) from None


def _app(session: Session) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_FORM_MEMORY_SIZE=None, MAX_FORM_PARTS=None)  # The server has the limit.
    requests.install(app, session)
    app.register_blueprint(jobs.blueprint)
    for area in AREAS:
        app.register_blueprint(load("dna_ci.web", f"{area}.blueprint"))
    return app
