"""The baseline for proxies: LiteLLM's own, in a venv of its own, since it needs an older Rich than Textual allows."""

import json
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from arena.benchmarks.speed.measure import Tree, started
from arena.benchmarks.speed.venvs import installed

VERSION = "1.108.22"
"""The `proxy` extra of the version that arena uses does not resolve."""
KEY = "sk-stock-proxy-of-a-benchmark"
_TABLES = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
_QUIET = {f"LITELLM_LOCAL_{table}": "True" for table in _TABLES} | {"LITELLM_MODE": "PRODUCTION", "HF_HUB_OFFLINE": "1"}


@contextmanager
def stock_proxies(count: int, models: Mapping[str, str]) -> Iterator[list[tuple[Tree, str]]]:
    """Each with its URL, once all listen. `models` gives each model's provider. They log nothing."""
    what = "the stock LiteLLM proxy (600 MB)"
    program = installed(f"stock-litellm-{VERSION}", what, lambda _: [f"litellm[proxy]=={VERSION}"]) / "litellm"
    routes = [
        {"model_name": model.partition("/")[2], "litellm_params": {"model": model, "api_base": url, "api_key": "none"}}
        for model, url in models.items()
    ]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as held:
        settings = {"model_list": routes, "general_settings": {"master_key": KEY}}
        (config := Path(folder, "config.yaml")).write_text(json.dumps(settings))
        command = [str(program), "--config", str(config), "--host", "127.0.0.1", "--port"]
        trees = {port: held.enter_context(started([*command, str(port)], _QUIET)) for port in _free_ports(count)}
        for port, tree in trees.items():
            tree.until(partial(_listens, port))
        yield [(tree, f"http://127.0.0.1:{port}") for port, tree in trees.items()]


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _listens(port: int) -> bool:
    """Uvicorn listens only once its application has started."""
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))
