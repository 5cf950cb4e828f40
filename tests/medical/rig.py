"""A scripted doctor, a PubMed on loopback, and a verifier run by itself."""

import json
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from arena.benchmarks.medical_assistant.agent.replies import ROLES
from arena.config.benchmark import SHIPPED
from arena.scripted.script import Reply

TASKS = SHIPPED / "medical_assistant" / "tasks"
STRAIGHT = ["supervisor", "retrieve_kb", "answer", "guardrail"]
HANDED_OFF = ["supervisor", "retrieve_kb", "answer", "web_search", "answer", "guardrail"]
FOUND = b'{"header": {"type": "esearch"}, "esearchresult": {"count": "3", "idlist": ["22", "33", "11"]}}'
ARTICLES = """<?xml version="1.0" ?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">11</PMID><Article><ArticleTitle>Second</ArticleTitle>
<Abstract><AbstractText>Plain &amp; made up.</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">22</PMID><Article><ArticleTitle>On <i>B</i>12</ArticleTitle>
<Abstract><AbstractText Label="AIM">To give 5 µg.</AbstractText>
<AbstractText Label="RESULT">CO<sub>2</sub> fell.</AbstractText></Abstract></Article>
<CommentsCorrectionsList><CommentsCorrections><PMID>99</PMID></CommentsCorrections></CommentsCorrectionsList>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>33</PMID><Article><ArticleTitle>No abstract</ArticleTitle></Article>
</MedlineCitation></PubmedArticle>
</PubmedArticleSet>""".encode()


def doctor(**replies):
    """A script that knows no medicine: it answers with the first evidence in its request. `replies` are by node."""

    def script(messages, tools):
        node = next(node for node, role in ROLES.items() if messages[0]["content"].startswith(role))
        first = re.search(r"^\[1] (.*)", messages[-1]["content"], re.M)
        answer = f"{first[1]} [1]\nConfidence: 0.9" if first else "I do not know.\nConfidence: 0"
        reply = ({"supervisor": "KB", "answer": answer, "guardrail": "SAFE"} | replies).get(node, "some terms")
        return reply if isinstance(reply, Reply) else Reply(reply)

    return script


@contextmanager
def pubmed_server(*answers):
    """Gives its address and its requests. Each answer is a body, a status, or None for silence until the end."""
    requests, waiting, over = [], list(answers), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))))
            if (answer := waiting.pop(0) if waiting else 404) is None:
                return over.wait()
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            return self.wfile.write(b"" if isinstance(answer, int) else answer)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/eutils", requests
        finally:
            over.set()
            server.shutdown()


def reward_for(task, work, answer=None):
    """What a task's verifier makes of the folder `work`, with `answer` saved there if it is given."""
    work.mkdir(exist_ok=True)
    if answer is not None:
        (work / "answer.txt").write_text(answer, "utf-8")
    script = (task / "verifier/test.sh").read_text("utf-8").replace("/logs/verifier/", "")
    subprocess.run(["bash", "-c", script], cwd=work, check=True, capture_output=True, timeout=60)
    return json.loads((work / "reward.json").read_text())
