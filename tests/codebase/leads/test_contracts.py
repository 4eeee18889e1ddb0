import pytest

VAULT = """
contract Vault {{
    uint step; uint paidAt; uint[] queue; bool entered;
    mapping(address => Account) accounts;
    modifier fresh() {{ require(step == 0); _; }}
    function pay(Account memory copy, uint amount) external {modifier} returns (uint total) {{
        Account storage own = accounts[msg.sender];
        {body}
    }}
    function _settle() internal {{ _clear(); }}
    function _clear() internal {{ delete accounts[msg.sender]; }}
    function _stamp() internal {{ paidAt = block.timestamp; }}
    function _sum() internal view returns (uint) {{ return step; }}
}}
"""
CALL = '(bool ok,) = msg.sender.call{value: own.owed}("");\n'
REENTRANT = [
    f"require(step != 2); {CALL} step = 2;",
    f"{CALL} own.owed = 0;",
    f"{CALL} if (ok) {{ accounts[msg.sender].owed -= amount; }}",
    f"{CALL} delete accounts[msg.sender];",
    f"{CALL} step++;",
    f"{CALL} queue.pop();",
    f"{CALL} (total, own.owed) = (1, 0);",
    f"{CALL} _settle();",
    f"if (amount > 0) {{ {CALL} }} own.owed = 0;",
    f"{CALL} if (!ok) return 0; own.owed = 0;",
]
SAFE = [
    f"own.owed = 0; {CALL}",
    f"{CALL} total += amount; amount = 0; copy.owed = 0;",
    f"uint[] memory sums = new uint[](1); {CALL} sums[0] = 1;",
    f"{CALL} own = accounts[address(0)];",
    f"{CALL} paidAt = block.timestamp;",
    f"{CALL} total = _sum(); _stamp();",
    f"if (amount > 0) {{ {CALL} }} else {{ own.owed = 0; }}",
    f"if (amount > 0) {{ {CALL} return 1; }} own.owed = 0;",
    f"require(!entered); entered = true; {CALL} entered = false;",
]


def test_reentrancy_is_a_write_to_storage_that_can_follow_the_call(leads_in):
    cases = [*((body, "") for body in [*REENTRANT, *SAFE]), (f"{CALL} step = 1;", "fresh")]
    files = {f"V{n}.sol": VAULT.format(body=body, modifier=modifier) for n, (body, modifier) in enumerate(cases)}

    flagged = {lead.path for lead in leads_in(files) if lead.rule == "solidity/reentrancy"}

    assert [body for (body, _), path in zip(cases, files, strict=True) if path in flagged] == [*REENTRANT, cases[-1][0]]


@pytest.mark.parametrize(
    ("first", "is_open"),
    [
        ("Gate.pass();", False),
        ("LibDiamond.enforceIsContractOwner();", False),
        ("registry.requireListed(msg.sender);", False),
        ("Gate.note();", True),
    ],
)
def test_a_check_of_the_caller_counts_in_a_function_that_is_called(leads_in, first, is_open):
    files = {
        "Gate.sol": """
library Gate {
    function pass() internal view { compare(); }
    function compare() private view { if (msg.sender != data().boss) revert(); }
    // Unlike pass, this has no msg.sender == boss.
    function note() internal { emit Seen(msg.sender); }
}
""",
        "F.sol": f'import "./Gate.sol";\ncontract F {{\nfunction setOracle(address n) external {{ {first} }} }}',
    }

    assert bool(leads_in(files)) == is_open
