import pytest
from openpyxl import Workbook

from companion.examples import Shop
from companion.lab.questions import Question, read_questions
from companion.studies import reliability

HEADER = "question,expected_tool,expected_arguments\n"
CLEAN = HEADER + '"Đà Nẵng; DH1001, please",lookup_order,"{""order_id"": ""DH1001""}"\nHello,,\n'
MEANT = [Question("Đà Nẵng; DH1001, please", "lookup_order", {"order_id": "DH1001"}), Question("Hello")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="questions.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_questions(tmp_path / name, Shop().tools)

    return read


def separated(by):
    return by.join(CLEAN.replace(", please", "\0").split(",")).replace("\0", ", please")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        separated(";"),
        separated("\t"),
        CLEAN.replace(" please", "\xa0please"),
        separated(", "),
        "sep=;\n" + separated(";"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(HEADER, "Question,EXPECTED TOOL , Expected-Arguments\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        'Our "best" questions,,\n\n' + CLEAN,
        CLEAN.replace("Hello", HEADER + "Hello"),
        CLEAN.replace("arguments\n", "arguments,notes\n"),
    ],
)
def test_untidy_files_read_like_a_clean_one(read, text):
    assert read(text) == MEANT


def test_a_workbook_reads_as_it_was_typed(tmp_path):
    book = Workbook()
    sheet = book.create_sheet()
    for row in (["Title"], [], ["Question", "Expected tool", "Expected answer"], ["Fee?", "shipping_fee", 42500.0]):
        sheet.append(row)
    sheet.append(["Rain?", None, 0.84])
    sheet["C5"].number_format = "0%"
    book.save(tmp_path / "q.xlsx")
    meant = [Question("Fee?", "shipping_fee", expected_answer="42500"), Question("Rain?", expected_answer="84%")]
    assert read_questions(tmp_path / "q.xlsx", Shop().tools) == meant


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN + "Hi,lookup,\n", "line 6: there is no tool 'lookup'. The tools are: lookup_order"),
        (HEADER + '"Two\nlines",,\n,refund,\nHi,nope,\n', "(?s)line 4: the question is empty.*line 5: there is no"),
        (HEADER + "Hi,refund,DH1001\n", "line 2: expected_arguments must be like"),
        (HEADER + "Hi,refund,{'order': 1}\n", "line 2: refund has no argument 'order'"),
        (HEADER + "Hi,,{'order': 1}\n", "line 2: it expects arguments, but no tool"),
        (HEADER + "Hi,,\nHi,,\n", "line 3: the same question is on line 2"),
        (HEADER + "Hi, you, there, now,,\n", "line 2: it has more cells"),
        (HEADER + "Hi;refund;\n", "line 2: it ends before the column expected_tool"),
        (HEADER + 'Hi,,"{}\nBye,,\n', "line 2: a quotation mark is not closed"),
        ("question,expected_tool,tools\nHi,refund,lookup_order\n", "line 2: it expects refund, which is not among"),
        ("question,expected_tool,expected_argument\n", "Name it expected_arguments"),
        ("question,expected_tool,Question\n", "two columns are named question"),
        ("prompt,tool\nHi,\n", "column names question and expected_tool"),
        (HEADER, "no questions"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param(b"x" * 5_000_001, "larger than", id="huge"),
    ],
)
def test_a_bad_file_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_damaged_workbook_names_the_cause(read):
    with pytest.raises(ValueError, match="cannot be read as an .xlsx"):
        read(CLEAN, "questions.xlsx")


def test_the_course_asks_forty_questions_and_describes_every_tool_in_every_style():
    assert len(reliability.QUESTIONS) >= 40
    assert {question.expected_tool for question in reliability.QUESTIONS} > {"", "calculator", "search_docs"}
    assert all(texts.keys() == {t.name for t in reliability.TOOLS} for texts in reliability.DESCRIPTIONS.values())


def test_the_lessons_keep_to_the_recordings_and_say_so_when_another_model_is_chosen(monkeypatch, capsys):
    monkeypatch.setenv("COMPANION_MODEL", "mine")
    assert reliability.recorded_model().source == "recorded"
    assert "recorded replies, not mine" in capsys.readouterr().out
