def test_a_static_function_belongs_to_its_file_and_a_prototype_is_no_definition(check_edges):
    index = check_edges(
        {
            "include/lib/db.h": "int db_open(void);\nstatic inline int twice(int a) { return a * 2; }",
            "db.c": """#include <lib/db.h>
static void setup(void) {}
static void hidden(void) {}
int db_open(void) { setup(); }  // => setup:2""",
            "main.c": """#include "lib/db.h"
#include "config.h"
#include <stdio.h>
static void setup(void) {}
int main(void) {
    setup();  // => setup:4
    db_open();  // => db_open
    twice(1);  // => twice
    atexit(setup);  // => setup:4?
    hidden();
    puts("a");
}""",
        }
    )

    assert [(d.path, d.signature) for d in index.find("db_open")] == [("db.c", "int db_open(void)")]
    assert (index.imports("main.c"), index.unresolved_imports) == (["include/lib/db.h"], ["config.h"])
    assert [d.name for d in index.entry_points] == ["main"]


def test_function_pointers_macros_and_names_that_look_alike(check_edges):
    check_edges(
        {
            "ops.c": """
struct stat { int size; };
static int stat(struct stat *out) { return 0; }
static int read(int fd) { return 0; }
#define CHECKED(x) read(x)  // => read?
struct ops { int (*read)(int); };
static struct ops table = { .read = read };  // => read?
void run(struct ops *ops, int (*stat_of)(int)) {
    struct stat info;
    stat(&info);  // => stat:3
    ops->read(1);
    CHECKED(1);  // => CHECKED
    qsort(0, 0, 0, read);  // => read?
}
void shadowed(int (*read)(int)) { read(1); }"""
        }
    )


def test_the_preprocessor_does_not_hide_what_follows(check_edges):
    index = check_edges(
        {
            "a.cc": """
class LIB_EXPORT Lock : public Base {
 public:
  void Take() LOCKS_REQUIRED(mutex_) { Spin(); }  // => Lock.Spin
  void Spin() {}
  int count_ GUARDED_BY(mutex_);
};
void first(int a) {
#ifdef FAST
  if (a) {
#else
  if (!a) {
#endif
    second();  // => second
  }
}
void second() {}"""
        }
    )

    assert [d.qualified for d in index.definitions("a.cc")] == ["Lock", "Lock.Take", "Lock.Spin", "first", "second"]


def test_constructors_methods_outside_their_class_and_virtual_calls(check_edges):
    check_edges(
        {
            "shape.h": """
namespace geo {
struct Shape { virtual int area() const = 0; };
class Base : public Shape { public: Base(int size); int area() const override;
    void grow(int by = 1); void grow(int, int); };
class Square : public Base { public: Square() : Base(1) {} int area() const override; };  // => Base.Base
}""",
            "shape.cc": """#include "shape.h"
namespace geo {
Base::Base(int size) { grow(); }  // => Base.grow:4
void Base::grow(int by) {}
void Base::grow(int a, int b) {}
int Base::area() const { return 0; }
}
int geo::Square::area() const { return Base::area(); }  // => Base.area
void run(const geo::Shape& shape, int size) {
    shape.area();  // => Shape.area Base.area? geo.Square.area?
    geo::Square square;  // => Square.Square
    geo::Base base(size);  // => Base.Base
    auto made = new geo::Square();  // => Square.Square
    made->area();  // => geo.Square.area
    auto owned = std::make_unique<geo::Square>();  // => Square.Square
    owned->grow(1, 2);  // => Base.grow:5
}""",
        }
    )


def test_namespaces_aliases_overloads_templates_and_lambdas(check_edges):
    check_edges(
        {
            "app.cpp": """
namespace a::b { struct Item { void size() {} }; void put(int n) {} }
namespace other { void put(const char* text) {} }
void put(a::b::Item item) {}
void put(int a, int b) {}
template <class T> T twice(T value) { return value; }
namespace ab = a::b;
using Thing = ab::Item;
struct Cart {
    std::vector<Thing> items;
    std::shared_ptr<Thing> last;
    void run() {
        items.size();
        items[0].size();  // => Item.size
        last->size();  // => Item.size
        for (auto& each : items) each.size();  // => Item.size
        auto later = [&](Thing* one) { one->size(); };  // => Item.size
        ab::put(1);  // => put:2
        ::put(*last);  // => put:4
        put(1, 2);  // => put:5
        twice<int>(1);  // => twice
    }
};
void use() { using namespace other; put("a"); }  // => put:3"""
        }
    )


def test_macros_beside_strings_and_comments_in_macros_hide_no_function(index_of):
    code = """
#define STORE(p) do { /* first */ \\
    p = 1;  /* second */ \\
} while (0)
void first(int a) { switch (a) { default: fail(QUOTE("=") " or " QUOTE("in") " expected"); } }
void second(void) {}"""
    index = index_of({"a.c": code, "b.h": "struct LIB_API Options { int level; };"})

    assert [(d.qualified, d.end_line) for d in index.definitions("a.c")] == [("STORE", 4), ("first", 5), ("second", 6)]
    assert [(d.kind, d.name) for d in index.definitions("b.h")] == [("struct", "Options")]


def test_a_class_in_the_headers_of_two_systems_is_one_class(check_edges):
    check_edges(
        {
            "a_test.cc": "struct Mutex {};",
            "port/example.h": "class Mutex { public: void Unlock(); };",
            "port/posix.h": "class Mutex { public: void Unlock() {} };",
            "db.cc": """
struct Db { static void Work() {} std::vector<Mutex> levels[7]; };
int next() { return 1; }
void run(Db* db, int id) {
    db->levels[0][1].Unlock();  // => Mutex.Unlock
    std::thread worker(Db::Work, id);  // => Db.Work?
    std::string name(next());  // => next
}""",
        }
    )
