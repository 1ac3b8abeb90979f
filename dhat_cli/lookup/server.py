"""The reconciliation service over HTTP, closed to the web pages that the user has open."""

from __future__ import annotations

import gc
import ipaddress
import json
import logging
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
from flask import Flask, Response, abort, jsonify, render_template_string, request
from flask_cors import CORS
from waitress import create_server
from werkzeug.exceptions import HTTPException

from dhat_cli.errors import InputError
from dhat_cli.lookup.reconcile import SUGGESTIONS, TYPE, Service, TooLarge
from dhat_cli.parallel import settings

BODY_BYTES = 4 * 2**20
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
LOCAL_ORIGIN = r"^https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$"
# OpenRefine shows a preview in a frame, which no other site may do.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors localhost:* 127.0.0.1:*"
PREVIEW = """<!doctype html><meta charset="utf-8"><title>{{ id }}</title>
<style>body { font: 13px system-ui } th { text-align: left; padding-right: 1em }</style>
<table>{% for name, cell in cells.items() if cell %}
<tr><th>{{ name }}</th><td dir="auto">{{ cell }}</td></tr>{% endfor %}
</table>"""


def application(service: Service, title: str, hosts: Iterable[str]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[*LOOPBACK, *hosts], MAX_FORM_MEMORY_SIZE=BODY_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    CORS(app, origins=[LOCAL_ORIGIN], always_send=False)

    @app.route("/", methods=["GET", "POST"])
    def root() -> Any:
        # A `callback` is ignored, because any web page could read an answer in JSONP.
        for name, answer in (("queries", service.reconcile), ("extend", service.extend)):
            if name in request.values:
                try:
                    content = json.loads(request.values[name])
                except (ValueError, RecursionError):
                    raise InputError(f"{name}: this is not valid JSON") from None
                return answer(content)
        return service.manifest(title, request.url_root.rstrip("/"))

    @app.get("/record")
    def record() -> str:
        id_ = request.args.get("id", "")
        [cells] = service.cells(pa.array([id_]))
        if not cells:
            abort(404, "no record has this id")
        return render_template_string(PREVIEW, id=id_, cells=cells)

    @app.get("/properties")
    def properties() -> Any:
        proposed = service.properties()[: request.args.get("limit", type=int)]
        return {"type": TYPE["id"], "properties": proposed}

    @app.get("/suggest/<any(entity, property):kind>")
    def suggest(kind: str) -> Any:
        find = service.suggestions if kind == "entity" else service.properties
        skipped = max(request.args.get("cursor", 0, type=int), 0)
        return {"result": find(request.args.get("prefix", ""))[skipped:][:SUGGESTIONS]}

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[Response, int]:
        status = 413 if isinstance(error, TooLarge) else 400
        return jsonify(status="error", message=str(error)), status

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> tuple[Response, int]:
        return jsonify(status="error", message=error.description), error.code or 500

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def listen(app: Flask, host: str, port: int, say: Callable[[str], None]) -> None:
    """Answer until the process is interrupted."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # waiting a turn is no fault
    # Each request is one thread's work. A second request can meanwhile be read or answered.
    threads, settings.jobs, settings.progress = max(settings.jobs, 2), 1, False
    # A command seldom collects garbage, which suits a short run. A server's would pile up.
    gc.collect()
    gc.freeze()
    gc.set_threshold(2_000)
    try:
        server = create_server(
            app, host=host, port=port, threads=threads, max_request_body_size=BODY_BYTES
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}; choose another") from None
    port = getattr(server, "effective_port", port)
    if not _is_loopback(host):
        say(f"warning: whoever reaches {host}, port {port} can read every row; there is no login")
    address = f"[{host}]" if ":" in host else host
    say(f"add http://{address}:{port}/ in OpenRefine as a reconciliation service; Ctrl-C stops it")
    server.run()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
