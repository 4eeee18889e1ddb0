"""Rules judge a name by what it stands for, and a call by all of it."""


def test_an_alias_hides_no_sink_source_or_sanitiser(check_marks):
    check_marks(
        {
            "aliases.py": """
import subprocess as sp, pickle as store
from os import system as run
from shlex import quote as q
from flask import request as rq, redirect as go
try:
    from yaml import load
except ImportError:
    load = None

def view():
    run(rq.args["a"])  # lead: command-injection
    run("ping " + q(rq.args["a"]))
    sp.call(rq.args["b"].split())  # lead: command-injection
    store.loads(rq.data)  # lead: unsafe-deserialization
    load(rq.data)  # lead: unsafe-deserialization
    return go(rq.args["next"])  # lead: open-redirect

def shadowed(run):
    run(rq.args["a"])
""",
            "aliases.ts": """
import proc, { execSync as sh, exec } from "node:child_process"
import { promisify } from "util"
const { runInNewContext: sandbox } = require("vm")
const run = promisify(exec)

export async function view(req, res) {
  proc.exec(req.query.a)  // lead: command-injection
  sh(req.query.b)  // lead: command-injection
  await run(req.query.c)  // lead: command-injection
  sandbox(req.query.d)  // lead: code-injection
  require("child_process").exec(req.query.e)  // lead: command-injection
}
""",
            "aliases.go": """
package main
import (
    run "os/exec"
    secure "crypto/rand"
    quick "math/rand"
)
func token(w http.ResponseWriter, r *http.Request) {
    run.Command(r.FormValue("program"))  // lead: command-injection
    secure.Int(secure.Reader, most)
    quick.Int()  // lead: weak-random
}
""",
        }
    )


def test_a_namesake_is_not_taken_for_a_sink(check_marks):
    check_marks(
        {
            "own.py": """
from calculator import eval
from platform import system
from ruamel.yaml import YAML
yaml = YAML(typ="safe")

class Sheet:
    def exec(self, code):
        exec(code)  # lead: code-injection

def view(exec):
    eval(request.args["sum"]), system(request.args["a"]), exec(request.args["b"]), yaml.load(request.data)
""",
            "own.js": """
const cp = require("child_process")
const { exec } = require("./database")
function view(req, res) {
  new RegExp("a+").exec(req.query.a)
  pattern().exec(req.query.b)
  exec(req.query.c)
}
""",
        }
    )


def test_what_makes_a_call_safe_counts_on_any_of_its_lines_and_only_there(check_marks):
    check_marks(
        {
            "app.py": """
import hashlib, yaml
from yaml import CSafeLoader as Loader

def read(text):
    yaml.load(text, Loader)
    yaml.load(
        text,
        Loader=yaml.SafeLoader,
    )
    hashlib.md5(
        text, usedforsecurity=False
    )
    return yaml.load(text), yaml.SafeLoader  # lead: unsafe-deserialization
"""
        }
    )


def test_a_template_that_keeps_its_values_apart_builds_no_string(check_marks):
    check_marks(
        {
            "app.py": """
def find():
    db.execute(t"SELECT * FROM users WHERE name = {request.args['name']}")
    db.execute(f"SELECT * FROM users WHERE name = {request.args['name']}")  # lead: sql-injection
""",
            "app.ts": """
async function find(req, res) {
  await prisma.$queryRaw<User[]>`SELECT * FROM users WHERE id = ${req.query.id}`
  await db.query(SQL`SELECT * FROM users WHERE id = ${req.query.id}`)
  await tx`DELETE FROM users WHERE id = ${req.query.id}`
  await db.query(dedent`SELECT * FROM users WHERE id = ${req.query.id}`)  // lead: sql-injection
  await prisma.$queryRawUnsafe(`SELECT * FROM users WHERE id = ${req.query.id}`)  // lead: sql-injection
}
""",
        }
    )


def test_a_script_gets_the_rules_of_its_language_whatever_its_name(check_marks):
    check_marks(
        {
            "bin/deploy": '#!/usr/bin/env python3\nos.system(request.args["x"])  # lead: command-injection\n',
            "bin/start": "#!/bin/sh\ndocker run --privileged shop  # lead: privileged-container\n",
            "db.inc": '<?php\nsystem($_GET["c"]);  // lead: command-injection\n',
        }
    )
