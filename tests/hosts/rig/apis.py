"""One reply as the event stream of the Anthropic, OpenAI Responses or Gemini API."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass
class Message:
    number: int
    model: str
    text: str
    tools: list[Json]
    input_tokens: int


def anthropic(message: Message) -> Iterator[Json]:
    usage = {"input_tokens": message.input_tokens, "output_tokens": 1}
    head = {"id": f"msg_{message.number:04}", "type": "message", "role": "assistant", "model": message.model}
    yield {"type": "message_start", "message": head | {"content": [], "stop_reason": None, "usage": usage}}
    blocks: list[tuple[Json, Json]] = []
    if message.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": message.text}))
    for i, tool in enumerate(message.tools):
        start = {
            "type": "tool_use",
            "id": f"toolu_{message.number:04}_{i}",
            "name": tool["name"],
            "input": {},
        }
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(tool["input"])}))
    for i, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": i, "content_block": start}
        yield {"type": "content_block_delta", "index": i, "delta": delta}
        yield {"type": "content_block_stop", "index": i}
    stop = {"stop_reason": "tool_use" if message.tools else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def openai(message: Message) -> Iterator[Json]:
    number = f"{message.number:04}"
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    if message.text:
        content = [{"type": "output_text", "text": message.text}]
        item: Json = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
        yield {"type": "response.output_item.done", "item": item}
    for i, tool in enumerate(message.tools):
        item = {key: value for key, value in tool.items() if key != "input"} | {
            "call_id": f"call_{number}_{i}"
        }
        if isinstance(tool["input"], str):
            item |= {"type": "custom_tool_call", "input": tool["input"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(tool["input"])}
        yield {"type": "response.output_item.done", "item": item}
    usage = {
        "input_tokens": message.input_tokens,
        "output_tokens": 10,
        "total_tokens": message.input_tokens + 10,
    }
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def gemini(message: Message) -> Iterator[Json]:
    parts: list[Json] = [{"text": message.text}] if message.text else []
    parts += [{"functionCall": {"name": tool["name"], "args": tool["input"]}} for tool in message.tools]
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": message.input_tokens,
            "candidatesTokenCount": 10,
            "totalTokenCount": message.input_tokens + 10,
        },
    }


BY_PATH_SUFFIX: dict[str, Callable[[Message], Iterator[Json]]] = {
    "/messages": anthropic,
    "/responses": openai,
    ":streamGenerateContent": gemini,
    ":generateContent": gemini,
}
