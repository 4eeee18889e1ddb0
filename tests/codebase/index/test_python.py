STORE = """
class Base:
    def __init__(self): ...
    def save(self):
        self.validate()  # => Base.validate Order.validate?
    def validate(self): ...

class Audited(Base):
    def save(self):
        super().save()  # => Base.save

class Order(Audited):
    def validate(self): ...
    @property
    def customer(self) -> "Customer | None": ...
    @classmethod
    def make(cls):
        return cls()  # => Order Base.__init__

class Customer:
    def bill(self): ...
"""


def test_calls_follow_imports_inheritance_and_types(check_edges):
    check_edges({
        "src/shop/__init__.py": "from .store import *",
        "src/shop/store.py": STORE,
        "src/shop/plain/tax.py": "def rate(): ...",
        "tools/run.py": """
import shop.plain.tax
from typing import Optional
from shop import Order as Sale, store

def run(sales: dict[str, Sale], one: Optional[store.Customer]):
    shop.plain.tax.rate()  # => rate
    Sale.make().customer.bill()  # => Order.make Customer.bill
    one.bill()  # => Customer.bill
    for name, sale in sales.items():
        sale.save()  # => Audited.save
    [sale.validate() for sale in sales.values()]  # => Order.validate
""",
    })  # fmt: skip


def test_a_local_name_hides_an_outer_one_and_a_method_is_not_in_scope(check_edges):
    check_edges({"app.py": """
def send(): ...
def uses(send):
    send()
class Mail:
    def open(self): ...
    def send(self):
        open("file").read()
        send()  # => send
        def again(): ...
        again()  # => Mail.send.again
        return again  # => Mail.send.again?
"""})  # fmt: skip


def test_a_diamond_follows_the_method_resolution_order(check_edges):
    check_edges({"app.py": """
class A:
    def f(self): ...
class B(A): ...
class C(A):
    def f(self): ...
class D(B, C):
    def g(self):
        self.f()  # => C.f
"""})  # fmt: skip


def test_an_untyped_parameter_takes_the_class_that_callers_agree_on(check_edges):
    check_edges({
        "app.py": """
class Mail:
    def send(self): ...
class Fax:
    def send(self): ...
class Service:
    def __init__(self, channel):
        self.channel = channel
    def run(self):
        self.channel.send()  # => Mail.send
def either(channel):
    channel.send()  # => Mail.send? Fax.send?
Service(channel=Mail())  # => Service.__init__ Mail
either(Mail())  # => either Mail
either(Fax())  # => either Fax
""",
        "tests/test_app.py": "from app import *\nService(Fax())  # => Service.__init__ Fax",
    })  # fmt: skip


def test_routes_and_handlers_are_entry_points(index_of):
    index = index_of({
        "views.py": """
@app.route("/pay", methods=["POST"])
@login_required
def pay(): ...
@mock.patch("os.getcwd")
def helper(): ...
def refund(request): ...
def users(): ...
class Orders(generic.ListView):
    def get(self, request): ...
    def render(self): ...
def main(): ...
""",
        "api/openapi.yml": "paths:\n  /users:\n    get:\n      operationId: views.users",
        "urls.py": "import views\nurlpatterns = [path('refund/', staff_only(views.refund))]",
    })  # fmt: skip

    assert {d.qualified: (d.entry, d.guards) for d in index.entry_points} == {
        "pay": ('@app.route("/pay", methods=["POST"])', ('@app.route("/pay", methods=["POST"])', "@login_required")),
        "refund": ("route refund/", ("staff_only",)),
        "Orders.get": ("get handler of Orders", ()),
        "users": ("operation in api/openapi.yml", ()),
        "main": ("main", ()),
    }


def test_only_imports_of_the_project_itself_count_as_unresolved(index_of):
    index = index_of({"shop/__init__.py": "", "shop/app.py": "import os, flask, shop.gone\nfrom .lost import thing"})

    assert index.unresolved_imports == [".lost", "shop.gone"]
