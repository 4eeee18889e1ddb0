import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from laneaudit.codebase.index import build_index
from laneaudit.codebase.leads import find_leads
from laneaudit.codebase.leads.rulebook import languages
from laneaudit.codebase.repository import Scope, take_snapshot

FLAWED = 'def total(): return eval(request.args["sum"])\n'


def test_a_lead_never_repeats_a_secret(leads_in):
    leads = leads_in(
        {
            "app.py": 'API_KEY = "zebra-9911"\n',
            "compose.yml": "url: postgres://shop:zebra-9911@db/shop\n",
            "Dockerfile": "ENV ADMIN_PASSWORD=zebra-9911\n",
        }
    )

    assert [lead.cwe for lead in leads] == ["CWE-798"] * 3
    assert not any("zebra" in lead.model_dump_json() for lead in leads)


def test_only_the_scope_has_leads_though_input_may_come_from_outside_it(make_repo):
    files = {
        "store.py": "def read(path): return open(path)\n",
        "views.py": FLAWED + '\nfrom store import read\n@app.route("/<name>")\ndef page(name): return read(name)\n',
    }
    snapshot = take_snapshot(make_repo(files), Scope(include=["store.py"]))

    assert [(lead.path, lead.cwe) for lead in find_leads(snapshot, build_index(snapshot))] == [("store.py", "CWE-22")]


def test_each_repeat_of_a_flaw_is_a_lead_of_its_own(leads_in):
    leads = leads_in({"views.py": "@csrf_exempt\ndef a(): ...\n" * 3})

    assert [lead.start_line for lead in leads] == [1, 3, 5]


def test_protection_counts_wherever_it_is_unless_it_is_commented_out(leads_in):
    form = {"templates/pay.html": '<form method="post"></form>'}

    assert leads_in(form | {"app.py": "CSRFProtect(app)\n"}) == []
    assert [lead.cwe for lead in leads_in(form | {"app.py": "# CSRFProtect(app)\n"})] == ["CWE-352"]


def test_lines_are_right_after_wide_characters_and_odd_breaks(leads_in):
    [lead] = leads_in({"app.py": ('# 価格 \f \u2028 é\r\nsign = "€€€€€€€€"\r\n' + FLAWED).encode()})

    assert (lead.start_line, lead.end_line) == (3, 3)


def test_a_file_that_kills_the_parser_is_named_and_hides_no_other(leads_in):
    nested = "".join(" " * depth + "if x:\n" for depth in range(600)) + " " * 600 + '"text"\n'

    leads = leads_in({"app.py": FLAWED, "nested.py": nested})

    assert [(lead.path, lead.rule) for lead in leads] == [
        ("app.py", "python/code-injection"),
        ("nested.py", "code/unscanned"),
    ]


def test_harmless_matches_cannot_crowd_out_a_flaw_in_silence(leads_in):
    leads = leads_in({"app.py": FLAWED + 'eval("1")\n' * 2_000 + FLAWED})

    assert [lead.rule for lead in leads] == ["python/code-injection", "code/unscanned"]


@settings(max_examples=8, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=True))
def test_broken_code_is_still_scanned_and_leads_stay_within_their_files(leads_in, random):
    files = {}
    for language in languages().values():
        examples = [rule.matches for rule in language.rules.values()]
        pieces = [text[random.randrange(20) : -random.randrange(1, 20)] for text in random.choices(examples, k=12)]
        files[language.example_file] = "\n".join(pieces) + "\n"

    for lead in leads_in(files):
        assert lead.rule != "code/unscanned" or lead.path.endswith(".yml")
        assert 1 <= lead.start_line <= lead.end_line <= files[lead.path].count("\n")


def test_what_only_looks_like_a_credential_is_no_lead(leads_in):
    leads = leads_in(
        {
            "api.js": 'fetch(url, {credentials: "same-origin"});\nconst codes = {BadCredentials: "BAD_CREDENTIALS"};\n',
            "routes.rb": 'get "/forgot_password" => "login#forgot"\nself.token = "#{now}-#{random}"\n',
            "views.go": 'package views\n\nconst tmplPassword = "user/settings/password"\n',
            "Cargo.toml": 'rpassword = "7.5.4"\n',
            "compose.yml": "- DB_PASSWORD=${DB_PASSWORD:?err}\n",
            "ci.yml": "REPO_PASSWORD: secrets.REPO_PASSWORD\n",
            "strings.json": '{"password": "[%key:common::password%]"}\n',
            "form.py": 'errors[CONF_API_KEY] = "invalid_api_key"\n',
            "keys.py": 'SECRET = "wJalrXUtn/FEMIbPxRfi"\n',
        }
    )

    assert [lead.path for lead in leads] == ["keys.py"]


def test_a_decorator_that_admits_only_some_callers_counts_as_a_check(leads_in):
    view = '@app.route("/admin/reset", methods=["POST"])\n{}def reset():\n    db.drop_all()\n'

    leads = leads_in({"open.py": view.format(""), "shut.py": view.format("@admins_only\n")})

    assert {lead.path for lead in leads if lead.cwe == "CWE-306"} == {"open.py"}


def test_a_list_of_something_else_excuses_no_mass_assignment(leads_in):
    code = "def add():\n    for kind in ('a', 'b'):\n        log(kind)\n    return User(**request.get_json())\n"

    assert [lead.rule for lead in leads_in({"app.py": code})] == ["python/mass-assignment"]


@pytest.mark.parametrize(("fields", "leads"), [("['name', 'email']", 0), ("User.FIELDS", 0), ("data", 1)])
def test_copying_the_fields_of_a_fixed_list_is_no_mass_assignment(leads_in, fields, leads):
    code = f"def edit(user):\n    data = request.get_json()\n    for name in {fields}:\n"

    assert len(leads_in({"app.py": code + "        setattr(user, name, data[name])\n"})) == leads
