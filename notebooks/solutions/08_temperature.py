# %% 8.1
from math import comb


def pass_k(counts, k):
    return sum(comb(c, k) / comb(K, k) for c, K in counts) / len(counts)


check("8.1", pass_k)


# %% 8.2
def questions_needed(target):
    n = 1
    while wilson(n, n)[0] < target:
        n += 1
    return n


check("8.2", questions_needed)
