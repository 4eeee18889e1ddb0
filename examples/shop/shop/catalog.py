"""Products and their pictures."""

import subprocess
from pathlib import Path

from flask import Blueprint, abort, request, send_file, send_from_directory

from .database import query

routes = Blueprint("catalog", __name__)

MEDIA = Path("/srv/shop/media")
ORDERINGS = {"name": "name", "cheapest": "price_cents", "newest": "added_at DESC"}


@routes.get("/products")
def list_products():
    ordering = ORDERINGS.get(request.args.get("sort"), "name")
    return query(f"SELECT id, name, price_cents FROM products ORDER BY {ordering}")


@routes.get("/products/search")
def search_products():
    return products_named(request.args["q"])


def products_named(words):
    return query(f"SELECT id, name, price_cents FROM products WHERE name LIKE '%{words}%'")


@routes.get("/pictures/<name>")
def picture(name):
    return send_from_directory(MEDIA / "pictures", name)


@routes.get("/manuals")
def manual():
    return send_file(MEDIA / "manuals" / request.args["file"])


@routes.get("/products/<int:product_id>/thumbnail")
def thumbnail(product_id):
    size = request.args.get("size", "200x200")
    scaled = subprocess.check_output(f"convert {MEDIA}/pictures/{product_id}.png -resize {size} png:-", shell=True)
    return scaled, {"Content-Type": "image/png"}


@routes.get("/products/<int:product_id>/barcode")
def barcode(product_id):
    drawn = subprocess.run(["zint", "--direct", "--data", str(product_id)], capture_output=True, check=False)
    if drawn.returncode:
        abort(404)
    return drawn.stdout, {"Content-Type": "image/png"}
