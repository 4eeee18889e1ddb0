"""In each sample, the functions whose names start with `in_`, or that are listed, are the entry points. No other is."""

import pytest

SAMPLES = {
    "wrappers, partials and variables": """
def in_a(request): ...
def in_b(name, request): ...
def in_c(request): ...
def check(view):
    def wrapper(request): ...
    return wrapper
def make():
    def in_d(request): ...
    return in_d
def default(): ...
guarded = check(in_a)
app.add_url_rule(prefix + "/a", view_func=guarded)
routes = [Route(f"/{name}", partial(in_b, name)) for name in names]
web.get("/c", lambda request: in_c(request))
router.add_route("GET", path, make())
options.get("/tmp", None)
settings.get("key", default)
os.path.join("/tmp", default)
""",
    "tables": """
def in_a(): ...
def in_b(): ...
def in_c(): ...
def in_d(): ...
TABLE = {"a": in_a}
for name in TABLE:
    router.add_api_route(name, TABLE[name])
for rule, view in [("b", in_b)]:
    app.add_url_rule(rule, rule, view)
Application([(r"/c", in_c)], {"/d": in_d})
""",
    "consumers and resolvers": """
def in_a(channel, method, properties, body): ...
def in_b(data): ...
def failed(error): ...
@strawberry.mutation
def in_c(): ...
channel.basic_consume(queue="jobs", on_message_callback=in_a)
socket.on("chat", in_b)
socket.on("error", failed)
class Greeter(pb.GreeterServicer):
    def in_d(self, request, context): ...
    def _helper(self): ...
""",
    "a.js": """
function in_a(x) {} function in_b(x) {} function in_c(x) {} function in_d(x) {} function in_e(x) {}
function done() {} function auth() {}
router[method](path, [auth, in_a]);
server.route({ method: "GET", path: "/b", handler: in_b });
grpc.addService(proto.Notes.service, { in_c });
const table = { d: in_d };
for (const [name, handler] of Object.entries(table)) app.post(name, handler);
http.createServer(in_e);
$.get("/data", done);
stream.subscribe(done);
const resolvers = { Query: { in_f(parent, { id }) {} }, helpers: { format() {} } };
""",
    "a.go": """package main
type Service struct{}
func in_a() {}
func in_b() {}
func in_c() {}
func auth() {}
func (s *Service) Get() {}
func routes() {
    admin := r.Group("/admin", auth)
    admin.GET(base+"/a", in_a)
    nats.Subscribe("jobs", in_b)
    for _, route := range []Route{{Path: "/c", Handler: in_c}} { use(route) }
    mux.Handle("/", other(&Service{}))
}
""",
    "a.rs": """
#[cfg_attr(not(feature = "library"), entry_point)]
pub fn in_a() {}
entrypoint!(in_b);
fn in_b() {}
#[contractimpl]
impl Token { pub fn in_c() {} fn helper() {} }
impl Greeter for Service { async fn in_d(&self, request: Request<Hello>) -> Result<Response<Hi>, Status> {} }
""",
    "A.java": """class A extends NotesGrpc.NotesImplBase { public void in_a(Note note) {} private void helper() {} }""",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_handlers_are_known_by_their_shape(index_of, name):
    path = name if "." in name else "a.py"
    index = index_of({path: SAMPLES[name]})

    assert set(index.entry_points) == {d for d in index.functions(path) if d.name.startswith("in_")}


def test_a_class_gives_the_methods_that_its_framework_calls(index_of):
    index = index_of({
        "a.py": """
class Listing:
    def list(self, request): ...
    def helper(self): ...
class Reports(Listing, viewsets.ViewSet):
    def get_queryset(self): ...
    def _any(self): ...
    put = _any
class Note:
    def _process_DELETE(self): ...
    def title(self): ...
class Cache:
    def get(self, key): ...
bp.add_url_rule("/notes", "note", Note)
register_model_view(Cache, "list")
""",
        "a.go": """package a
type S struct{ pb.UnimplementedNotesServer }
func (s *S) Drop(ctx context.Context, in *pb.Note) (*pb.Empty, error) {}
func (s *S) Helper(ctx context.Context) error {}
""",
    })  # fmt: skip

    assert {d.qualified: d.entry for d in index.entry_points} == {
        "Listing.list": "list handler of Listing",
        "Reports.get_queryset": "called by its framework",
        "Reports._any": "put handler of Reports",
        "Note._process_DELETE": "route /notes",
        "S.Drop": "RPC method",
    }


def test_routes_have_the_middleware_of_their_routers_groups_and_mounts(index_of):
    index = index_of({
        "app.js": """const admin = require("./admin");
app.get("/early", function () {});
app.use(session);
app.use("/admin", isAdmin, admin);
app.get("/late", function () {});
""",
        "admin.js": "router.post('/wipe', function () {});\nmodule.exports = router;\n",
        "a.go": """package a
func list() {}
func open() {}
func routes() {
    r.Route("/v1", func(r chi.Router) {
        r.Use(auth)
        r.With(paged).Get("/list", list)
    })
    r.Get("/open", open)
}
""",
        "a.py": "api = APIRouter(dependencies=[Depends(user)])\n@api.get('/me')\ndef me(): ...\n",
    })  # fmt: skip

    assert {d.entry: index.guards(d) for d in index.entry_points} == {
        "route GET /early": (),
        "route GET /late": ("session",),
        "route POST /wipe": ("session", "isAdmin"),
        "route GET /v1/list": ("auth", "paged"),
        "route GET /open": (),
        "@api.get('/me')": ("dependencies=[Depends(user)]",),
    }


def test_a_library_is_entered_by_what_it_exports_and_an_application_is_not(index_of, make_repo):
    library = {
        "pkg/__init__.py": "from .core import Parser, load\n",
        "pkg/core.py": "def load(): ...\ndef inner(): ...\n"
        "class Parser:\n    def feed(self): ...\n    def _step(self): ...\n",
        "package.json": '{"name": "lib", "main": "dist/main.js"}',
        "src/main.ts": "export function parse() {}\nfunction hidden() {}\n",
    }

    assert {d.name for d in index_of(library).entry_points} == {"load", "feed", "parse"}
    application = index_of({**library, "app.py": "@app.get('/')\ndef home(): ...\n"})
    assert {d.name for d in application.entry_points} == {"home", "parse"}


def test_a_decorator_above_the_route_guards_nothing(index_of):
    route, guard = '@app.route("/{}")\n', "@login_required\n"
    views = {
        "below": route + guard,
        "above": guard + route,
        "between": route + guard + route,
        "wrapped": guard + '@api_view(["GET"])\n',
    }
    index = index_of(
        {"app.py": "".join(f"{above.format(name, 2)}def {name}(): ...\n" for name, above in views.items())}
    )

    assert {d.name for d in index.entry_points if "@login_required" in index.guards(d)} == {"below", "wrapped"}
    assert len(index.entry_points) == 4
