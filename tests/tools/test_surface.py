import pytest

pytestmark = pytest.mark.anyio

VIEWS = {
    "base.py": """class Page(LoginRequiredMixin, View):
    permission_classes = [IsStaff]
    def get(self, request):
        return render(request)
""",
    "views.py": """from base import Page
from store import erase
class Orders(Page):
    pass
class Users(Page):
    def get(self, request):
        return erase(request.GET.get("id"))
class Export(Page):
    permission_classes = []
""",
    "store.py": "def erase(key):\n    run(key)\ndef run(sql):\n    pass\ndef unused():\n    pass\n"
    + "".join(f"def f{n}(x):\n    x.y.get(1)\n" for n in range(9)),
    "tests/test_store.py": "from store import run\ndef main():\n    run(1)\n",
}
VAULT = {
    "IVault.sol": "interface IVault {\n function withdraw(uint a) external;\n}\n",
    "Vault.sol": """contract Vault {
    struct Account { uint debt; }
    mapping(address => uint) shares;
    mapping(address => Account) accounts;
    function pause() external onlyOwner {}
    function unpause() external onlyOwner {}
    function setFee() external onlyOwner {}
    function withdraw(uint a) external {
        // shares = 0
        require(shares[msg.sender] >= a);
        shares[msg.sender] -= a;
        seen[shares] = true;
    }
    function close(address who) external {
        require(msg.sender == keeper);
        delete shares[who];
        Account storage account = accounts[who];
        account.debt = 0;
    }
}
contract Other {
    uint shares;
    function reset() internal { shares = 0; }
}
""",
    "test/Mock.sol": "contract Mock {\n function withdraw(uint a) external {}\n}\n",
}


async def test_entry_points_are_grouped_by_their_guards_and_the_odd_one_comes_first(lane_with):
    text = await lane_with(VIEWS)("list_entry_points", path="views.py")

    assert text.split("\n")[2:4] == [
        " views.py: 2 of 3 have permission_classes = [IsStaff], but not",
        "  8 Export (inherits get)",
    ]
    assert "2 with LoginRequiredMixin; permission_classes = [IsStaff]:\n views.py\n  3 Orders (inherits get)" in text


async def test_a_check_in_the_body_is_a_guard_and_tests_are_no_entry_points(lane_with):
    lane = lane_with(VAULT)
    text = await lane("list_entry_points")

    assert "Vault.sol: 3 of 5 have onlyOwner, but not\n  8 Vault.withdraw" in text
    assert "1 with in body: msg.sender == keeper:" in text
    assert "Mock" not in text
    assert "Mock.withdraw" in await lane("list_entry_points", path="test")
    assert "No file matches" in await lane.error("list_entry_points", path="nowhere")


async def test_thousands_of_routes_fit_one_page_and_the_open_one_is_named(lane_with):
    route = "@app.get('/{0}/{1}')\n@login_required\ndef view_{1}():\n    pass\n"
    files = {f"app{a}.py": "".join(route.format(a, b) for b in range(100)) for a in range(20)}
    files["app7.py"] += "@app.post('/debug')\ndef debug():\n    pass\n"
    lane = lane_with(files)

    [page] = await lane.pages("list_entry_points")

    assert "app7.py: 100 of 101 have @login_required, but not\n  402 debug: @app.post('/debug')" in page
    assert "view_99" in await lane("list_entry_points", path="app3.py")


async def test_paths_lead_from_entry_points_with_their_guards_and_leave_out_tests(lane_with):
    lane = lane_with(VIEWS)

    assert (await lane("paths_to", name="run")).split("\n")[1:] == [
        "From get handler of Users: Users.get, views.py:7 [guards: LoginRequiredMixin; permission_classes = [IsStaff]]",
        "  > erase, store.py:2",
        "  > run",
    ]
    assert "tests/test_store.py:3" in await lane("paths_to", name="run", tests=True)
    assert "No caller is known" in await lane("paths_to", name="unused")


async def test_uses_tell_writes_from_reads_and_one_contract_from_another(lane_with):
    lane = lane_with(VAULT)

    writes, reads = (await lane("get_uses", name="Vault.shares")).split("Reads:")

    assert (list(lane.rows(writes)), list(lane.rows(reads))) == ([11, 16], [3, 10, 12])
    assert 23 in lane.rows(await lane("get_uses", name="shares"))
    assert "pointer or a library, by: Vault.close" in await lane("get_uses", name="accounts")
    assert "No code uses" in await lane.error("get_uses", name="share")


@pytest.mark.parametrize(
    ("line", "is_write"),
    [
        ("self.limit: int = 1", True),
        ("app.config['limit'] = 1", True),
        ("limit.append(1)", True),
        ("self.limit, other = pair", True),
        ("run(limit=1)", False),
        ("ok = self.limit == 1 or limit <= 2", False),
        ("other = config['limit']", False),
    ],
)
async def test_a_write_is_known_by_its_shape(lane_with, line, is_write):
    assert ("Writes:" in await lane_with({"a.py": f"{line}\n"})("get_uses", name="limit")) is is_write


async def test_an_interface_or_a_mock_does_not_make_the_only_implementation_ambiguous(lane_with):
    assert "Vault.withdraw, Vault.sol:8" in await lane_with(VAULT)("read_method", name="withdraw")


async def test_a_view_is_shown_with_its_bases_and_without_calls_that_only_share_its_name(lane_with):
    text = await lane_with(VIEWS)("investigate_method", name="Users.get")

    assert "class Page(LoginRequiredMixin, View) (base.py:1)" in text
    assert "permission_classes = [IsStaff]" in text
    assert "x.y.get" not in text


async def test_under_a_diff_the_callers_of_a_changed_guard_are_shown(lane_after_change):
    callers = {f"view{n}.py": "from guard import check\ndef view():\n    check()\n" for n in range(6)}
    lane = lane_after_change(
        {"guard.py": "def check():\n    deny()\n", **callers}, {"guard.py": "def check():\n    1\n"}
    )

    text = await lane("investigate_method", name="check")

    assert all(path in text for path in callers)
