"""One SQLite connection for each request."""

import os
import sqlite3

from flask import g


def connection():
    if "connection" not in g:
        g.connection = sqlite3.connect(os.environ.get("SHOP_DATABASE", "shop.db"), isolation_level=None)
        g.connection.row_factory = sqlite3.Row
    return g.connection


def query(sql, parameters=()):
    return [dict(row) for row in connection().execute(sql, parameters)]


def query_one(sql, parameters=()):
    return next(iter(query(sql, parameters)), None)
