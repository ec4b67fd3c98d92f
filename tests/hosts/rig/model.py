"""A scripted model on a loopback port, which records what it is sent."""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from rig.apis import BY_PATH_SUFFIX, Json, Message


@dataclass
class Request:
    text: str
    """The whole conversation."""
    new: str
    """What was added since the model last spoke."""
    body: Json = field(repr=False)


@dataclass
class Reply:
    """The answer to the first request whose new text matches the regex `when`."""

    text: str = ""
    tools: list[Json] | Callable[[Request], list[Json]] = field(default_factory=list)
    when: str = ""
    input_tokens: int = 100
    side: bool = False
    """Answers a request that is no part of the conversation, such as one for a title."""
    request: Request | None = None
    status: int = 200

    @property
    def sent(self) -> Request:
        """The request that this answered."""
        assert self.request, f"the model was never asked for {self}"
        return self.request


def text_of(value: Any) -> str:
    """All the text in a list of messages, whichever API they belong to."""
    if isinstance(value, dict):
        structural = {"type", "role", "id", "tool_use_id", "call_id", "cache_control", "thoughtSignature"}
        value = [item for key, item in value.items() if key not in structural]
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


def newest(messages: list[Json]) -> list[Json]:
    """The messages that follow the model's last output."""
    for index, message in reversed(list(enumerate(messages))):
        if message.get("role") in ("assistant", "model") or message.get("type", "").endswith("_call"):
            return messages[index + 1 :]
    return messages


class RefusalError(Exception):
    """The API is to answer with this HTTP status."""


class Model(ThreadingHTTPServer):
    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies: list[Reply] = []
        self.unscripted: list[Request] = []
        self.log = log
        self.count = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def say(self, text: str, when: str = "", side: bool = False) -> Reply:
        self.replies.append(Reply(text, when=when, side=side))
        return self.replies[-1]

    def call(self, tools: list[Json] | Callable[[Request], list[Json]], when: str = "") -> Reply:
        self.replies.append(Reply(tools=tools, when=when))
        return self.replies[-1]

    def refuse(self, status: int) -> None:
        self.replies.append(Reply(status=status))

    def answer(self, body: Json) -> Message:
        messages = body.get("messages") or body.get("input") or body.get("contents") or []
        inline_tools = [message for message in messages if message.get("type") == "additional_tools"]
        side = not (body.get("tools") or inline_tools) or "format" in body.get("text", {})
        messages = [message for message in messages if message not in inline_tools]
        request = Request(text_of(messages), text_of(newest(messages)), body)
        with self.lock:
            self.count += 1
            unused = (reply for reply in self.replies if reply.request is None and reply.side == side)
            reply = next((reply for reply in unused if re.search(reply.when, request.new)), None)
            if reply is None:
                reply = Reply("(unscripted)")
                self.unscripted += [] if side else [request]
            reply.request = request
            if reply.status != 200:
                raise RefusalError(reply.status)
            tools = reply.tools(request) if callable(reply.tools) else reply.tools
            with self.log.open("a") as log:
                print(
                    json.dumps({"side": side, "new": request.new, "text": reply.text, "tools": tools}),
                    file=log,
                )
            return Message(self.count, body.get("model", "mock"), reply.text, tools, reply.input_tokens)


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def send(self, status: int, kind: str, payload: str) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(payload.encode())))
        self.end_headers()
        self.wfile.write(payload.encode())

    def do_GET(self) -> None:
        self.send(404, "application/json", "{}")

    def do_POST(self) -> None:
        try:
            self.respond()
        except RefusalError as refusal:
            error = {"type": "error", "error": {"type": "rate_limit_error", "message": str(refusal)}}
            self.send(refusal.args[0], "application/json", json.dumps(error))

    def respond(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.split("?")[0]
        api = next((api for suffix, api in BY_PATH_SUFFIX.items() if path.endswith(suffix)), None)
        if path.endswith(("count_tokens", "countTokens")):
            self.send(200, "application/json", '{"input_tokens":100,"totalTokens":100}')
        elif api is None:
            self.do_GET()
        elif path.endswith(":generateContent"):
            self.send(200, "application/json", json.dumps(next(api(self.server.answer(json.loads(body))))))
        else:
            frames = (
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in api(self.server.answer(json.loads(body)))
            )
            self.send(200, "text/event-stream", "".join(frames))
