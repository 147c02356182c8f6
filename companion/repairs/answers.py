"""Get an answer out of the results, and check it against them."""

from companion.core.fixes import Fix, Tools
from companion.core.run import Call, Run, Stop
from companion.repairs import reading

FAILURES = ("tool_error", "exception", "timeout", "outcome_unknown", "denied", "blocked")

# The course model is very sensitive to these words. Asked only to "answer briefly", it leaves the figure out.
_FROM_FACTS = "Answer in one sentence, quoting the figure that matters: {}"
# Put a yes-or-no question to it, and it says yes, whatever the facts that it goes on to quote.
_REPORT = (
    "Someone wants to know this: {}\n"
    "Do not answer it. In one sentence, tell them what the facts say, with the figure that matters."
)
_CAREFULLY = "Answer in one sentence. If the facts do not say, say that you could not find it: {}"
_AFTER_FAILURE = "In one sentence, say that you could not do this, and why: {}"
_PARTLY_FAILED = "Answer what you can from the facts, and say what failed: {}"


def answer_on_repeat(run: Run, tools: Tools) -> Fix | None:
    """The model repeats itself, so withdraw the tools and ask for an answer from the results."""
    if not reading.is_repeat(run) or run.steps[-1].repair == "answer_on_repeat":
        return None
    return from_results(run, "The model repeated a call.")


def check_answer(run: Run, tools: Tools) -> Fix | Stop | None:
    """An answer that invents a figure or hides a failure gets one more try."""
    last = run.steps[-1]
    if last.calls or last.notice or last.fault not in (None, "empty_reply", "leaked_call") or not _facts(run):
        return None
    if last.fault:
        stop = Stop(last.fault, "The reply is not an answer.")
    elif (failed := failures(run)) and not reading.admits(last.text):
        stop = Stop("hidden_failure", f"The answer does not say that {failed[-1].name} failed.")
    elif invented := reading.invented_figures(run):
        stop = Stop("unsupported_answer", f"No tool and no user gave these figures: {'; '.join(invented)}.")
    elif reading.dodges(last.text) and not failed and not reading.news(run):
        stop = Stop("needs_person", "The model has the results, and does not answer.")
    else:
        return None
    return stop if reading.times_used(run, "check_answer") else from_results(run, stop.detail)


def failures(run: Run) -> list[Call]:
    """Failures that the user should hear of. Rejected arguments and cut results are not failures."""
    calls = run.calls

    def made_good(failed: Call, place: int) -> bool:
        worked_before = [call for call in calls[:place] if not call.error]
        was_guess = not failed.side_effect and not reading.quotes_user(failed, run)
        for later in (call for call in calls[place:] if not call.error and not any(map(call.same_as, worked_before))):
            if later.name == failed.name and (later.same_as(failed) or not reading.quotes_user(later, run)):
                return True  # a retry, or another spelling
            if was_guess or (not failed.side_effect and reading.values(later) == reading.values(failed)):
                return True  # the right value, or the right tool for it
        return was_guess and any(call.name == failed.name for call in worked_before)

    return [call for place, call in enumerate(calls) if call.error in FAILURES and not made_good(call, place)]


def _facts(run: Run) -> list[str]:
    failed = failures(run)
    calls = [call for call in run.all_calls if not call.error or call in failed]
    calls = calls or [call for call in run.calls if call.error == "invalid_arguments"][-1:]

    def fact(call: Call) -> str:
        # Two results of one tool can be told apart only by what was asked.
        has_twin = any(other.name == call.name and not other.same_as(call) for other in calls)
        asked = f"{call.name}({', '.join(map(str, reading.values(call)))})" if has_twin else call.name
        if call.error:
            return f"{asked} failed: {call.message}"
        return call.result if call.result.startswith("{") and not has_twin else f"{asked}: {call.result}"

    return list(dict.fromkeys(map(fact, calls)))


def from_results(run: Run, why: str) -> Fix | None:
    """A fresh, short conversation. Given the old one without its tools, a small model echoes the JSON."""
    if not (facts := _facts(run)):
        return None
    if failures(run) or not reading.returned(run):
        ask = _PARTLY_FAILED if reading.returned(run) and reading.has_parts(run.prompt) else _AFTER_FAILURE
    elif run.steps[-1].repair and not run.steps[-1].calls:
        ask = _CAREFULLY
    else:
        ask = _REPORT if reading.is_yes_or_no(run.prompt) else _FROM_FACTS
    earlier = [f"Earlier question: {turn.prompt}" for turn in run.earlier[-3:]]
    lines = [*earlier, "Facts:", *facts, "", ask.format(run.prompt)]
    return Fix(f"{why} It is asked to answer from the results, with no tools.", prompt="\n".join(lines))
