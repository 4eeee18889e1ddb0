import re
from random import Random

SAMPLES = {
    "move": """module a::b { use c::{d::{Self, e as f}}; struct S<T> has key { g: vector<T> } const C: u8 = 1;
        #[view] public(friend) fun h<T>(s: &mut S<T>): u8 { let i: S = d::j<T>(s.k()); move_to(s, S { g }); } }""",
    "py": """def f(): ...\nt = {"/a": f, "b": (r"/c", g(f))}\nfor p, h in t.items(): app.add_route(p, view=h)
@app.get("/d")\ndef g(): r.register(x, V.as_view())""",
    "js": """function f() {} const t = [{ path: "/a", handler: f }]; app.use("/b", g, require("./c"));
        app.route("/d").get([g, w(async (req) => {})]); r[m](p, t[0]); x = { post: { e(req) {} } };""",
    "go": """package a\nfunc f() { g := r.Group("/a", m); r.Route("/b", func(r R) { r.Use(m); g.Get(p, w(f)) })
        t := []R{{"/c", f}, {Path: "/d", Handler: f}}; pb.RegisterAServer(s, &S{}) }""",
    "java": """package a; import static b.C.d; @Path("/a") class A<T extends B> extends B implements C { A(int... a) {
        super(a); } @GET T f(List<T> l) { for (var x : l) g(y -> y.h(), A::f, new B() { void i() {} }); } }""",
    "cs": """using X = A.B; namespace N; [Route("a")] partial class A<T>(int a) : B where T : C { D P => new();
        [HttpGet] static void F(this X x, params Y[] y) { foreach (var z in y) z?.G<T>(q => q.H(), out var w); } }""",
    "cpp": """#include "a.h"\nnamespace n { using namespace m; template <class T> class A : public B<T> { A() : B(1) {}
        virtual int f(int a = 1) = 0; }; int A<int>::g(X* x) { Y y(x);
        for (auto& z : *x) ::h([](Z z) {}, new Y); } }""",
    "rs": """use a::{self, b as c, d::*}; mod m; #[get("/")] fn f<T: A>((a, b): (T, B)) -> Result<B> { match a {
        E::A { x } => m!(x.y(), c::d()), _ => r.route("/", get(|z| z.w()?)) } }
        impl<T> A for B<T> { fn g(&self) {} }""",
    "php": """<?php namespace A; use B\\{C, D as E}; #[Route('/')] class F extends C { use T; function __construct(
        private ?E $e) { foreach ($e as $k => $v) $this->v = new static; } }
        Route::get('/', [F::class, 'g'])->can('h');""",
    "rb": """require 'a'\nclass A::BController < CController\n before_action :a, only: [:b]\n scope :s, -> { t }
        class << self\n def b(c, d: 1) = @e ||= F.new { |g, (h, i)| super.map(&:j) }\n end\n get('/') { k }\nend""",
}


def test_broken_code_never_fails_the_analysis_and_definitions_stay_inside_their_file(index_of):
    random, files = Random(0), {}
    for extension, sample in SAMPLES.items():
        for number in range(60):
            tokens = re.findall(r"\w+|\s+|.", sample)
            for _ in range(number % 6):
                at = random.randrange(3, len(tokens))
                tokens[at : at + random.randrange(3)] = random.choices(tokens, k=random.randrange(2))
            files[f"code/f{number}.{extension}"] = "".join(tokens)

    index = index_of(files)

    assert all(reason.startswith("only in part") for reason in index.unparsed.values())
    assert {path.rpartition(".")[2] for path in files if index.functions(path)} == set(SAMPLES)
    for path, code in files.items():
        for d in index.definitions(path):
            assert 1 <= d.start_line <= d.line <= d.end_line <= code.count("\n") + 1, code
