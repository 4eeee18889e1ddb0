"""Credentials stay at home. Every value here is made up."""

import hashlib
import json
import os
import re
import subprocess
import tomllib

import pytest

from laneaudit import load_report, run_audit_sync
from laneaudit.testing import ScriptedModel, answers, calls, reports

VALUE = "q7Lm2Xc9Vb4Nz8Kp1Rt6Yw3Hs5Df0GjA"
KEY = f"-----BEGIN {'PRIVATE'} KEY-----\n{VALUE * 2}\n-----END PRIVATE KEY-----\n"
CREDENTIAL_FILES = {
    "prod.env.bak": f"DB={VALUE}\n",
    "credentials": f"[default]\naws_secret_access_key = {VALUE}\n",
    ".docker/config.json": json.dumps({"auths": {"registry": {"auth": VALUE}}}),
    "config/secrets.prod.yaml": f"db: {VALUE}\n",
    "secrets.yml": f"# For the <script> tag\nmaps: {VALUE}\n",
    "terraform.tfvars": f'db = "{VALUE}"\n',
    "account.json": json.dumps({"privateKey": KEY}),
    "k8s/db.yaml": f"apiVersion: v1\nkind: Secret\ndata:\n  url: {VALUE}\n",
    "admin.conf": f"kind: Config\nusers:\n- user:\n    client-key-data: {VALUE}\n",
    "app/secrets.py": f'# Live\nDB = "{VALUE}"\n',
    "secrets/db": VALUE,
    "deploy_key": KEY,
}


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    environment = {"PATH": os.environ["PATH"]}
    subprocess.run(["git", *identity, *arguments], cwd=root, env=environment, check=True, capture_output=True)


def commit(root):
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Change")
    return root


def all_that_is_sent(root, *paths, **options):
    """What a lane is shown when it asks for these files and searches for the secret."""
    steps = [*(calls("read_file", path=path) for path in paths), calls("search_code", pattern=VALUE[:9])]
    sent = []
    model = ScriptedModel(*steps)

    class Recording:
        async def send(self, request, on_start):
            sent.append(request.body.decode())
            return await model.send(request, on_start)

    report = run_audit_sync(root, ["injection"], model=Recording(), verify=False, **options)
    return sent[-1], report


def test_files_that_hold_credentials_are_not_sent(app, make_repo):
    sent, report = all_that_is_sent(make_repo(CREDENTIAL_FILES), "credentials", "account.json")

    assert VALUE not in sent
    assert set(report.coverage.ignored["may hold secrets"]) == CREDENTIAL_FILES.keys()


def test_a_workflow_a_template_or_a_program_with_such_a_name_is_audited(laneaudit, make_repo):
    files = {
        ".github/workflows/secrets.yml": "on: push\njobs: {}\n",
        "chart/templates/secret.yaml": "kind: Secret\ndata:\n  url: {{ .Values.url }}\n",
        "bin/credentials": "#!/bin/sh\nexec vault read $1\n",
        "credentials.py": "x = 1\n",
        "views/reset_password": "<!DOCTYPE html>\n<html><form></form></html>\n",
    }

    assert (
        laneaudit("audit", make_repo(files), "--offline", "--format", "json").json["coverage"]["files"].keys()
        == files.keys()
    )


@pytest.mark.parametrize("configured", [False, True])
def test_what_only_the_users_global_git_ignore_hides_is_not_sent(app, make_repo, monkeypatch, configured):
    ignore = {"hidden": "*.mine\n", ".gitconfig": "[core]\nexcludesFile = ~/hidden\n"}
    home = make_repo(ignore if configured else {"git/ignore": "*.mine\n"}, name="home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    commit(app)

    assert VALUE not in all_that_is_sent(make_repo({"notes.mine": VALUE}), "notes.mine")[0]


def test_a_key_is_masked_in_source_in_a_dependency_and_in_lines_that_a_change_removed(make_repo):
    root = commit(make_repo({"a.py": f'API_KEY = "old{VALUE}"\n', "node_modules/p/a.js": f'token = "{VALUE}"'}))
    make_repo({"a.py": f'API_KEY = "new{VALUE}"\n'})

    sent, report = all_that_is_sent(root, "a.py", "node_modules/p/a.js", diff="main")

    assert VALUE not in sent
    assert list(report.coverage.files) == ["a.py"]


@pytest.mark.parametrize(
    ("line", "password"),
    [('PASSWORD = "Winter2031!"', "Winter2031!"), ('PASSWORD = "letmein"', "letmein"), ('login("sesame")', "sesame")],
)
def test_a_found_password_is_in_nothing_that_is_shared(laneaudit, serve, make_repo, tmp_path, line, password):
    root, out = make_repo({"a.py": f"{line}\nrun(name)\n"}), tmp_path / "run"
    shown = password.replace("Winter2031!", "MASKED_SECRET")
    found = reports("a.py", line=1, quote=line, cwe="CWE-798", title=f"Password '{shown}' in the source")
    serve(calls("read_file", path="a.py"), found, reports("a.py", line=2), answers(summary=f"It is `{shown}`."))

    shared = [*laneaudit("audit", root, "--lane", "injection", "--out", out)[1:], laneaudit("baseline", out).out]
    shared += [laneaudit("trace", out, "--lane", "injection").out, laneaudit("report", out, "--format", "markdown").out]
    shared += [file.read_text() for file in (*out.glob("report.*"), out / "trace.jsonl")]

    assert len(load_report(out).findings) == 2
    assert [text[:80] for text in shared if password in text] == []


@pytest.mark.parametrize("password", ["letmein", "Winter2031!"])
def test_a_baseline_follows_a_masked_password_but_does_not_accept_a_new_one(laneaudit, make_repo, tmp_path, password):
    def audit(text, *options):
        root = make_repo({"a.py": f'{text}\ndb_password = "{password}"\n'})
        return laneaudit("audit", root, "--offline", "--format", "json", *options).json

    [first] = audit("", "--out", tmp_path / "run")["findings"]
    masked = laneaudit("baseline", tmp_path / "run").out
    baseline = tmp_path / "baseline.toml"
    for text in (masked, masked.replace("MASKED_SECRET", password)):
        baseline.write_text(text)
        assert [each["id"] for each in audit("x = 1\n", "--baseline", baseline)["suppressed"]] == [first["id"]]

    baseline.write_text(masked)
    password += "again"
    assert len(audit("", "--baseline", baseline)["findings"]) == 1


@pytest.mark.parametrize(
    ("line", "passwords"),
    [
        ('PASSWORD = "{}"', ["Winter2031!", "Summer2032!"]),
        ('PASSWORD = "{}"', ["letmein", "dragon"]),
        ('login("{}")', ["sesame", "dragon"]),
        ("login(`{}`)", ["sesame", "dragon"]),
        ('run("mysql --password={} shop")', ["sesame", "dragon"]),
        ("PIN = {}", ["4711", "1234"]),
    ],
)
def test_no_digest_that_is_shared_confirms_a_guess(laneaudit, make_repo, tmp_path, monkeypatch, line, passwords):
    def digests(password, machine):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / machine))
        root, out = make_repo({"a.py": f"{line.format(password)}\nrun(name)\n"}), tmp_path / machine / "run"
        found = [reports("a.py", line=1, cwe=cwe, title=cwe) for cwe in ("CWE-798", "CWE-89")]
        model = ScriptedModel(calls("read_file", path="a.py"), *found, reports("a.py", line=2))
        report = run_audit_sync(root, ["injection"], model=model, verify=False, out=out)
        assert len(report.findings) == 3
        texts = [laneaudit("baseline", out).out, *(file.read_text() for file in out.glob("report.*"))]
        return set(re.findall(r"[0-9a-f]{11,}", "".join(texts)))

    right, wrong = passwords
    shared = digests(right, "owner")

    assert shared & digests(right, "guesser") == shared & digests(wrong, "another")


@pytest.mark.parametrize("password", ["letmein", "Winter2031!"])
def test_on_another_machine_a_diff_that_changes_an_accepted_password_reopens_it(
    laneaudit, make_repo, tmp_path, monkeypatch, password
):
    def audit(text, *options):
        root = make_repo({"a.py": text})
        return laneaudit("audit", root, "--offline", "--format", "json", *options).json

    line, baseline = f'db_password = "{password}"\n', tmp_path / "baseline.toml"
    commit(make_repo({"a.py": line}))
    audit(line, "--out", tmp_path / "run")
    laneaudit("baseline", tmp_path / "run", "--out", baseline)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "elsewhere"))

    assert len(audit(line, "--baseline", baseline)["suppressed"]) == 1
    assert audit(f"import os\n{line}", "--baseline", baseline, "--diff", "main")["findings"] == []
    [changed] = audit(line.replace(password, f"{password}x"), "--baseline", baseline, "--diff", "main")["findings"]
    assert changed["reopened"]["why"] == "Its code has changed."


@pytest.mark.parametrize("head", ["def find():\n", "if __name__:\n"], ids=["function", "script"])
def test_on_another_machine_an_edit_beside_a_weak_password_reopens_what_was_accepted(
    laneaudit, make_repo, tmp_path, monkeypatch, head
):
    def audit(text, *options):
        return laneaudit("audit", make_repo({"a.py": text}), "--offline", "--format", "json", *options).json

    source = (
        f"from flask import request\n{head}"
        '    name = request.args["name"]\n'
        "    assert name.isalnum()\n"
        '    db = connect(password="letmein")\n'
        '    db.execute("SELECT * FROM users WHERE name = " + name)\n'
    )
    baseline = tmp_path / "baseline.toml"
    audit(source, "--out", tmp_path / "run")
    laneaudit("baseline", tmp_path / "run", "--out", baseline)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "elsewhere"))

    assert len(audit(f"# Users\n{source}", "--baseline", baseline)["suppressed"]) == 2
    unguarded = audit(source.replace(".isalnum()", ""), "--baseline", baseline)["findings"]
    assert {each["cwe"]: each["reopened"]["why"] for each in unguarded} == dict.fromkeys(
        ["CWE-89", "CWE-798"], "Its code has changed."
    )


@pytest.mark.parametrize("password", ["letmein", "Winter2031!"])
def test_an_id_of_the_real_line_still_matches_and_is_not_repeated(laneaudit, make_repo, tmp_path, password):
    def audit(text, *options):
        return laneaudit("audit", make_repo({"a.py": text}), "--offline", "--format", "json", *options)

    line, baseline = f'db_password = "{password}"', tmp_path / "baseline.toml"
    [found] = audit(line).json["findings"]
    old = hashlib.sha256(json.dumps(["a.py", None, line.replace(" ", ""), found["cwe"], 0]).encode()).hexdigest()[:12]
    whole = f"id = '{old}'\ntitle = '{found['title']}'\ncwe = '{found['cwe']}'\npath = 'a.py'\nquote = '{line}'"
    for entry in (f"id = '{found['id']}'", f"id = '{old}'", whole):
        baseline.write_text(f"format_version = 1\n[[findings]]\n{entry}\n")
        assert [each["id"] for each in audit(line, "--baseline", baseline).json["suppressed"]] == [found["id"]]

    changed = audit(line.replace(password, f"{password}x"), "--baseline", baseline)
    assert changed.json["findings"][0]["reopened"]
    assert old not in changed.out + audit("x = 1", "--baseline", baseline).out

    audit(line, "--baseline", baseline, "--out", tmp_path / "run")
    laneaudit("baseline", tmp_path / "run", "--out", baseline)
    assert [each["id"] for each in tomllib.loads(baseline.read_text())["findings"]] == [found["id"]]


@pytest.mark.parametrize("line", ['PASSWORD = "Winter2031!"', 'login("sesame")'])
def test_a_finding_with_a_masked_quote_is_carried_under_its_id(make_repo, tmp_path, line):
    root = make_repo({"a.py": f"{line}\n"})
    model = ScriptedModel(calls("read_file", path="a.py"), reports("a.py", line=1, cwe="CWE-798"))
    [first] = run_audit_sync(root, ["injection"], model=model, verify=False, out=tmp_path / "run").findings
    make_repo({"a.py": f"import os\n\n{line}\n"})

    [again] = run_audit_sync(root, ["injection"], model=ScriptedModel(), verify=False, since=tmp_path / "run").findings

    assert (again.id, again.locations[0].start_line) == (first.id, 3)
    assert again.locations[0].quote == first.locations[0].quote


def test_a_new_password_does_not_take_the_id_of_a_carried_one_that_looks_the_same(laneaudit, make_repo, tmp_path):
    def ids(passwords, *options):
        root = make_repo({"a.py": "".join(f'connect(password="{password}")\n' for password in passwords)})
        found = laneaudit("audit", root, "--offline", "--format", "json", *options).json["findings"]
        return [each["id"] for each in sorted(found, key=lambda each: each["locations"][0]["start_line"])]

    first, second = ids(["Winter2031!", "Summer2032!"], "--out", tmp_path / "run")

    again = ids(["Winter2031!", "Summer2032!", "Autumn2033!"], "--since", tmp_path / "run")

    assert again == [first, second, f"{first}-3"]


def test_a_weak_password_does_not_make_its_file_pass_for_changed(make_repo, tmp_path):
    root = make_repo({"a.py": 'def connect():\n    login("sesame")\n\n\ndef total(text):\n    eval(text)\n'})
    model = ScriptedModel(calls("read_file", path="a.py"), reports("a.py", 2, cwe="CWE-798"), reports("a.py", 6))
    run_audit_sync(root, ["injection"], model=model, out=tmp_path / "run")

    again = run_audit_sync(root, ["injection"], model=ScriptedModel(), since=tmp_path / "run")

    assert [finding.life for finding in again.findings] == ["still_there"] * 2
    assert (again.lanes, again.passages) == ({}, {})


@pytest.mark.parametrize("model", ["offline", ScriptedModel()], ids=["offline", "model"])
def test_a_committed_credential_file_is_a_finding(make_repo, model):
    live = {".env": f"DEBUG=1\nAPI_KEY={VALUE}\n", "tests/server.key": KEY}
    harmless = {".env.example": f"API_KEY={VALUE}\n", ".npmrc": "_authToken=${TOKEN}\n", "ca.pem": "a certificate\n"}
    root = commit(make_repo({"a.py": "x = 1\n"} | live | harmless))
    make_repo({"untracked.key": KEY})

    report = run_audit_sync(root, model=model)

    found = [(each.locations[0].path, each.locations[0].start_line, each.severity) for each in report.findings]
    assert found == [(".env", 2, "high"), ("tests/server.key", 2, "low")]
    assert report.complete
    assert VALUE not in report.model_dump_json()
    assert run_audit_sync(root, model=model, include=["*.py"]).findings == []


def test_under_diff_only_a_changed_credential_file_is_a_finding(laneaudit, make_repo):
    root = commit(make_repo({"a.py": "x = 1\n", "old.key": KEY}))
    git(root, "switch", "--create", "work")
    commit(make_repo({"new.key": KEY}))

    result = laneaudit("audit", root, "--offline", "--diff", "main", "--fail-on", "high", "--format", "json")

    assert [each["locations"][0]["path"] for each in result.json["findings"]] == ["new.key"]
    assert result.code == 1


@pytest.mark.parametrize("name", ["findings.json", "out"])
def test_output_redirected_into_the_repository_is_not_audited_and_does_not_block_resume(
    app, spawn, serve, tmp_path, name
):
    serve(calls("read_file", path="app.py"))
    with (app / name).open("w") as output:
        options = ["--lane", "injection", "--max-usd", "0.0001", "--out", tmp_path / "run"]
        spawn("audit", app, *options, stdout=output).communicate()
    assert not load_report(tmp_path / "run").complete

    errors = spawn("resume", tmp_path / "run", "--max-usd", "5").communicate()[1]

    assert load_report(tmp_path / "run").complete, errors
    assert list(load_report(tmp_path / "run").coverage.files) == ["app.py"]
