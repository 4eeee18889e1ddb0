"""Put a folder ahead of every path in a SARIF log, from standard input to standard output."""

import json
import sys
from urllib.parse import quote


def rerooted(node):
    return node | {"uri": quote(sys.argv[1]) + node["uri"]} if "uriBaseId" in node else node


json.dump(json.load(sys.stdin.buffer, object_hook=rerooted), sys.stdout)
