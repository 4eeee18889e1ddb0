def test_constructors_inheritance_and_base_calls(check_edges):
    check_edges(
        {
            "Shapes.cs": """
interface IShape { double Area(); }
class Base : IShape {
    public Base() : this(1) {}  // => Base.Base:5
    public Base(int size) {}
    public virtual double Area() => 0;
}
class Square : Base {
    public Square() : base() {}  // => Base.Base:4
    public override double Area() => base.Area();  // => Base.Area
}
class Use(IShape shape) {
    void Run() {
        shape.Area();  // => IShape.Area Base.Area? Square.Area?
        Square square = new();  // => Square.Square
        square?.Area();  // => Square.Area
    }
}"""
        }
    )


def test_overloads_generics_and_extension_methods(check_edges):
    check_edges(
        {
            "Log.cs": """
class User {}
class Result { public void Show() {} }
class Result<T> { public void Show() {} }
static class Extensions {
    public static void Audit(this User user) {}
    public static void Audit(this string text) {}
}
class Log {
    void Put(string text) {}
    void Put(User user, int level = 0) {}
    T Load<T>() => default;
    void Run(User user, Result plain, Result<User> generic) {
        Put($"a");  // => Log.Put:10
        Put(user);  // => Log.Put:11
        Load<User>();  // => Log.Load
        plain.Show();  // => Result.Show:3
        generic.Show();  // => Result.Show:4
        user.Audit();  // => Extensions.Audit:6
        "a".Audit();  // => Extensions.Audit:7
    }
}"""
        }
    )


def test_namespaces_usings_aliases_and_partial_classes(check_edges):
    check_edges(
        {
            "Data.cs": """namespace Shop.Data { class Db { public static void Open() {} } }
namespace Other { class Db { public static void Open() {} } }
namespace Shop.Tools { class Text { public static void Trim() {} } class Mail { public static void Send() {} } }""",
            "Program.cs": "global using Shop.Tools;\nMail.Send();  // => Mail.Send",
            "Part.cs": "namespace Shop.Web;\npartial class App { void Help() {} }",
            "App.cs": """using Shop.Data;
using static Shop.Tools.Text;
using Far = Other.Db;
namespace Shop.Web;
partial class App {
    void Run() {
        Db.Open();  // => Db.Open:1
        Far.Open();  // => Db.Open:2
        Data.Db.Open();  // => Db.Open:1
        Trim();  // => Text.Trim
        Mail.Send();  // => Mail.Send
        Help();  // => App.Help
    }
}""",
        }
    )


def test_typed_members_locals_lambdas_and_local_functions(check_edges):
    check_edges(
        {
            "Cart.cs": """
class Item { public void Add() {} }
class Cart {
    List<Item> items;
    public Item Item { get; set; }
    Item Fresh => new Item();  // => Item
    async Task<Item> Load() => null;
    async Task Run(object thing) {
        items.Add(Item);
        Item.Add();  // => Item.Add
        items.Where(one => true).First().Add();  // => Item.Add
        items.ForEach(one => one.Add());  // => Item.Add
        foreach (var each in items) each.Add();  // => Item.Add
        var loaded = await Load();  // => Cart.Load
        loaded.Add();  // => Item.Add
        if (thing is Item cast) cast.Add();  // => Item.Add
        Local();  // => Cart.Run.Local
        void Local() => this.Fresh.Add();  // => Item.Add
    }
}"""
        }
    )


def test_actions_pages_and_mapped_handlers_are_entry_points_with_their_guards(index_of):
    index = index_of(
        {
            "Program.cs": """
app.MapGet("/ping", () => "pong").RequireAuthorization("admin");
app.MapPost("/pay", Payments.Pay);
class Payments { public static void Pay() {} }""",
            "Web.cs": """
[Route("api/[controller]")]
class UsersController : ControllerBase {
    [Authorize(Roles = "Admin"), HttpDelete("{id}")]
    public void Remove(int id) {}
    public void Index() {}
    [NonAction] public void Help() {}
    private void Hidden() {}
}
class LoginModel : PageModel { public void OnPostAsync() {} }""",
        }
    )

    assert {d.name: (d.entry, *d.guards) for d in index.entry_points} == {
        "Main": ("main",),
        "GET /ping": ("route GET /ping", 'RequireAuthorization("admin")'),
        "Pay": ("route POST /pay",),
        "Remove": ("route DELETE /api/Users/{id}", '[Authorize(Roles = "Admin")]', '[HttpDelete("{id}")]'),
        "Index": ("controller action",),
        "OnPostAsync": ("page handler",),
    }
    assert index.find("Remove")[0].signature == "public void Remove(int id)"


def test_an_extension_method_yields_to_the_library_and_to_a_method_that_takes_the_arguments(check_edges):
    check_edges(
        {
            "Item.cs": """
enum Kind { Cover }
class Item { public void Has(Kind kind, int index) {} }
static class Extensions {
    public static void Has(this Item item, Kind kind) {}
    public static void Has(this Item item, string name) {}
    public static int Count(this ReadOnlySpan<char> text, char wanted) => 0;
}
class Use {
    void Run(Item item, List<Item> items) {
        item.Has(Kind.Cover, 0);  // => Item.Has
        item.Has(Kind.Cover);  // => Extensions.Has:5
        items.Count(one => true);
    }
}"""
        }
    )
