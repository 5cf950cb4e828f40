"""The knowledge base: passages in a JSON Lines file, ranked by BM25."""

import codecs
import json
import re
from dataclasses import dataclass
from pathlib import Path

import bm25s
import Stemmer

from .settings import BadInput

_ROW = 'write one object a line, such as {"id": "a1", "text": "..."}'


@dataclass(frozen=True)
class Passage:
    id: str
    text: str
    title: str = ""
    source: str = ""


class Corpus:
    def __init__(self, path: Path) -> None:
        self._passages, self._stemmer = _read(path), Stemmer.Stemmer("english")
        words = self._words([f"{passage.title} {passage.text}" for passage in self._passages])
        if not any(words):
            raise BadInput(f"{path}: there are no words to search; {_ROW}")
        self._index = bm25s.BM25()
        self._index.index(words, show_progress=False)

    def search(self, query: str, count: int) -> list[Passage]:
        """Best first. A passage that shares no word with the query is no evidence, and is left out."""
        if not (words := self._words([query])[0]):
            return []
        scores = self._index.get_scores(words)
        return [self._passages[row] for row in (-scores).argsort(kind="stable")[:count] if scores[row] > 0]

    def _words(self, texts: list[str]) -> list[list[str]]:
        return list(bm25s.tokenize(texts, stopwords="en", stemmer=self._stemmer, return_ids=False, show_progress=False))


def _read(path: Path) -> list[Passage]:
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except OSError as error:
        fix = "MEDICAL_CORPUS names the corpus, and a seat has only what its roster entry lists under `files`"
        raise BadInput(f"{path}: cannot be read: {error.strerror}; {fix}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise BadInput(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None
    passages: dict[str, Passage] = {}
    for number, row in enumerate(re.split(r"\r\n?|\n", text), 1):
        if row.strip():
            passage = _passage(row, f"{path}:{number}")
            if passages.setdefault(passage.id, passage) is not passage:
                raise BadInput(f"{path}:{number}: the id {passage.id!r:.60} is taken; give each passage its own")
    return list(passages.values())


def _passage(row: str, where: str) -> Passage:
    try:
        fields = {name.lower(): value for name, value in json.loads(row).items() if value is not None}
    except (ValueError, AttributeError, RecursionError):
        raise BadInput(f"{where}: this is no JSON object; {_ROW}") from None
    name, text = fields.get("id", fields.get("_id")), fields.get("text")
    if not (isinstance(name, str | int) and isinstance(text, str)):
        raise BadInput(f"{where}: a passage needs an id and a text; {_ROW}")
    return Passage(str(name), text, str(fields.get("title", "")), str(fields.get("source", "")))
