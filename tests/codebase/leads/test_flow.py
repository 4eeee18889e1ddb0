import pytest

WITHIN_A_FUNCTION = """
def through_assignments():
    name = request.args["name"]
    parts = ["uploads"]
    parts.append(name.strip())
    path = "/".join(parts)
    return open(path)  # lead: path-traversal

def overwritten():
    name = request.args["name"]
    name = "index.html"
    return open(name)

def overwritten_on_one_branch(strict):
    name = request.args["name"]
    if strict:
        name = "index.html"
    return open(name)  # lead: path-traversal

def assigned_only_later():
    name = "index.html"
    open(name)
    name = request.args["name"]

def converted():
    return open(f"pages/{int(request.args['page'])}")

def used_as_a_key_or_a_condition():
    open(PAGES[request.args["page"]])
    open(PAGES.get(request.args["page"]))
    open("long" if request.args["long"] else "short")

def one_of_two_escaped():
    return f"<p>{escape(request.args['a'])} {request.args['b']}</p>"  # lead: xss

def in_loops():
    for key, value in request.form.items():
        redirect(value)  # lead: open-redirect
    return [urlopen(url) for url in request.json["urls"]]  # lead: ssrf

def only_mentioned():
    '''Never call eval(request.args["sum"]).'''
    # eval(request.args["sum"])
    return 'eval(request.args["sum"])'

def built_then_run():
    query = "SELECT * FROM items WHERE name = '%s'" % request.args["name"]  # lead: sql-injection
    db.execute(query)

def two_queries():
    name = request.args["name"]
    db.execute("SELECT * FROM items WHERE name = '{}'".format(name))  # lead: sql-injection
    db.execute("DELETE FROM drafts WHERE name = '" + name + "'")  # lead: sql-injection

def bound():
    db.execute("SELECT * FROM items WHERE name LIKE %s", ("%" + request.args["name"] + "%",))
"""

ALONG_CALLS = {
    "views.py": """
from service import report, preview, thumbnail

def download():
    return report("monthly", name=request.args["name"])

def show():
    return preview(request.args["title"], "fixed.txt"), thumbnail(secure_filename(request.args["name"]))
""",
    "service.py": """
from storage import Store

def report(kind, name):
    return Store().read(kind + "/" + name)

def preview(title, name):
    return open(name)

def thumbnail(name):
    return open(name)
""",
    "storage.py": """
class Store:
    def read(self, path):
        return open(path)  # lead: path-traversal
""",
}

FRAMEWORKS = {
    "fast.py": """
@router.get("/search")
async def search(term: str, page: int = 1, db: Session = Depends(connect)):
    open(f"pages/{page}")
    return db.execute(text(f"SELECT * FROM items ORDER BY {term}"))  # lead: sql-injection
""",
    "torn.py": """
import tornado.web

class Page(tornado.web.RequestHandler):
    def get(self, name):
        self.write("Hello " + self.get_argument("who"))  # lead: xss
        open("pages/" + name)  # lead: path-traversal
""",
    "plain.py": """
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        params = dict(parse_qsl(query))
        self.wfile.write(params["name"].encode())  # lead: xss
        with open("." + path) as file:  # lead: path-traversal
            pass
""",
    "aio.py": """
import aiohttp

async def proxy(request):
    form = await request.post()
    async with aiohttp.ClientSession() as session:
        await session.get(form["url"])  # lead: ssrf
""",
    "graph.py": """
class Query(graphene.ObjectType):
    def resolve_pastes(self, info, filter=None):
        return Paste.query.filter(text("title = '%s'" % filter))  # lead: sql-injection
""",
    "server.ts": """
const page = (name: string) => fs.readFileSync("pages/" + name)  // lead: path-traversal

app.get("/page", async (req: Request, res: Response) => {
  const { name, next } = req.query as Parameters
  /* res.redirect(req.query.next) */
  await sql`SELECT * FROM pages WHERE name = ${name}`
  await db.query(`SELECT * FROM pages WHERE name = '${name}'`)  // lead: sql-injection
  fs.unlinkSync(req.user.avatar)
  page(name)
  res.redirect(next)  // lead: open-redirect
})
""",
    "main.go": """
package main
func search(w http.ResponseWriter, r *http.Request) {
    name := r.URL.Query().Get("name")
    query := fmt.Sprintf("SELECT * FROM items ORDER BY %s", name)  // lead: sql-injection
    db.Query(query)
    page, _ := strconv.Atoi(name)
    os.Open(page)
}
""",
    "Pages.java": """
class Pages {
    @GetMapping("/page")
    String page(@RequestParam String name, @RequestParam int size) {
        String path = "pages/" + name;
        for (;;);
        new File("sizes/" + size);
        return read(new File(path));  // lead: path-traversal
    }
}
""",
    "Pages.cs": """
class Pages {
    [HttpGet]
    public IActionResult Find(string name) {
        var query = $"SELECT * FROM pages ORDER BY {name}";  // lead: sql-injection
        var path = "pages/" + name;
        return Ok(File.ReadAllText(path));  // lead: path-traversal
    }
}
""",
    "page.php": """<?php
$id = $_GET["id"];
$query = "SELECT * FROM pages WHERE id = $id";  // lead: sql-injection
mysqli_query($link, $query);
$page = intval($id);
echo $page;
""",
    "pages.rb": """
def show
  name = params[:name]
  File.read("pages/#{name}")  # lead: path-traversal
end
""",
}


@pytest.mark.parametrize(
    "files",
    [{"app.py": WITHIN_A_FUNCTION}, ALONG_CALLS, FRAMEWORKS],
    ids=["within a function", "along calls", "in each framework"],
)
def test_input_is_followed_to_the_sinks_that_it_reaches_and_no_others(check_marks, files):
    check_marks(files)


def test_a_lead_says_where_the_input_enters(leads_in):
    [lead] = leads_in(ALONG_CALLS)

    assert lead.description.endswith("The value comes from outside, at views.py:5.")


def test_a_dangerous_call_with_no_traced_input_is_less_severe(leads_in):
    code = 'def a(): eval(request.args["sum"])\ndef b(text): eval(text)\ndef c(): eval("1 + 1")\n'

    assert [(lead.start_line, lead.severity) for lead in leads_in({"app.py": code})] == [(1, "critical"), (2, "high")]
