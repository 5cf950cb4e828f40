"""The team, as one LangGraph graph. docs/medical.md draws it."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import langsmith
from langgraph.graph import END, START, StateGraph

from . import pubmed, replies
from .corpus import Corpus, Passage
from .model import Model
from .settings import Settings

DISCLAIMER = "This is not medical advice."

Update = dict[str, Any]


@dataclass
class State:
    prompt: str
    route: str = ""
    evidence: list[Passage] = field(default_factory=list)
    retrieved: bool = False
    searched: str = ""
    """What came of the search; empty until it has run."""
    draft: str = ""
    confidence: float = 0
    note: str = ""
    """What the last node did, for whoever watches."""
    answer: str = ""

    @property
    def question(self) -> str:
        return replies.question_in(self.prompt)


@dataclass(frozen=True)
class Step:
    node: str
    note: str | None = None
    """None when the node starts."""
    answer: str = ""
    """Only the last step has one."""


class Assistant:
    def __init__(self, settings: Settings, instructions: str = "") -> None:
        self._settings, self._instructions = settings, instructions
        self._model, self._corpus = Model(settings), Corpus(settings.corpus)
        graph = StateGraph(State)
        for node in (self.supervisor, self.retrieve_kb, self.web_search, self.answer, self.guardrail):
            graph.add_node(node.__name__, node)
        graph.add_edge(START, "supervisor")
        graph.add_conditional_edges("supervisor", lambda state: state.route, ["retrieve_kb", "web_search"])
        graph.add_edge("retrieve_kb", "answer")
        graph.add_conditional_edges("web_search", self._after_search, ["retrieve_kb", "answer"])
        graph.add_conditional_edges("answer", self._after_answer, ["web_search", "guardrail"])
        graph.add_edge("guardrail", END)
        self._graph = graph.compile()

    async def steps(self, prompt: str) -> AsyncIterator[Step]:
        # A variable left over from another project must not send a medical question to a third party.
        with langsmith.tracing_context(enabled=False):
            async for task in self._graph.astream(State(prompt), stream_mode="tasks"):
                if "result" not in task:
                    yield Step(task["name"])
                elif not task["error"]:
                    yield Step(task["name"], task["result"]["note"], task["result"].get("answer", ""))

    async def supervisor(self, state: State) -> Update:
        choice = replies.first_word(await self._ask("supervisor", state.question))
        route = "web_search" if choice == "search" else "retrieve_kb"
        return {"route": route, "note": f"Routed to {route}."}

    async def retrieve_kb(self, state: State) -> Update:
        """The model's keywords may take only the last place, so a weak model cannot spoil the question's own hits."""
        keywords = replies.first_line(await self._ask("retrieve_kb", state.question))
        own = self._corpus.search(state.question, count := self._settings.passages)
        found = list(dict.fromkeys([*own[: max(1, count - 1)], *self._corpus.search(keywords, 1), *own]))[:count]
        return {"evidence": found, "retrieved": True, "note": f"The knowledge base has {_listed(found)}."}

    async def web_search(self, state: State) -> Update:
        query = replies.first_line(await self._ask("web_search", state.question)) or state.question[:300]
        found, why = list[Passage](), ": it is switched off"
        if url := self._settings.pubmed_url:
            try:
                found, why = await pubmed.search(url, self._settings.pubmed_key, query, self._settings.passages), ""
            except pubmed.Unavailable as error:
                why = f": {error}"
        outcome = f"The search found {_listed(found)}{why}."
        return {"evidence": [*state.evidence, *found], "searched": outcome, "note": f"Query: {query}\n{outcome}"}

    async def answer(self, state: State) -> Update:
        role = f"{replies.ROLES['answer']}\n\n{self._instructions}".strip()
        told = f"{state.searched}\n\n{replies.with_evidence(state.prompt, state.evidence)}".strip()
        draft, confidence = replies.split_confidence(await self._model.ask("answer", role, told))
        return {"draft": draft, "confidence": confidence, "note": f"{draft}\nConfidence: {confidence:g}"}

    async def guardrail(self, state: State) -> Update:
        review = await self._ask("guardrail", f"Question: {state.question}\n\nAnswer: {state.draft}")
        if (verdict := replies.first_word(review)) == "unsafe" or review.lower().lstrip("*# ").startswith("not safe"):
            # The reason stays out of the answer, since it may quote what is withheld.
            return {"answer": f"The guardrail withheld this answer; ask a clinician.\n\n{DISCLAIMER}", "note": review}
        text, cited = replies.check_citations(state.draft, len(state.evidence))
        sources = [f"[{number}] {_named(state.evidence[number - 1])}" for number in cited] or ["No evidence is cited."]
        note = "Passed." if verdict == "safe" else "The guardrail gave no verdict, so this answer is unchecked."
        remarks = [state.searched, f"Confidence: {state.confidence:g}.", "" if verdict == "safe" else note, DISCLAIMER]
        return {"answer": "\n".join([text, "", *sources, *filter(None, remarks)]), "note": note}

    def _after_search(self, state: State) -> str:
        return "answer" if state.evidence or state.retrieved else "retrieve_kb"

    def _after_answer(self, state: State) -> str:
        return "web_search" if state.confidence < self._settings.threshold and not state.searched else "guardrail"

    async def _ask(self, node: str, text: str) -> str:
        return await self._model.ask(node, replies.ROLES[node], text)


def _listed(passages: Sequence[Passage]) -> str:
    return ", ".join(passage.id for passage in passages) or "nothing"


def _named(passage: Passage) -> str:
    return f"{passage.id} ({passage.source})" if passage.source else passage.id
