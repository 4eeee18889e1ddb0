def test_constructors_inheritance_and_super_calls(check_edges):
    index = check_edges(
        {
            "Shapes.java": """
interface Shape { double area(); }
class Base implements Shape {
    Base() { this(1); }  // => Base.Base:5
    Base(int size) {}
    public double area() { return 0; }
}
class Square extends Base {
    Square() { super(); }  // => Base.Base:4
    public double area() { return super.area(); }  // => Base.area
}
class Plain {}
enum Unit {
    METRE(1);  // => Unit.Unit
    Unit(int scale) {}
    void show() { METRE.show(); }  // => Unit.show
}
class Use {
    void run(Shape shape) {
        shape.area();  // => Shape.area Base.area? Square.area?
        new Square().area();  // => Square.Square Square.area
        new Plain();  // => Plain
    }
}"""
        }
    )

    assert [base.name for base in index.bases(index.find("Square")[0])] == ["Base"]


def test_overloads_are_chosen_by_number_and_type(check_edges):
    check_edges(
        {
            "Log.java": """
class User {}
class Store<T> { void save(T item) {} }
class Users extends Store<User> { void save(User user) {} }
class Log {
    void put(String text) {}
    void put(User user) {}
    void put(int a, int b, int... rest) {}
    void run(User user, Users users, Request request) {
        put("a" + 1);  // => Log.put:6
        put(user);  // => Log.put:7
        put(1, 2, 3, 4);  // => Log.put:8
        put(request.body());  // => Log.put:6? Log.put:7?
        users.save(request.body());  // => Users.save
    }
}"""
        }
    )


def test_imports_by_name_hide_the_package_which_hides_imports_with_a_star(check_edges):
    index = check_edges(
        {
            "src/com/a/Db.java": "package com.a; public class Db { public static void open() {} }",
            "src/com/a/Mail.java": "package com.a; public class Mail { public static void send() {} }",
            "src/com/a/Text.java": "package com.a; public class Text { public static void trim() {} }",
            "src/com/b/Db.java": "package com.b;\nclass Db { static void open() {} }",
            "src/com/b/Mail.java": "package com.b;\nclass Mail { static void send() {} }",
            "src/com/b/App.java": """package com.b;
import com.a.Db;
import com.a.*;
import static com.a.Text.trim;
class App {
    void run() {
        Db.open();  // => Db.open:1
        Mail.send();  // => Mail.send:2
        com.a.Mail.send();  // => Mail.send:1
        Text.trim();  // => Text.trim
        trim();  // => Text.trim
    }
}""",
        }
    )

    assert index.imports("src/com/b/App.java") == [f"src/com/a/{name}.java" for name in ("Db", "Mail", "Text")]


def test_declared_types_tell_own_methods_from_those_of_the_library(check_edges):
    check_edges(
        {
            "Cart.java": """
import java.util.*;
class Item { void add() {} }
record Line(Item item) {}
class Cart {
    List<Item> items;
    Map<String, Item> named;
    Item item;
    Item item() { return item; }
    void run(Object thing, Line line, Item[] all) {
        items.add(item);
        items.get(0).add();  // => Item.add
        named.get("a").add();  // => Item.add
        this.item.add();  // => Item.add
        var found = item();  // => Cart.item
        found.add();  // => Item.add
        for (var each : items) each.add();  // => Item.add
        if (thing instanceof Item cast) cast.add();  // => Item.add
        ((Item) thing).add();  // => Item.add
        line.item().add();  // => Item.add
        all[0].add();  // => Item.add
    }
}"""
        }
    )


def test_lambdas_and_inner_classes_see_what_is_around_them(check_edges):
    check_edges(
        {
            "Outer.java": """
class Outer {
    interface Task { void go(Outer outer); }
    void help() {}
    void submit(Task task) { task.go(this); }  // => Outer.Task.go Outer.Impl.go?
    class Impl implements Task { public void go(Outer outer) { help(); } }  // => Outer.help
    void run(java.util.List<Outer> all) {
        all.stream().forEach(one -> one.help());  // => Outer.help
        all.forEach(Outer::help);  // => Outer.help?
        new Thread() { public void run() { Outer.this.help(); } };  // => Outer.help
    }
}"""
        }
    )


def test_routes_servlets_and_main_are_entry_points_with_their_guards(index_of):
    index = index_of(
        {
            "Web.java": """
@RestController @RequestMapping("/users")
class Users {
    @PreAuthorize("hasRole('ADMIN')")
    @DeleteMapping("/{id}")
    public void remove(@PathVariable long id) {}
    @RequestMapping(produces = {"text/plain"}, value = "/all", method = RequestMethod.POST) void all() {}
    void helper() {}
}
@Path("orders") class Orders { @GET @Path("{id}") public Order one() { return null; } }
@FeignClient("other") interface Remote { @GetMapping("/x") void call(); }
class Old extends HttpServlet { protected void doGet(HttpServletRequest in, HttpServletResponse out) {} }
class App { public static void main(String[] args) {} @KafkaListener(topics = "t") void on(String m) {} }"""
        }
    )

    assert {d.name: d.entry for d in index.entry_points} == {
        "remove": "route DELETE /users/{id}",
        "all": "route POST /users/all",
        "one": "route GET /orders/{id}",
        "doGet": "request handler",
        "main": "main",
        "on": "handler KafkaListener",
    }
    [remove] = index.find("remove")
    assert remove.guards == ("@PreAuthorize(\"hasRole('ADMIN')\")", '@DeleteMapping("/{id}")')
    assert (remove.signature, remove.start_line, remove.line) == ("public void remove(@PathVariable long id)", 4, 6)


def test_the_nearest_ancestor_picks_the_overload_also_for_the_elements_of_a_subclassed_list(check_edges):
    check_edges(
        {
            "Tree.java": """
class Node {}
class Element extends Node {}
class Document extends Element {}
class Documents extends java.util.ArrayList<Document> {}
class Tree {
    void add(Node node) {}
    void add(Element element) {}
    void run(Documents all) {
        add(all.get(0));  // => Tree.add:8
        for (var each : all) add(each);  // => Tree.add:8
    }
}"""
        }
    )


def test_an_array_fits_a_variadic_parameter_and_a_builder_keeps_its_class(check_edges):
    check_edges({
        "A.java": """class Option {}
class Link {}
abstract class Base<B extends Base<B>> {
    B sized() {}
    void get() {}
}
class Builder extends Base<Builder> {
    void get() {}
    void drop(Option... options) {}
    void drop(Link[] links, Option... options) {}
    void run(Builder builder, Option[] options) {
        builder.sized()  // => Base.sized
            .get();  // => Builder.get
        drop(options);  // => Builder.drop:9
    }
}
""",
    })  # fmt: skip
