import pytest

from companion import ToolError
from companion.examples import calculator


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("12 * (3 + 4)", 84),
        ("0.1 + 0.2", 0.3),
        ("0.1 + 0.2 - 0.3", 0),
        ("1 / 3 * 3", 1),
        ("2 / 3", 0.666666666666667),
        ("123456789123456789 * 987654321 / 3", 123456789123456789 * 329218107),
        ("2 * 3^2", 18),
        ("2 ** -2", 0.25),
        ("2**0.5 * 2**0.5", 2.0),
        ("-7 // 2 + -7 % 3", -2),
        (" 6 × 7\n÷ 2", 21),
        ("1000 * 1.05**360", pytest.approx(1000 * 1.05**360)),
    ],
)
def test_arithmetic(expression, result):
    reply = calculator(expression)
    assert reply == {"expression": expression, "result": result}
    assert isinstance(reply["result"], int) == isinstance(result, int)


REFUSED = {
    "too large": [
        "9**9**9**9",
        "9^9^9",
        "(9**999)**999",
        "0.5**-1e9",
        "9**99*" * 40 + "9",
        "1e999",
        "9**999.5",
    ],
    "close to zero": ["2**-9000"],
    "longer than 300": ["1+" * 500_000 + "1"],
    "nested": ["(" * 21 + "1" + ")" * 21],
    "divide by zero": ["1/0", "1%0", "1//0", "0**-1"],
    "not a real number": ["(-8)**0.5"],
    "only numbers": [
        "",
        "__import__('os')",
        "'a'*9",
        "1,234*2",
        "True+1",
        "1<<99",
        "2(3)",
        "e",
        "...",
        "1 .e",
        "5%",
    ],
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals_name_the_cause(reason):
    for expression in REFUSED[reason]:
        with pytest.raises(ToolError, match=reason):
            calculator(expression)


def test_the_longest_chain_of_signs_does_not_exhaust_the_stack():
    assert calculator("-" * 299 + "1")["result"] == -1
