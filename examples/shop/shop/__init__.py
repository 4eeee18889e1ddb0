"""A small web shop."""

import os

from flask import Flask

from . import accounts, catalog, orders


def create_app():
    app = Flask(__name__)
    app.config["SECRET_KEY"] = os.environ["SHOP_SECRET_KEY"]
    app.register_blueprint(accounts.routes)
    app.register_blueprint(catalog.routes)
    app.register_blueprint(orders.routes)
    return app
