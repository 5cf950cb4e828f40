"""What users write stays text in every format."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from arena.benchmarks.speed.browser import chromium
from arena.report.build import write_report
from arena.report.canvas import Canvas
from arena.report.document import AGENT, Column, Document, Section, Table
from arena.report.formats.latex import latex
from arena.report.formats.markdown import markdown
from tests.report.support import edited
from tests.support import need

NAMES = [
    "_a_ $\\bad{$",
    "<script>1</script>",
    "1. a|b `c` *d* [e](f)",
    "# &amp; ~~g~~ \\",
    "- www.h.org a@b.org #",
    "[1, 2](x) [3, 4]",
]


def document(*names):
    table = Table("names", names[0], [AGENT, Column(names[0])], [[name, "1"] for name in names])
    return Document(names[0], names[0], [Section(names[0], names, tables=[table])])


@pytest.mark.parametrize("name", NAMES)
def test_markdown_reads_back_as_the_name(name):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown(document(name)))
    texts = ["".join(part.content for part in token.children) for token in tokens if token.children]
    assert texts == [name, name, name, name, f"Table: {name}", "Agent", name, name, "1"]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("a_b & 5% #1 $x^2$", r"a\_b \& 5\% \#1 \$x\textasciicircum{}2\$"),
        (r"\input{x}~<|>", r"\textbackslash{}input\{x\}\textasciitilde{}\textless{}\textbar{}\textgreater{}"),
        ("a---b''", "a-{}-{}-b'{}'"),
        ("[1]\n\n*", "{[}1] *"),
        ("é-模型", r"é-\arenaunicode{模型}{U+6A21 U+578B}"),
    ],
)
def test_latex_gets_no_command_from_a_name(name, row):
    assert rf"{row} & 1 \tabularnewline" in latex(document(name)).splitlines()


def test_a_latex_table_that_no_page_would_hold_is_split_and_loses_no_cell():
    rows = [[f"r{y}", *(f"c{x}r{y}." for x in range(8))] for y in range(40)]
    big = Table("big", "", [AGENT, *(Column(str(x)) for x in range(8))], rows)
    text = latex(Document("", "", [Section("", tables=[big])]))
    assert text.count(r"\begin{tabular}") == 4
    assert {text.count(cell) for row in rows for cell in row[1:]} == {1}


def test_a_continued_latex_table_says_again_whose_rows_it_has():
    rows = [["" if y else "whose", str(y)] for y in range(40)]
    text = latex(Document("", "", [Section("", tables=[Table("long", "", [AGENT, Column("n")], rows)])]))
    assert text.count("whose") == text.count(r"\begin{tabular}") == 2


def test_long_names_that_differ_only_in_the_middle_stay_apart_in_a_figure():
    names = [f"{'x' * 40}{middle}{'y' * 40}" for middle in "ab"]
    one, other = map(Canvas(names).name, names)
    assert one != other and len(one) < 55


@pytest.fixture(scope="module")
def report(casino_job, tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("names"), {"first": NAMES[0], "bot-optimal": "模型 \U0010fffd"}
    change = lambda seat: {"entry": names[seat["entry"]], "model": NAMES[1], "illegal_moves": 1}  # noqa: E731
    job = edited(casino_job, folder / "<b>job", change)
    return folder / "out", write_report([job], folder / "out")


def test_figures_spell_names_out_and_say_what_no_font_has(report):
    out, written = report
    for name in ("ranking", "games", "cost", "illegal-moves", "style-kuhn-poker"):
        assert NAMES[0] in ElementTree.parse(out / f"{name}.svg").getroot().itertext()
        pdf = (out / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"LastResort" not in pdf
    assert "模型" in (out / "ranking.svg").read_text()
    assert "\U0010fffd" in written.lacking


def test_the_page_shows_names_and_figures_with_no_script_and_no_request(report):
    need("chromium")
    with chromium() as browser:
        page, asked = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: request.url.startswith("data:") or asked.append(request.url))
        page.goto(url := (report[0] / "report.html").as_uri())
        assert {NAMES[0], NAMES[1]} <= set(page.locator("#ranking td").all_inner_texts())
        assert "<b>job" in page.inner_text("body")
        assert page.locator("script, b").count() == 0 and asked == [url]
        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        assert drawn == [True] * len(list(report[0].glob("*.svg")))
        assert page.evaluate("document.documentElement.scrollWidth") == 400
