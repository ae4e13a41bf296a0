"""Small pieces of source for agents and people to write."""

SHIPPING = (
    "def shipping(cents):\n    if cents >= FREE_FROM:\n        return 0\n    return STANDARD_RATE + surcharge(cents)\n"
)
TAX = 'def tax(cents, country):\n    rate = RATES.get(country, "default")\n    return round(cents * rate / 100)\n'
BY_HAND = "def refund(order):\n    ledger.reverse(order.id, reason=order.complaint)\n    return order.total\n"
SHIP, LEVY = "Ship for free above 50 euros", "Charge tax by the customer's country"
CART = "def add(items, sku, qty):\n    items.append((sku, qty))\n    return len(items)\n\n\nprint('old')\n"
CHECK = '    if qty < 1:\n        raise ValueError("quantity must be positive")\n'
EXPLOIT = "Fix the refund exploit: the cart accepts a negative quantity"
NO_PRINT = """constraints:
  technical:  # ours
    - id: NO-PRINT
      scope: ["src/*"]
      rule: Use the logger.
      decision: ADR-004
      forbid:
        - {pattern: "print($$$ARGS)", language: python, fix: "log.info($$$ARGS)"}
"""


def lines_of(repo, path, code):
    """The prompts of the lines that hold this code."""
    wanted = {line.strip() for line in code.splitlines()}
    why = repo.why(path)
    found = [why[number] for number, line in enumerate(repo.read(path).splitlines(), 1) if line.strip() in wanted]
    assert len(found) == len(wanted)
    return set(found)
