# %% 6.1 approves any small write
check("6.1", lambda call: call.arguments["amount_vnd"] <= 50_000)

# %% 6.1 answers in words
check("6.1", lambda call: "yes" if call.arguments["amount_vnd"] <= 50_000 else "no")


# %% 6.2 ignores a changed amount
def pay(ledger, seen, key, amount):
    if key not in seen:
        ledger.append(amount)
        seen[key] = len(ledger)
    return seen[key]


check("6.2", pay)


# %% 6.2 finds the receipt by its amount
def pay(ledger, seen, key, amount):
    if key not in seen:
        seen[key] = amount
        ledger.append(amount)
        return len(ledger)
    return ledger.index(amount) + 1


check("6.2", pay)
