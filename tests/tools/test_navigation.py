import re

import pytest

FILES = {
    "shop/orders.py": """\
from flask import Flask

from .billing import Card, refund

app = Flask(__name__)


@app.post("/cancel")
def cancel(order):
    amount = order.total
    return refund(Card(), amount)


def retry(gateway):
    return gateway.charge(1)
""",
    "shop/billing.py": """\
class Card:
    def charge(self, amount):
        return "card body"


class GiftCard(Card):
    def charge(self, amount):
        return "gift body"


def refund(card: Card, amount):
    return card.charge(-amount)


def unused():
    pass
""",
    "contracts/Vault.sol": """\
contract Owned {
    address owner;
    modifier onlyOwner() {
        require(msg.sender == owner);
        _;
    }
}

contract Vault is Owned {
    uint total;

    function sweep(address payable to) external onlyOwner {
        total = 0;
        pay(to);
        to.call{value: 1}("");
    }

    function pay(address to) internal {}

    function pay(address to, uint amount) internal {}
}
""",
    "contracts/pool.vy": "@external\ndef drain():\n    pass\n",
    "many/calls.py": "def hub():\n    pass\n"
    + "".join(f"def spoke_{number}_of_a_wide_module(first, second):\n    hub()\n" for number in range(700)),
    "many/other.py": "class Other:\n    def method(self):\n        pass\n",
    "tests/test_billing.py": "from shop.billing import refund\n\n\ndef test_refund():\n    refund(None, 1)\n",
}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, lane_on):
    root = tmp_path_factory.mktemp("indexed")
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    return lane_on(root)


@pytest.fixture
def lane(indexed):
    return indexed.afresh()


async def test_the_map_puts_the_lanes_own_scope_first(indexed):
    text = await indexed.afresh(scope={"shop/orders.py"})("list_modules")

    assert re.search(
        r"Your scope.*orders\.py 15; 1 entry point.*rest.*Vault\.sol.*not in scope.*tests/", text, re.DOTALL
    )


async def test_outlines_give_signatures_and_facts_but_no_bodies(lane):
    module = await lane("get_module_skeletons", module="shop")
    contract = await lane("get_skeleton", path="contracts/Vault.sol")

    assert "11-12 def refund(card: Card, amount)" in module
    assert re.search(r"def cancel.*entry point.*app\.post", module)
    assert "body" not in module
    assert re.search(r"12-16 function sweep.*external onlyOwner.*writes: total.*calls out: to\.call", contract)
    assert not list(lane.seen)


async def test_a_large_folder_gives_names_and_a_large_file_pages(lane):
    names = "".join(await lane.pages("get_module_skeletons", module="many"))
    signatures = "".join(await lane.pages("get_skeleton", path="many/calls.py"))

    assert "first, second" not in names
    assert "Other: method" in names
    for text in (names, signatures):
        assert re.findall(r"spoke_(\d+)_", text) == [str(number) for number in range(700)]


async def test_a_file_with_no_parser_can_still_be_listed_read_searched_and_reported(lane):
    assert "pool.vy, 3 lines" in await lane("get_module_skeletons", module="contracts")
    assert "read_file" in await lane("get_skeleton", path="contracts/pool.vy")
    assert "search_code" in await lane.error("read_method", name="drain")
    assert "2>\tdef drain" in await lane("search_code", pattern="drain")
    said = {"title": "Open drain", "description": "Anyone may call it.", "severity": "high", "quote": "def drain"}
    assert "Recorded" in await lane("report_finding", path="contracts/pool.vy", start_line=2, end_line=2, **said)


async def test_a_method_is_read_with_its_decorators_and_overloads(lane):
    await lane("read_method", name="cancel")
    assert lane.shown == {("shop/orders.py", line) for line in range(8, 12)}

    assert list(lane.rows(await lane("read_method", name="Vault.pay"))) == [18, 20]
    assert list(lane.rows(await lane("read_method", name="pay", path="contracts/Vault.sol:20"))) == [20]


async def test_each_candidate_for_an_ambiguous_name_can_be_given_back(lane):
    candidates = re.findall(r"^  (\S+) (\S+)", await lane.error("read_method", name="charge"), re.MULTILINE)

    assert [name for _, name in candidates] == ["Card.charge", "GiftCard.charge"]
    for (place, name), body in zip(candidates, ["card body", "gift body"], strict=True):
        assert body in await lane("read_method", name="charge", path=place)
        assert body in await lane("read_method", name=name)


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("get_callers", {"name": "refnud"}, "Nearest: refund"),
        ("get_callees", {"name": "refund", "path": "shop/orders.py"}, "shop/billing.py:11"),
        ("get_module_skeletons", {"module": "contract"}, "Nearest: contracts/"),
        ("get_skeleton", {"path": "shop/orders.py", "offset": 50}, "Lower `offset`"),
    ],
)
async def test_a_near_miss_names_what_was_meant(lane, tool, arguments, advice):
    assert advice in await lane.error(tool, **arguments)


async def test_search_hits_name_their_function(lane):
    text = await lane("search_code", pattern="gift body|import Flask", context_lines=0)

    assert text.split("\n") == [
        "File shop/billing.py",
        "in GiftCard.charge",
        '8>\t        return "gift body"',
        "File shop/orders.py",
        "1>\tfrom flask import Flask",
    ]


async def test_callers_are_labelled_and_none_by_that_name_is_left_out(lane):
    base = await lane("get_callers", name="Card.charge")
    override = await lane("get_callers", name="GiftCard.charge")

    assert re.search(r"Resolved.*in refund\n12>.*(Possible|Unresolved).*in retry\n15>", base, re.DOTALL)
    assert re.search(r"Possible.*in refund\n12>", override, re.DOTALL)
    assert "Resolved" not in override
    assert "none found" in await lane("get_callers", name="unused")
    assert "entry point" in await lane("get_callers", name="cancel")


async def test_a_call_that_could_be_to_many_functions_is_shown_as_unresolved(lane_with):
    classes = "".join(f"class Store{number}:\n    def purge(self):\n        pass\n" for number in range(9))
    lane = lane_with({"stores.py": classes, "job.py": "def clean(store):\n    store.purge()\n"})

    assert re.search(r"Unresolved.*in clean\n2>", await lane("get_callers", name="Store4.purge"), re.DOTALL)


async def test_every_caller_can_be_reached_by_paging(lane):
    pages = await lane.pages("get_callers", name="hub")

    assert [line for page in pages for line in lane.rows(page)] == list(range(4, 1403, 2))


async def test_callees_come_with_place_signature_and_certainty(lane):
    text = await lane("get_callees", name="refund")

    assert re.search(r" 12: def charge\(self, amount\) \(line 2 in Card\)", text)
    assert "(shop/billing.py:11)" in await lane("get_callees", name="cancel")
    assert re.search(r" 12 possible: def charge.* \(line 7 in GiftCard\)", text)


async def test_one_call_gives_the_function_its_guards_callers_and_callees(lane):
    contract = await lane("investigate_method", name="sweep")
    function = await lane("investigate_method", name="refund")

    assert "require(msg.sender == owner);" in contract
    assert " 14: function pay(address to) internal" in contract
    assert "in cancel (entry point)\n9\tdef cancel(order):\n10\t    amount = order.total\n11>" in function
    assert "[1 more outside the scope: get_callers with offset=1]" in function
    assert "test_refund" in await lane("get_callers", name="refund", offset=1)


async def test_decorators_and_middleware_are_shown_as_guards(lane_with):
    lane = lane_with(
        {
            "guards.py": "def role(name):\n    return has_role(name)\n",
            "other.py": "def role():\n    return unrelated()\n",
            "views.py": "import guards\n\n\n@guards.role('staff')\ndef export(request):\n    pass\n",
            "auth.js": "exports.signedIn = function signedIn(req, res, next) {\n  if (req.user) next();\n};\n",
            "app.js": 'const app = require("express")();\nconst { signedIn } = require("./auth");\n'
            'function show(req, res) {}\napp.get("/orders", signedIn, show);\n',
        }
    )

    decorated = await lane("investigate_method", name="export")

    assert re.search(r"Guard role, guards\.py:1.*has_role", decorated, re.DOTALL)
    assert "unrelated" not in decorated
    assert re.search(r"Guard .*signedIn.*req\.user", await lane("investigate_method", name="show"), re.DOTALL)


async def test_an_outline_says_shared_guards_once_so_that_the_odd_one_stands_out(lane_with):
    filters = "".join(f"  before_action :prepare_something_number_{n}\n" for n in range(9))
    actions = "".join(f"  def {name}\n  end\n" for name in ("index", "show", "destroy"))
    filters += "  before_action :require_admin, only: [:destroy]\n"
    code = f"class OrdersController < ApplicationController\n{filters}{actions}end\n"
    lane = lane_with({"app/controllers/orders_controller.rb": code})

    rows = (await lane("get_skeleton", path="app/controllers/orders_controller.rb")).split("\n")

    assert re.match(" Every entry point .*number_8", rows[1])
    assert ["require_admin" in row for row in rows[-3:]] == [False, False, True]


async def test_a_search_shows_code_first_and_leaves_minified_files_for_the_next_page(lane_with):
    lane = lane_with({".ci.yml": "token: 1\n", "bundle.js": "var token=1;" * 900, "views.py": "token = 1\n"})

    first, second = await lane.pages("search_code", pattern="token")

    assert re.findall(r"^File (\S+)", first, re.MULTILINE) == ["views.py", ".ci.yml"]
    assert "1 more matches in minified files" in first
    assert second.startswith("File bundle.js")
