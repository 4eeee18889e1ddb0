"""Signing in, and getting back into an account."""

import random
import secrets
from functools import wraps

from flask import Blueprint, abort, g, redirect, request, session
from werkzeug.security import check_password_hash, generate_password_hash

from .database import connection, query_one

routes = Blueprint("accounts", __name__)


def login_required(view):
    @wraps(view)
    def guarded(**arguments):
        g.user = query_one("SELECT * FROM users WHERE id = ?", [session.get("user_id")])
        if g.user is None:
            abort(401)
        return view(**arguments)

    return guarded


@routes.post("/login")
def login():
    user = query_one("SELECT * FROM users WHERE email = ?", [request.form["email"]])
    if user is None or not check_password_hash(user["password_hash"], request.form["password"]):
        abort(401)
    session.clear()
    session["user_id"] = user["id"]
    return redirect(request.args.get("next", "/"))


@routes.post("/password/forgot")
def forgot_password():
    reset_token = f"{random.getrandbits(64):016x}"
    connection().execute("UPDATE users SET reset_token = ? WHERE email = ?", [reset_token, request.form["email"]])
    return {"status": "A link is on its way, if that address has an account."}


@routes.post("/password/reset")
def reset_password():
    changed = connection().execute(
        "UPDATE users SET password_hash = ?, reset_token = NULL WHERE reset_token = ?",
        [generate_password_hash(request.form["password"]), request.form["token"]],
    )
    return {"changed": changed.rowcount == 1}


@routes.post("/api-key")
@login_required
def new_api_key():
    api_key = secrets.token_urlsafe(32)
    connection().execute(
        "UPDATE users SET api_key_hash = ? WHERE id = ?", [generate_password_hash(api_key), g.user["id"]]
    )
    return {"api_key": api_key}
