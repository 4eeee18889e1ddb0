"""Writes an oracle for `call_graph` from what javac, gcc or rustc resolves. It compiles the code, and runs none of it.

    python benchmarks/oracles/compilers.py java|c|rust ROOT [COMPILER ARGUMENT]... > oracle.json

C and Java are all such files under ROOT, and Rust is the crate at ROOT/src/lib.rs. A call that a caller's text does not
spell, as from a macro or an operator, is not asked of the index. Nor are the calls of Rust's generic functions, which
the compiler resolves anew for each type.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple


class Function(NamedTuple):
    file: str
    name: str
    line: int
    end_line: int


def run(root, *command, check=True):
    return subprocess.run([*map(str, command)], cwd=root, stdout=subprocess.PIPE, text=True, check=check).stdout


def spelled(root, site, callee):
    path, line = site
    text = " ".join((root / path).read_text().split("\n")[line - 1 : line + 1])
    return "call" if re.search(rf"\b{re.escape(callee.name)}\s*(\(|::<)", text) else "implied"


def java(root, scratch, arguments):
    files = [path.relative_to(root) for path in root.rglob("*.java") if path.name != "module-info.java"]
    rows = [
        row.split("\t")
        for row in run(root, "java", Path(__file__).resolve().with_name("Calls.java"), *files).splitlines()
    ]
    known = {row[1]: Function(row[2], row[3], int(row[4]), int(row[5])) for row in rows if row[0] == "def"}
    return known.values(), [
        (known[row[1]], known[row[2]], "call") for row in rows if row[0] == "call" and row[2] in known
    ]


def c(root, scratch, arguments):
    for number, path in enumerate(sorted(root.rglob("*.c"))):
        output = "-o", scratch / f"{number}.s"
        run(root, "gcc", "-S", "-w", "-fcallgraph-info", *arguments, path.relative_to(root), *output, check=False)
    graphs = "".join(path.read_text() for path in scratch.glob("*.ci"))
    nodes = re.findall(r'node: \{ title: "(.+?)" label: "(\w+)\\n([^/].*?):(\d+):\d+" \}', graphs)
    known = {title: Function(path, name, int(line), int(line)) for title, name, path, line in nodes}
    edges = re.findall(r'sourcename: "(.+?)" targetname: "(.+?)" label: "(.+?):(\d+):', graphs)
    calls = [(known[a], known[b], (path, int(line))) for a, b, path, line in edges if a in known and b in known]
    return known.values(), [(caller, callee, spelled(root, site, callee)) for caller, callee, site in calls]


def rust(root, scratch, arguments):
    options = "--crate-type=lib", "--emit=llvm-ir", "-g", "-Clink-dead-code", "-Ccodegen-units=1", "--cap-lints=allow"
    run(root, "rustc", *options, "-Cno-prepopulate-passes", *arguments, "src/lib.rs", "-o", scratch / "lib.ll")
    code = (scratch / "lib.ll").read_text()
    notes = dict(re.findall(r"^(!\d+) = (.*)", code, re.MULTILINE))

    def field(note, name):
        found = re.search(rf'\b{name}: ("[^"]*"|[!\w]+)', notes.get(note, ""))
        return found[1].strip('"') if found else ""

    bodies, known, closures = {}, {}, {}
    for symbol, note, body in re.findall(r"^define .*? (@[^(]+)\(.*!dbg (!\d+) \{\n((?:.*\n)*?)\}", code, re.MULTILINE):
        path, name, line = field(field(note, "file"), "filename"), field(note, "name"), int(field(note, "line") or 0)
        if path.startswith("src/") and field(field(note, "file"), "directory") == str(root.resolve()):
            if "derive" in (root / path).read_text().split("\n")[line - 1]:
                continue
            bodies[symbol] = body, "<" in name
            (closures if name.startswith("{") else known)[symbol] = Function(path, name.partition("<")[0], line, line)
    # A call in a closure belongs to the function around it.
    callers = known | {
        symbol: max((f for f in known.values() if f.file == at.file and f.line <= at.line), key=lambda f: f.line)
        for symbol, at in closures.items()
        if any(f.file == at.file and f.line <= at.line for f in known.values())
    }
    edges = []
    for symbol, caller in callers.items():
        body, is_generic = bodies[symbol]
        for callee, note in re.findall(r"\b(?:call|invoke) [^@\n]*(@[^(]+)\(.*(?:\n +to label.*)?!dbg (!\d+)", body):
            if callee in known:
                site = caller.file, int(field(note, "line") or 1)
                edges.append((caller, known[callee], "generic" if is_generic else spelled(root, site, known[callee])))
    return known.values(), edges


def main():
    if len(sys.argv) < 3 or sys.argv[1] not in ("java", "c", "rust"):
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        compiler = {"java": java, "c": c, "rust": rust}[sys.argv[1]]
        functions, calls = compiler(Path(sys.argv[2]), Path(scratch), sys.argv[3:])
    edges = [
        {"kind": kind}
        | {f"caller_{key}": value for key, value in caller._asdict().items()}
        | {f"callee_{key}": value for key, value in callee._asdict().items()}
        for caller, callee, kind in calls
    ]
    json.dump({"defs": [f._asdict() for f in set(functions)], "edges": edges, "unresolved": []}, sys.stdout)


if __name__ == "__main__":
    main()
