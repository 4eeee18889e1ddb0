import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SHOP = {
    "shop/orders.py": """\
class Order:
    def __init__(self): ...

    @staff_only
    def refund(
        self,
        amount: int,  # in cents
    ) -> None:
        def log(): ...

        log()

def refund():
    Order().refund(1)
""",
    "shop/other.py": "def run(thing):\n    thing.close()\n"
    + "".join(f"class C{n}:\n def close(_): ...\n" for n in range(4)),
}


def test_a_definition_has_its_lines_signature_and_parent(index_of):
    [refund] = index_of(SHOP).find("Order.refund")

    assert (refund.kind, refund.start_line, refund.line, refund.end_line) == ("method", 4, 5, 11)
    assert refund.signature == "def refund(self, amount: int) -> None"
    assert refund.parent.name == "Order"


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("refund", [5, 13]),
        ("Order::refund", [5]),
        ("shop.orders.refund", [13]),
        ("Order.refund()", [5]),
        ("r.refund", []),
        ("com.acme.Order.refund", [5]),
    ],
)
def test_a_name_may_be_plain_or_qualified(index_of, name, lines):
    assert [definition.line for definition in index_of(SHOP).find(name)] == lines


def test_a_mistyped_name_has_a_nearest(index_of):
    assert index_of(SHOP).nearest("Order.refnud") == ["refund"]


def test_a_line_belongs_to_the_innermost_definition(index_of):
    index = index_of(SHOP)

    found = [index.enclosing("shop/orders.py", line) for line in (3, 4, 9, 11, 12)]

    assert [d and d.qualified for d in found] == ["Order", "Order.refund", "Order.refund.log", "Order.refund", None]


def test_constructing_a_class_counts_as_calling_it(index_of):
    index = index_of(SHOP)

    assert [(edge.line, edge.callee.name) for edge in index.callers(*index.find("Order"))] == [(14, "__init__")]


def test_a_call_with_too_many_candidates_is_listed_as_unresolved(index_of):
    assert [(site.caller.name, site.line) for site in index_of(SHOP).unresolved_calls("close")] == [("run", 2)]


def test_each_read_of_a_property_may_be_a_call_of_it(index_of):
    index = index_of({"a.py": "class User:\n @property\n def admin(_): ...\ndef f(u):\n u.admins\n if u.admin: ..."})

    assert [(site.caller.name, site.line) for site in index.unresolved_calls("admin")] == [("f", 6)]


def test_the_json_has_each_edge(index_of):
    index = index_of({'é "x".py': "def f():\n    f()"})

    place = {"path": 'é "x".py', "name": "f", "line": 1}
    edge = {"caller": place, "callee": place, "line": 2, "kind": "call", "certainty": "resolved"}
    assert json.loads(index.to_json())["edges"] == [edge]


def test_a_cached_index_does_not_outlive_a_change_to_source_settings_or_dependencies(index_of):
    files = {"foundry.toml": "", "A.sol": 'import "x/B.sol"; contract A is B {}', "lib/b/B.sol": "contract B {}"}

    def bases(change):
        files.update(change)
        index = index_of(files)
        return [base.line for base in index.bases(*index.find("A"))]

    assert bases({}) == []
    assert bases({"remappings.txt": "x/=lib/c/"}) == []
    assert bases({"remappings.txt": "x/=lib/b/"}) == bases({}) == [1]
    assert bases({"lib/b/B.sol": "\ncontract B {}"}) == [2]
    assert bases({"A.sol": "contract A {}"}) == []


def test_cycles_and_long_chains_end(index_of):
    index = index_of({
        "a.py": "from b import *\nfrom b import x, B\nclass A(B):\n def f(self): self.g(); x.f()\n"
        "def r(): return r()\nr().f()",
        "b.py": "from a import *\nfrom a import x, A\nclass B(A):\n def g(self): ...",
        "c.py": "class C:\n def go(self): return self\nv0 = C()\n"
        + "".join(f"v{n + 1} = v{n}\n" for n in range(3000))
        + "v3000.go()\nv0"
        + ".go()" * 500,
    })  # fmt: skip

    assert [edge.certainty for edge in index.callers(*index.find("B.g"))] == ["resolved"]
    assert {edge.line for edge in index.callers(*index.find("C.go"))} == {3004, 3005}


PROGRAMS = {
    "py": "import a.b as c\n@d.route('/')\nclass A(B[C]):\n"
    " def f(self, x: list[A] = 1, *y):\n  with x as z: self.q = [f(k=v) for v in z]\n",
    "sol": "import {A as B} from 'c'; using {f} for T global; contract A is B(1) { mapping(uint => S[]) m; "
    "function f(S storage s) public g(1) returns (uint) { (a, b) = !m[1].f{value: 1}(new B(), abi.decode(x, (A))); } }",
    "tsx": "import a, {b as c} from 'd'; export default class A<T> extends B { "
    "@G() f = ({x, y: [z]}: P) => <C.D e={f}/> } "
    "app.get('/', w(function () { this.a.b = {k() {}, ...r} as T[] })); export const {q} = require('r')",
    "go": "package p\nimport x 'a'\ntype S struct { A; b []*x.B }\n"
    "func (s *S[T]) F(a ...int) (e error) { for k, v := range m { "
    "switch t := v.(type) { case A: r.GET(`/`, f(g)) } } }",
}


@settings(derandomize=True, max_examples=5, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=True))
def test_broken_code_is_indexed_as_far_as_it_goes(index_of, random):
    def damaged(code):
        for _ in range(random.randint(1, 3)):
            cut = random.randrange(len(code))
            code = code[:cut] + random.choice("  (){}.,é\n") + code[cut + random.randint(0, 12) :]
        return code

    files = {f"f{n}.{extension}": damaged(code) for extension, code in PROGRAMS.items() for n in range(40)}

    index = index_of(files)

    assert all(reason.startswith("only in part") for reason in index.unparsed.values())
    for path, code in files.items():
        for d in index.definitions(path):
            assert 1 <= d.start_line <= d.line <= d.end_line <= code.count("\n") + 1
