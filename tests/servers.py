"""Real servers on loopback, for what pricedesk sends and fetches."""

import os
import socket
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import boto3
import paramiko
from aiosmtpd.controller import Controller
from moto.server import ThreadedMotoServer


def free_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.calls.append(SimpleNamespace(path=self.path, headers=headers, body=body))
        status, content, more = self.server.script.pop(0) if self.server.script else self.server.answer
        with suppress(ConnectionError):
            self.send_response(status() if callable(status) else status)
            for name, value in more.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

    do_POST = do_PUT = do_HEAD = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def web_server(host="127.0.0.1"):
    """It gives the answers in `script` first, and then `answer`: each a status, a body and headers."""
    with ThreadingHTTPServer((host, 0), _Handler) as server:
        server.calls, server.script, server.answer = [], [], (200, b"", {})
        server.url = f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def mail_server():
    inbox = []

    class Keeper:
        async def handle_DATA(self, server, session, envelope):
            inbox.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    controller = Controller(Keeper(), "127.0.0.1", free_port())
    controller.start()
    try:
        yield SimpleNamespace(port=controller.port, inbox=inbox)
    finally:
        controller.stop()


class _Folder(paramiko.SFTPServerInterface):
    def stat(self, path):
        return (
            paramiko.SFTPAttributes.from_stat(os.lstat(path)) if os.path.lexists(path) else paramiko.SFTP_NO_SUCH_FILE
        )

    def list_folder(self, path):
        return [paramiko.SFTPAttributes.from_stat(entry.stat(), entry.name) for entry in os.scandir(path)]

    def open(self, path, flags, attr):
        handle = paramiko.SFTPHandle(flags)
        handle.readfile = os.fdopen(os.open(path, os.O_RDONLY), "rb")
        return handle


class _Gate(paramiko.ServerInterface):
    def __init__(self, state):
        self.state = state

    def check_auth_password(self, username, password):
        self.state.tried.append(password)
        return paramiko.AUTH_SUCCESSFUL if password == self.state.password else paramiko.AUTH_FAILED

    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL if key == self.state.user_key else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


@contextmanager
def sftp_server():
    host_key = paramiko.ECDSAKey.generate()
    state = SimpleNamespace(password="open sesame 9", user_key=paramiko.ECDSAKey.generate(), tried=[])

    def serve():
        with suppress(OSError):
            while True:
                transport = paramiko.Transport(listener.accept()[0])
                transport.add_server_key(host_key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, _Folder)
                transport.start_server(threading.Event(), _Gate(state))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        state.port, state.fingerprint = listener.getsockname()[1], host_key.fingerprint
        threading.Thread(target=serve, daemon=True).start()
        yield state
        listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def bucket(name):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = "http://{}:{}".format(*server.get_host_and_port())
        client = boto3.Session("key", "secret", region_name="us-east-1").client("s3", endpoint_url=url)
        client.create_bucket(Bucket=name)
        yield SimpleNamespace(url=url, client=client)
    finally:
        server.stop()
