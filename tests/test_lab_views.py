import pytest

from companion import calls, scripted
from companion.examples import calculator
from companion.lab import charts
from companion.lab.explorer import explore
from companion.lab.questions import Question
from companion.lab.sweep import sweep

ODD = r"Is $\oops{$ <b>odd</b>?"


@pytest.fixture(scope="module")
def trials():
    """Terse calls only for "Sum", and eager always calls."""

    def reply(request):
        eager = request["tools"][0]["function"]["description"] == "Always."
        return calls(calculator, expression="1") if eager or request["messages"][0]["content"] == "Sum" else "<i>No"

    questions = [Question("Sum", "calculator"), Question(ODD, "calculator"), Question("Hello")]
    styles = {"terse": {"calculator": "Maths."}, "eager": {"calculator": "Always."}}
    return sweep(scripted(reply, repeat=True), [calculator], questions, temperatures=[0, 1], descriptions=styles)


@pytest.mark.parametrize(
    ("draw", "said"),
    [
        (charts.rate_by_temperature, "terse, T = 1: 67% (21% to 94%)"),
        (charts.question_grid, "1 are always right, 0 never, and 2 sometimes"),
        (charts.failures, "eager, T = 0: 33% needless call; terse, T = 1: 33% no call"),
        (charts.paired_differences, "eager, T = 1: +50 (-100 to +100) points; eager, T = 1: needless calls 100%"),
        (charts.pass_k, "terse, T = 1: from 67% to 67% at k = 5"),
    ],
)
def test_each_chart_draws_and_says_what_it_shows(trials, draw, said):
    chart = draw(trials)
    assert said in chart.alt
    assert chart.caption.startswith("Scripted runs, not a real model") and "N = 3" in chart.caption
    assert "K = 5" in chart.caption and chart.png().startswith(b"\x89PNG")


def test_a_condition_that_got_no_reply_is_shown_as_such_and_not_as_failure(trials):
    lost = trials.copy()
    lost.loc[lost.description == "eager", ["outcome", "correct"]] = ["not recorded", None]
    grid = charts.question_grid(lost)
    assert "2 are always right, 1 never" in grid.alt and "18 of 36 trials got no reply" in grid.caption and grid.png()
    assert "eager, T = 0: 100% not recorded" in charts.failures(lost).alt
    assert "eager" not in charts.rate_by_temperature(lost).alt + charts.paired_differences(lost).alt


def test_a_chart_that_the_trials_cannot_fill_says_why(trials):
    with pytest.raises(ValueError, match="needs repeats"):
        charts.pass_k(trials[trials.temperature == 0])
    with pytest.raises(ValueError, match="compares a baseline"):
        charts.paired_differences(trials, baseline="plain")
    with pytest.raises(ValueError, match="nothing to chart"):
        charts.question_grid(trials.head(0))


def test_the_explorer_shows_the_runs_of_the_chosen_cell(trials):
    question, temperature, description, page = explore(trials).children
    question.value, temperature.value = ODD, 1.0
    assert "0 of 5 correct" in page.value and page.value.count("&lt;i&gt;No") == 5 and "<b>odd" not in page.value
    description.value = "eager"
    assert "5 of 5 correct" in page.value and "Expected: calculator" in page.value
    assert "Held back" not in page.value and "max_steps" not in page.value  # only the first call was asked for
