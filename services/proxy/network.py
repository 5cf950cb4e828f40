"""The machine's HTTP proxy and certificates, which hold alike for calls that pass through and for translated ones."""

import os
import ssl
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from arena.plan.provider import Provider, ca_bundles


def http_proxy_for(provider: Provider) -> str | None:
    """aiohttp's own `trust_env` would also take a login from ~/.netrc, and then refuse the call for having two."""
    address, proxies = urlsplit(provider.base_url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all", "")
    if not proxy or proxy.startswith("socks"):
        return None
    if provider.is_on_loopback or proxy_bypass(address.netloc) or proxy_bypass(address.hostname or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def set_proxy_variables(provider: Provider) -> None:
    """Make LiteLLM choose as `http_proxy_for` does. Its clients read only the environment, and only once."""
    proxies = getproxies()
    exempt = [name for name in proxies.pop("no", "").split(",") if name]
    # With a SOCKS proxy it could make no client at all. An empty variable in lower case hides the one in upper case.
    os.environ.update({f"{scheme}_proxy": "" for scheme, proxy in proxies.items() if proxy.startswith("socks")})
    if proxies and "*" not in exempt:
        own = [urlsplit(provider.base_url).hostname or ""] if provider.is_on_loopback else []
        os.environ["no_proxy"] = ",".join(dict.fromkeys([*exempt, "localhost", "127.0.0.1", *own]))


def trusting(context: ssl.SSLContext) -> ssl.SSLContext:
    """Add the system's authorities, with SSL_CERT_FILE and SSL_CERT_DIR, and those that the other variables name."""
    context.load_default_certs()
    for bundle in ca_bundles():
        context.load_verify_locations(capath=bundle) if Path(bundle).is_dir() else context.load_verify_locations(bundle)
    return context


def tls_context() -> ssl.SSLContext:
    """One for all the seats of a process, since it takes a tenth of a second to make."""
    return _context_for(*ca_bundles(), os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _context_for(*_settings: str | None) -> ssl.SSLContext:
    return trusting(ssl.create_default_context())
