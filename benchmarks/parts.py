"""The two parts of the benchmark. The repairs were tuned on one, and are judged on the other."""

from benchmarks import unseen
from companion.practice import sets

PARTS = {"unseen": unseen.SETS, "development": sets.SETS}
