"""LiteLLM, imported so that it reads no .env, fetches nothing and prints nothing. It takes seconds and 250 MiB."""

import logging
import os
from importlib import import_module
from typing import Any

from arena.services.proxy.network import trusting

_LOCAL = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
os.environ.update({f"LITELLM_LOCAL_{table}": "True" for table in _LOCAL}, LITELLM_MODE="PRODUCTION")

litellm: Any = import_module("litellm")
litellm.disable_hf_tokenizer_download = True
litellm.suppress_debug_info = True
litellm.disable_aiohttp_transport = True  # its sessions are never closed
logging.getLogger("LiteLLM").disabled = True  # its errors may quote a key, and ours say the same

# Its settings name one file of certificates, which then stands in place of all others.
_http: Any = import_module("litellm.llms.custom_httpx.http_handler")
_own_context = _http._create_ssl_context
_http._create_ssl_context = lambda **settings: trusting(_own_context(**settings))

# Its public calls for these two APIs choose the endpoint themselves, and lose DeepSeek's reasoning settings.
AnthropicAdapter: Any = import_module(
    "litellm.llms.anthropic.messages.adapters.transformation"
).LiteLLMAnthropicMessagesAdapter
GeminiAdapter: Any = import_module("litellm.google_genai.adapters.transformation").GoogleGenAIAdapter
