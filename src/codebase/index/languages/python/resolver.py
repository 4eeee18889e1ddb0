"""Python's modules and packages, and what its built-ins give."""

import builtins
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from posixpath import join, normpath

from ...definitions import CALLBACK, VIEW
from ...facts import SERVICE
from ...files import Files, folder_of, folders_above
from ...resolver import Resolver
from ...values import OUTSIDE, Container, File, Functions, Scope, Several, Signature, Value

_SPECIFICATION = re.compile(r"(?i)(openapi|swagger).*\.(ya?ml|json)$")
_OPERATION = re.compile(r"operationId\W{1,8}([\w.]+)\.(\w+)")


class PythonResolver(Resolver):
    class_body_is_scope = True
    constructs_by_call = True
    builtin_methods = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))
    gives_element = frozenset({"get", "pop", "popleft", "setdefault"})
    gives_container = frozenset({"values"})
    frameworks = (
        (
            r"\w*(View|ViewSet|RequestHandler|WebSocketHandler|Endpoint|Consumer)|(Model)?Resource",
            VIEW,
            r"dispatch|get_(queryset|object|context_data|redirect_url)|form_valid|perform_\w+|prepare|data_received"
            r"|open|connect|initial",
        ),
        (r"\w+Servicer", SERVICE, ""),
        (r"(Datagram|Buffered)?Protocol|LineReceiver", "consumer", r"(data|datagram|line)(_r|R)eceived"),
        (r"(Async)?Namespace", "consumer", r"on_\w+"),
        (r"\w*(Form|Serializer)", CALLBACK, r"(clean|validate)(_\w+)?|create|update|save|to_internal_value"),
        (r"\w*Middleware(Mixin)?", CALLBACK, r"process_(request|view|response)|dispatch|__call__"),
        (r"BaseCommand", "command", "handle"),
    )

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._stem = cache(self._find_stem)

    def unbound(self, name: str, scope: Scope) -> Value:
        return OUTSIDE if hasattr(builtins, name) else None

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        """`package:name` asks whether a name that is imported from a package is a module."""
        module, _, name = specifier.partition(":")
        stem = self._stem(module, folder_of(importer))
        if stem is not None and (path := self._file(join(stem, name) if name else stem)):
            return [path]
        return None if name or stem is None or stem in self._folders else []

    def module(self, specifier: str, importer: File) -> Value:
        stem = self._stem(specifier, folder_of(importer.path))
        return OUTSIDE if stem is None else self._module_at(stem)

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        if name == "items" and isinstance(target, Container):
            return Signature((), Container(Several((target.key, target.element))), builtin=True)
        found = super().member(target, name, scope)
        if found is None and isinstance(target, Scope) and target.file.path.endswith("__init__.py"):
            return None if target.parent else self._module_at(join(folder_of(target.file.path), name))
        return found

    def public(self, files: Sequence[File]) -> Iterator[Value]:
        """What its packages define or gather in their `__init__.py`."""
        for package in (file.scopes[0] for file in files if file.path.endswith("__init__.py")):
            sources = (package, *self.wildcards(package))
            yield from (self.member(package, name, package) for s in sources for name in s.names if name[:1] != "_")

    def effects(self, file: File) -> Iterator[tuple[Scope, str, str]]:
        """Connexion takes its routes from an OpenAPI file."""
        for specification, name in self._operations.get(file.path, ()):
            handler = self.own(file.scopes[0], name)
            for function in handler.scopes if isinstance(handler, Functions) else ():
                yield function, "entry", f"operation in {specification}"

    @cached_property
    def _operations(self) -> dict[str | None, list[tuple[str, str]]]:
        operations: dict[str | None, list[tuple[str, str]]] = {}
        for path in sorted(filter(_SPECIFICATION.search, self.files.paths)):
            for module, name in _OPERATION.findall(self.files.text(path)):
                if stem := self._stem(module, folder_of(path)):
                    operations.setdefault(self._file(stem), []).append((path, name))
        return operations

    def _module_at(self, stem: str) -> Value:
        path = self._file(stem)
        if path is None and stem in self._folders:
            path = join(stem, "__init__.py")
            if path not in self.modules:
                self.modules[path] = File.empty(path)
        return self.modules[path].scopes[0] if path in self.modules else None

    def _file(self, stem: str) -> str | None:
        paths = (f"{stem}/__init__.py".lstrip("/"), f"{stem}.py", f"{stem}.pyi")
        return next((path for path in paths if path in self.files.paths), None)

    def _find_stem(self, module: str, home: str) -> str | None:
        """The path of a module without its extension, or None for one that is installed elsewhere."""
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            return normpath(join(home, "../" * (dots - 1), name.replace(".", "/"))).removesuffix(".")
        top, _, rest = name.partition(".")
        roots = self._roots.get(top, {})
        root = next((folder for folder in folders_above(home + "/") if folder in roots), None)
        if top in sys.stdlib_module_names and not (root is not None and self._file(join(root, *name.split(".")))):
            return None
        if root is None and top == self.files.name and "__init__.py" in self.files.paths:
            return rest.replace(".", "/")
        if root is None:
            root = min((folder for folder, installable in roots.items() if installable), key=len, default=None)
        return None if root is None else join(root, name.replace(".", "/"))

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self.files.paths if path.endswith(".py") for folder in folders_above(path)}

    @cached_property
    def _roots(self) -> dict[str, dict[str, bool]]:
        """For a top-level name, the folders that it can be imported from, and whether from anywhere."""
        roots: dict[str, dict[str, bool]] = {}
        modules = [path.removesuffix(".py") for path in self.files.paths if path.endswith(".py")]
        for stem in sorted([*modules, *self._folders]):
            folder, _, name = stem.rpartition("/")
            if not folder or f"{folder}/__init__.py" not in self.files.paths:
                installable = f"{stem}/__init__.py" in self.files.paths or folder.rpartition("/")[2] == "src"
                roots.setdefault(name, {})[folder] = installable
        return roots
