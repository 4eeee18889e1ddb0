"""Carts, orders and refunds."""

import base64
import json
import pickle

from flask import Blueprint, abort, g, request

from .accounts import login_required
from .database import connection, query, query_one

routes = Blueprint("orders", __name__)


@routes.get("/cart")
def cart():
    saved = request.cookies.get("cart")
    return {"items": pickle.loads(base64.b64decode(saved)) if saved else []}


@routes.get("/wishlist")
def wishlist():
    saved = request.cookies.get("wishlist")
    return {"items": json.loads(base64.b64decode(saved)) if saved else []}


@routes.get("/orders")
@login_required
def list_orders():
    return query("SELECT id, total_cents, status FROM orders WHERE user_id = ?", [g.user["id"]])


@routes.get("/orders/<int:order_id>/invoice")
@login_required
def invoice(order_id):
    return query_one("SELECT id, total_cents, address FROM orders WHERE id = ?", [order_id]) or abort(404)


@routes.post("/orders/<int:order_id>/refund")
@login_required
def refund(order_id):
    order = query_one("SELECT * FROM orders WHERE id = ? AND user_id = ?", [order_id, g.user["id"]]) or abort(404)
    connection().execute("UPDATE users SET credit = credit + ? WHERE id = ?", [order["total_cents"], g.user["id"]])
    connection().execute("UPDATE orders SET status = 'refunded' WHERE id = ?", [order_id])
    return {"credited_cents": order["total_cents"]}
