"""Rust: the tree of modules, the crates of a workspace, and what the standard wrappers hand through."""

import tomllib
from collections.abc import Sequence
from functools import cached_property
from posixpath import join

from ...facts import Expression
from ...files import folder_of, folders_above
from ...names import END
from ...values import MISSING, OUTSIDE, Container, File, Functions, Instance, Scope, Several, Signature, Value
from ..nominal import NominalResolver, type_name

_SAME_VALUE = frozenset(
    {"clone", "to_owned", "as_ref", "as_mut", "borrow", "borrow_mut", "lock", "read", "write", "unwrap", "expect"}
    | {"get_ref", "into_inner", "load", "load_mut"}
)


class RustResolver(NominalResolver):
    constructs_by_call = True
    library_manifests = ("src/lib.rs",)
    scalars = frozenset({"str", "bool", "char", "u8", "u16", "u32", "u64", "usize", "i32", "i64", "f32", "f64"})
    builtin_methods = _SAME_VALUE | frozenset(
        {"iter", "next", "map", "get", "push", "insert", "len", "is_empty", "is_none", "is_some", "contains", "into"}
        | {"to_string", "as_str", "as_bytes", "starts_with", "extend", "fmt"}
    )
    gives_element = frozenset({"unwrap", "expect", "unwrap_or", "unwrap_or_else", "unwrap_or_default"})
    gives_container = frozenset(
        {"iter", "iter_mut", "into_iter", "values", "values_mut", "drain", "filter", "rev", "skip", "take", "cloned"}
        | {"get", "get_mut", "first", "last", "next", "pop", "find", "ok", "ok_or", "ok_or_else", "map_err", "context"}
        | {"with_context", "as_ref", "as_mut", "as_deref", "as_slice", "clone", "copied"}
    )

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        """`use crate::a::b`, or `mod name;`. The root of a crate may have any name, and has its modules beside it."""
        if specifier.startswith("crate::"):
            roots = (join(folder, root) for folder in folders_above(importer) for root in ("lib.rs", "main.rs"))
            source = folder_of(next((root for root in roots if root in self.files.paths), importer))
            path = specifier.removeprefix("crate::").replace("::", "/")
            found = (join(source, stem + end) for stem in (path, *folders_above(path)) for end in (".rs", "/mod.rs"))
            return [path for path in found if path in self.files.paths][:1] or None
        folders = [folder_of(importer), importer.removesuffix(".rs")]
        if specifier.endswith(".rs"):
            return self.files.first(*(join(folder, specifier) for folder in folders))
        if importer.rpartition("/")[2] not in ("mod.rs", "lib.rs", "main.rs"):
            folders.reverse()
        return self.files.first(*(join(folder, specifier + end) for folder in folders for end in (".rs", "/mod.rs")))

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        match expression:
            case ("super" | "crate" as step, start):
                module = self.evaluate(start, scope, at)
                if not isinstance(module, Scope):
                    return None
                return self._parent(module) if step == "super" else self._root(module.file)
            case ("unwrapped", of):
                value = self.evaluate(of, scope, at)
                return value.element if isinstance(value, Container) else value if isinstance(value, Instance) else None
            case ("variant", enum):
                return Signature((), self.evaluate(enum, scope, at), builtin=True)
            case ("context", named, accounts):
                # Anchor's `Context<T>` has its T in the field `accounts`.
                own = self.evaluate(named, scope, at)
                return own if isinstance(own, Scope) else Container(None, self.evaluate(accounts, scope, at))
        return super().evaluate(expression, scope, at)

    def _parent(self, module: Scope) -> Scope | None:
        outer = module.parent
        while outer and outer.kind not in ("namespace", "module"):
            outer = outer.parent
        return outer or self._declarers.get(module.file)

    def _root(self, file: File) -> Scope | None:
        seen = set()
        while file in self._declarers and file not in seen:
            seen.add(file)
            file = self._declarers[file].file
        return file.scopes[0]

    @cached_property
    def _declarers(self) -> dict[File, Scope]:
        """The module whose `mod` names each file. A library goes before a program that has the same modules."""
        found: dict[File, Scope] = {}
        for file in sorted(self.modules.values(), key=lambda file: not file.path.endswith("lib.rs")):
            for scope in file.scopes:
                for _, value, _ in (binding for bindings in scope.names.values() for binding in bindings):
                    if isinstance(value, tuple) and value[0] == "import":
                        for path in file.imports[value[1]] or ():
                            if path in self.modules:
                                found.setdefault(self.modules[path], scope)
        return found

    @cached_property
    def _crates(self) -> dict[str, Scope]:
        found = {}
        for path in self.files.named("Cargo.toml"):
            try:
                manifest = tomllib.loads(self.files.text(path))
                library = {"path": "src/lib.rs", **manifest.get("lib", {})}
                name = (library.get("name") or manifest["package"]["name"]).replace("-", "_")
                found[type_name(name)] = self.modules[join(folder_of(path), library["path"])].scopes[0]
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                continue
        return found

    @cached_property
    def _macros(self) -> dict[str, Functions]:
        """A macro reaches other files in ways that do not follow the modules."""
        found: dict[str, Functions] = {}
        for scope in (scope for file in self.modules.values() for scope in file.scopes if scope.kind == "macro"):
            name = f"{scope.outline.name}!"
            found[name] = Functions((*found.get(name, Functions(())).scopes, scope))
        return found

    def lookup(self, name: str, start: Scope, at: int) -> Value:
        # An `impl` binds its type parameters among its members.
        scope: Scope | None = start
        while scope and name.endswith("`0") and name not in scope.names:
            scope = scope.parent
        if scope and scope.is_type and name in scope.names:
            found = self._latest(scope, scope.names[name], END, False)
            if scope.kind != "enum" or found is not scope.head:
                return None if found is MISSING else found
        return super().lookup(name, start, at)

    def unbound(self, name: str, scope: Scope) -> Value:
        if name.endswith("!"):
            return self._macros.get(name, OUTSIDE)
        if name.endswith("`0"):
            return self._crates.get(name) or name.removesuffix("`0")
        return None

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        if name.startswith(".") and not isinstance(target, Instance):
            if isinstance(target, Several) and name[1:].isdecimal():
                return dict(enumerate(target.items)).get(int(name[1:9]))
            return target.key if isinstance(target, Container) and name == ".accounts" else None
        found = super().member(target, name, scope)
        if found is None and name.endswith("!") and isinstance(target, Scope):
            return self._macros.get(name)
        if found is None and isinstance(target, Instance) and name in _SAME_VALUE:
            return Signature((), target, builtin=True)
        if found is None and isinstance(target, Instance) and self.inherit(target.of, name) is MISSING:
            inner = self.inherit(target.of, type_name("Target"))  # of `Deref`
            return super().member(Instance(inner), name, scope) if isinstance(inner, Scope) else None
        if found is None and isinstance(target, Scope) and target.is_type and name in ("default", "from"):
            return Signature((), Instance(target), builtin=True)
        if isinstance(target, str | Container) and name in self._foreign_methods:
            return None
        return found

    @cached_property
    def _foreign_methods(self) -> set[str]:
        """The methods of the repository's traits, which it may implement for any type."""
        return {n for file in self.modules.values() for s in file.scopes if s.kind == "trait" for n in s.names} - (
            self.gives_container | self.gives_element
        )

    def choose(self, functions: Functions, arguments: Sequence[Expression], scope: Scope, at: int) -> Sequence[Scope]:
        """A type's own method hides that of a trait. Only one generic trait, such as `From`, gives overloads."""
        holder = functions.scopes[0].parent
        own = tuple(f for f in functions.scopes if not f.parent or not holder or f.parent.head is holder.head)
        inherent = tuple(f for f in own if f.parent and not any(f.parent.outline.bases))
        return super().choose(functions._replace(scopes=inherent or own), arguments, scope, at)
