"""The machine's HTTP proxy and certificates hold alike for calls that pass through and for translated ones.

The provider's name does not resolve, so a call reaches it only through the HTTP proxy, which leads to loopback.
"""

import asyncio
import base64
import datetime
import ipaddress
import json
import os
import socket
import ssl
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from arena.errors import InputError
from arena.model_apis import CHAT, MESSAGES
from arena.services.proxy.litellm_quietly import litellm
from tests.services.proxy.rig import request_in
from tests.support import need

NAME, PASSWORD = "provider.invalid", "made-up-proxy-password"
CA_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
# LiteLLM has one kind of client for OpenAI and another for the rest.
every_path = pytest.mark.parametrize(
    ("api", "model_name", "entry"),
    [(CHAT, "hosted_vllm/m", {}), (MESSAGES, "hosted_vllm/m", {}), (MESSAGES, "openai/m", {"api": CHAT.name})],
    ids=["passed", "translated", "translated-for-openai"],
)


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch):
    for name in {*CA_VARIABLES, "no_proxy", "all_proxy", *(n for n in os.environ if n.lower().endswith("_proxy"))}:
        monkeypatch.setenv(name, "")  # so that it is put back, whoever sets it
        monkeypatch.delenv(name)
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        assert NAME not in str(host), "the call did not take the HTTP proxy"
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    litellm.in_memory_llm_clients_cache.flush_cache()
    monkeypatch.setattr(litellm.llms.custom_httpx.http_handler, "_ssl_context_cache", {})
    yield
    litellm.in_memory_llm_clients_cache.flush_cache()


def write_certificate(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={path.stem}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName(NAME)])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(hosts, False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return path


@pytest.fixture
async def tls(rig, tmp_path):
    """The rig's provider, under a certificate of its own."""
    file = write_certificate(tmp_path / "ca.pem")
    (context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)).load_cert_chain(file)
    await web.TCPSite(rig.server, "127.0.0.1", 0, ssl_context=context).start()
    return SimpleNamespace(file=file, port=rig.server.addresses[-1][1])


@pytest.fixture
async def http_proxy(rig, tls):
    """It wants a password, and keeps the first line of each request."""
    seen = []

    async def carry(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    async def serve(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        seen.append(head.decode().split(" HTTP/")[0])
        if base64.b64encode(f"me:{PASSWORD}".encode()) not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return writer.close()
        tunnels = head.startswith(b"CONNECT")
        answers, upstream = await asyncio.open_connection("127.0.0.1", rig.server.addresses[-1 if tunnels else 0][1])
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n") if tunnels else upstream.write(head)
        return await asyncio.gather(carry(reader, upstream), carry(answers, writer))

    server = await asyncio.start_server(serve, "127.0.0.1")
    yield SimpleNamespace(url=f"http://me:{PASSWORD}@127.0.0.1:{server.sockets[0].getsockname()[1]}", seen=seen)
    server.close()


@every_path
@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_call_to_loopback_bypasses_the_http_proxy(
    rig, tls, http_proxy, monkeypatch, api, model_name, entry, scheme
):
    for name, value in {"HTTP_PROXY": http_proxy.url, "HTTPS_PROXY": http_proxy.url, "NO_PROXY": ".corp"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.file))
    await rig.start(
        model_name, api_base=f"https://127.0.0.1:{tls.port}" if scheme == "https" else rig.provider_url, **entry
    )
    await rig.ask(api)
    assert http_proxy.seen == [] and ".corp" in os.environ["no_proxy"]


@every_path
@pytest.mark.parametrize(
    ("scheme", "variable"), [("http", "HTTP_PROXY"), ("https", "https_proxy"), ("https", "ALL_PROXY")]
)
async def test_a_call_to_a_provider_goes_through_the_http_proxy(
    rig, tls, http_proxy, tmp_path, monkeypatch, api, model_name, entry, scheme, variable
):
    (tmp_path / "netrc").write_text("default login me password other\n")
    for name, value in {variable: http_proxy.url, "SSL_CERT_FILE": tls.file, "NETRC": tmp_path / "netrc"}.items():
        monkeypatch.setenv(name, str(value))
    await rig.start(model_name, api_base=f"{scheme}://{NAME}/v1", **entry)
    await rig.ask(api)
    assert http_proxy.seen == [
        f"CONNECT {NAME}:443" if scheme == "https" else f"POST http://{NAME}/v1/chat/completions"
    ]
    assert rig.seen[0].headers["authorization"].startswith("Bearer ")


@every_path
async def test_a_socks_proxy_beside_the_http_proxy_is_ignored(
    rig, tls, http_proxy, monkeypatch, api, model_name, entry
):
    socks = http_proxy.url.replace("http:", "socks5:")
    for name, value in {"HTTPS_PROXY": http_proxy.url, "ALL_PROXY": socks, "SSL_CERT_FILE": tls.file}.items():
        monkeypatch.setenv(name, str(value))
    await rig.start(model_name, api_base=f"https://{NAME}/v1", **entry)
    await rig.ask(api)
    assert http_proxy.seen == [f"CONNECT {NAME}:443"]


@every_path
async def test_an_http_proxy_that_refuses_is_told_of_without_its_password(
    rig, http_proxy, monkeypatch, api, model_name, entry
):
    monkeypatch.setenv("HTTPS_PROXY", http_proxy.url.replace("me:", "nobody:"))
    await rig.start(model_name, api_base=f"https://{NAME}/v1", **entry)
    answer, row = await rig.post(*request_in(api)), await rig.recorded()
    assert "407" in row["metadata"]["error"] and PASSWORD not in json.dumps(row) + answer.raw.decode()


@every_path
@pytest.mark.parametrize("variable", [*CA_VARIABLES, None])
async def test_a_companys_certificate_is_trusted_by_each_usual_variable_whatever_the_others_name(
    rig, tls, tmp_path, monkeypatch, api, model_name, entry, variable
):
    for name in CA_VARIABLES:
        monkeypatch.setenv(name, str(tls.file if name == variable else write_certificate(tmp_path / "other.pem")))
    if variable == "SSL_CERT_DIR":
        subprocess.run([need("openssl"), "rehash", tmp_path], check=True, capture_output=True)
        monkeypatch.setenv(variable, str(tmp_path))
    await rig.start(model_name, api_base=f"https://127.0.0.1:{tls.port}/v1", **entry)
    answer, facts = await rig.post(*request_in(api)), (await rig.recorded())["metadata"]
    assert (answer.status, facts.get("provider_trouble")) == ((200, None) if variable else (502, "certificate"))


@pytest.mark.parametrize("name", ["missing.pem", "empty.pem"])
async def test_a_bundle_without_certificates_is_refused_by_name(rig, tmp_path, monkeypatch, name):
    (tmp_path / "empty.pem").touch()
    monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / name))
    with pytest.raises(InputError, match=f"CURL_CA_BUNDLE names .*{name}"):
        await rig.start("hosted_vllm/m")
