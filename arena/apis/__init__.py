"""The wire formats of model providers, one file each: how to route, read and record a call."""

from arena.apis.base import Api, ChatApi
from arena.apis.chat import ChatCompletions
from arena.apis.gemini import Gemini
from arena.apis.messages import AnthropicMessages
from arena.apis.responses import Responses

CHAT, MESSAGES, RESPONSES, GEMINI = ChatCompletions(), AnthropicMessages(), Responses(), Gemini()
APIS: dict[str, Api] = {api.name: api for api in (CHAT, MESSAGES, RESPONSES, GEMINI)}
CHAT_APIS: dict[str, ChatApi] = {api.name: api for api in (CHAT, MESSAGES)}


def api_for(path: str) -> Api | None:
    """The API that has this inference or token-count route."""
    return next((api for api in APIS.values() if api.serves(path)), None)
