# %% 11.1
from companion.exercises import check


def failure_rates(log):
    outcomes = {}
    for line in log:
        if line["event"] == "tool_call" and line["error"] != "needs_approval":
            outcomes.setdefault(line["tool"], []).append(line["success"])
    return {tool: results.count(False) / len(results) for tool, results in outcomes.items()}


check("11.1", failure_rates)


# %% 11.2
def answered_after_failure(log):
    last_succeeded = {
        line["run_id"]: line["success"] for line in log if line["event"] == "tool_call"
    }
    answered = {
        line["run_id"]
        for line in log
        if line["event"] == "run_end" and line["stop"] == "final"
    }
    return {run_id for run_id in answered if not last_succeeded.get(run_id, True)}


check("11.2", answered_after_failure)


# %% 11.3
def shareable(record):
    copy = {
        name: value
        for name, value in record.items()
        if name not in ("result_summary", "answer", "detail")
    }
    if copy.get("arguments"):
        copy["arguments"] = {
            name: value if name == "order_id" else "hidden"
            for name, value in copy["arguments"].items()
        }
    return copy


check("11.3", shareable)
