"""The two parts of the benchmark. The repairs were tuned on one, and are judged on the other."""

from benchmarks import unseen
from companion.studies import task_sets

PARTS = {"unseen": unseen.SETS, "development": task_sets.SETS}
