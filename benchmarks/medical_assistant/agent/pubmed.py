"""A client for PubMed's E-utilities: ESearch finds the articles, and EFetch gives their abstracts."""

import asyncio
import json
from xml.etree import ElementTree

import httpx

from .corpus import Passage

LIMIT = 30
"""Seconds for a whole search."""
PAUSE = 0.34
"""NCBI allows three requests a second without a key."""
ATTEMPTS = 3
MAX_BYTES = 8 << 20


class Unavailable(Exception):
    """Its text never holds the address, which may hold a key."""


async def search(url: str, key: str, query: str, count: int) -> list[Passage]:
    """The most relevant articles that have an abstract."""
    always = {"db": "pubmed", "tool": "arena-medical-assistant"} | ({"api_key": key} if key else {})
    try:
        async with asyncio.timeout(LIMIT), httpx.AsyncClient(base_url=url, params=always, timeout=None) as http:
            found = await _get(http, "esearch.fcgi", term=query, retmax=str(count), sort="relevance", retmode="json")
            if not (ids := json.loads(found)["esearchresult"]["idlist"][:count]):
                return []
            await asyncio.sleep(PAUSE)
            articles = ElementTree.fromstring(await _get(http, "efetch.fcgi", id=",".join(ids), retmode="xml"))
    except TimeoutError:
        raise Unavailable(f"PubMed did not answer in {LIMIT} s") from None
    except (httpx.HTTPError, httpx.InvalidURL):
        raise Unavailable("PubMed cannot be reached") from None
    except (ValueError, LookupError, TypeError, RecursionError, ElementTree.ParseError):
        raise Unavailable("PubMed's answer cannot be read") from None
    passages = {_text(article.find(".//PMID")): _passage(article) for article in articles}
    return [passages[pmid] for pmid in ids if pmid in passages and passages[pmid].text]


async def _get(http: httpx.AsyncClient, tool: str, **params: str) -> bytes:
    for attempt in range(ATTEMPTS):
        await asyncio.sleep(PAUSE * 3 * attempt)
        async with http.stream("GET", tool, params=http.params.merge(params)) as response:
            if response.is_success:
                body = bytearray()
                async for piece in response.aiter_bytes():
                    body += piece
                    if len(body) > MAX_BYTES:
                        raise Unavailable(f"PubMed's answer is over {MAX_BYTES >> 20} MiB")
                return bytes(body)
        if response.status_code != 429 and not response.is_server_error:
            break
    raise Unavailable(f"PubMed answered with status {response.status_code}")


def _passage(article: ElementTree.Element) -> Passage:
    parts = article.findall(".//Abstract/AbstractText")
    text = " ".join(": ".join(filter(None, (part.get("Label"), _text(part)))) for part in parts)
    return Passage(f"PMID {_text(article.find('.//PMID'))}", text, _text(article.find(".//ArticleTitle")), "PubMed")


def _text(element: ElementTree.Element | None) -> str:
    """Titles and abstracts hold markup, such as <i> and <sub>."""
    return "" if element is None else " ".join("".join(element.itertext()).split())
