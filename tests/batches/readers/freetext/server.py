"""A model server on loopback. It answers from what a record was built to hold, or as a test tells it to."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from batches.readers.freetext.prompt import CopiedItem
from evaluation.corpus.labelling import labels_of

KEY = "sk-test-0123456789abcdef"


def item(ref, was=None, new=None, shelf=None, pos=None, digital=None, **more):
    prices = {
        "previous_price": was,
        "batch_price": new,
        "shelf_price": shelf,
        "pos_price": pos,
        "digital_price": digital,
    }
    return dict.fromkeys(CopiedItem.model_fields) | {"item_ref": ref, "promotions": []} | prices | more


def reply(*items, batch_ref=None, effective_from=None):
    return {"batch_ref": batch_ref, "effective_from": effective_from, "items": list(items)}


def honest(record, layout="record"):
    """Copies out each item whose reference is in the message, so it can know only what it was sent."""
    labels = labels_of(record, layout)

    def answer(message):
        words = set(re.findall(r"[\w-]+", message))
        items = []
        for label in (label for label in labels["items"] if label["item_ref"] in words):
            copied = {name: label.get(name) for name in CopiedItem.model_fields}
            promotion = {"scope": label["promotion_scope"], "price": label["promotion_price"]}
            items.append(copied | {"promotions": [promotion] if promotion["price"] else []})
        return reply(*items)

    return answer


class Raw:
    """A whole HTTP response. `body` may be a generator, to answer slowly or without end."""

    def __init__(self, status=200, body=b"{}", **headers):
        self.status, self.body, self.headers = status, body, headers


def completion(text, stop="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": stop}
    return Raw(
        body=json.dumps({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 200}}).encode()
    )


def message(text, stop="end_turn"):
    blocks = [{"type": "thinking", "thinking": "…"}, {"type": "text", "text": text}]
    usage = {"input_tokens": 1000, "output_tokens": 200}
    return Raw(body=json.dumps({"content": blocks, "stop_reason": stop, "usage": usage}).encode())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append({"path": self.path, "headers": dict(self.headers), "body": body})
        answer = (
            self.server.script.pop(0) if self.server.script else self.server.answer(body["messages"][-1]["content"])
        )
        if answer is None:
            return  # Hangs up without a word.
        if not isinstance(answer, Raw):
            answer = (message if self.path.endswith("/messages") else completion)(json.dumps(answer))
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        try:
            for chunk in [answer.body] if isinstance(answer.body, bytes) else answer.body:
                self.wfile.write(chunk)
        except ConnectionError:
            return

    def log_message(self, *args):
        pass


@contextmanager
def llm_server():
    """Set `answer` to a function of the message, or put answers in `script` to be given first."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.script, server.answer = [], [], lambda message: reply()
    server.address = f"127.0.0.1:{server.server_port}"
    server.environment = {
        "PRICEDESK_MODEL_PROVIDER": "openai-compatible",
        "PRICEDESK_MODEL_BASE_URL": f"http://{server.address}/v1",
        "PRICEDESK_MODEL_NAME": "test-model",
        "PRICEDESK_MODEL_API_KEY": KEY,
    }
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
