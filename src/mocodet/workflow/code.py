"""Digests of source code, so that editing a job's science reruns that job, and no other.

A digest covers the definitions that the job reaches by name, in any module of the package: functions,
constants, classes, and those methods whose name is used. Comments, docstrings, layout, the place of a
definition and the version of Python do not count.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from mocodet.jobs.cache import digest

PACKAGE = Path(__file__).parents[1]
# The Snakefile's folder: a wheel carries it in the package, and a checkout has it at the top.
HOME = PACKAGE / "pipeline" if (PACKAGE / "pipeline").exists() else PACKAGE.parents[1]

EVERYTHING = "*"  # of a module
CALLED_BY_NAME = {"property", "cached_property", "classmethod", "staticmethod", "cache"}  # decorators

Name = tuple[str, str]  # a module, and a name in it


@cache
def code_digest(*roots: Any) -> str:
    """Of some of mocodet's classes or functions, and all that they use. A job is entered through `run`."""
    pieces = reached([(root.__module__, root.__name__) for root in roots], PACKAGE.parent)
    return digest(sorted(piece.code for piece in pieces))


@cache
def package_digest() -> str:
    """Of every byte of code, for what is cheap to redo."""
    files = sorted(file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".html"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


@dataclass(eq=False)
class Piece:
    """A statement of a module, or a method of one of its classes."""

    module: str
    name: str
    nodes: list[ast.AST]
    methods: list[Piece] = field(default_factory=list)  # they count once their name is used

    @cached_property
    def code(self) -> str:
        return f"{self.name}: {_spelled(self.nodes)}"


@dataclass
class _Module:
    pieces: dict[str, list[Piece]]  # by the name that they define; "" for those that define none
    imports: dict[str, Name]  # by the name that they get; the second part is empty for `import a`


def reached(roots: list[Name], top: Path) -> set[Piece]:
    """The pieces that `roots` use, directly or not, among the modules below the folder `top`."""
    taken: set[Piece] = set()
    words, unused_methods = {"run"}, set[Piece]()
    waiting = [piece for root in roots for piece in _definitions(root, top)]
    while waiting:
        for piece in set(waiting) - taken:
            taken.add(piece)
            names, own_words = _uses(piece)
            words |= own_words
            unused_methods.update(piece.methods)
            waiting += [found for name in names for found in _definitions(name, top)]
        called = {method for method in unused_methods if method.name.rpartition(".")[2] in words}
        unused_methods -= called
        waiting = [*(set(waiting) - taken), *called]
    return taken


@cache
def _definitions(name: Name, top: Path) -> tuple[Piece, ...]:
    """What a name stands for. It may be dotted, as `hdf5.load` is."""
    module_name, dotted = name
    first, _, rest = dotted.partition(".")
    if not (module := _parsed(module_name, top)):
        return ()
    always = module.pieces.get("", [])
    if first == EVERYTHING:
        return tuple(piece for pieces in module.pieces.values() for piece in pieces)
    if first in module.pieces:
        return (*always, *module.pieces[first])
    if first not in module.imports:
        return ()
    source, member = module.imports[first]
    if _parsed(submodule := f"{source}.{member}".rstrip("."), top):
        return (*always, *_definitions((submodule, rest or EVERYTHING), top))
    if _parsed(source, top):
        return (*always, *_definitions((source, member), top))
    return (Piece("", f"{first} is {source}.{member}", []),)  # a library's


@cache
def _uses(piece: Piece) -> tuple[set[Name], set[str]]:
    """The names that it looks up in its module, and the words that may name a method."""
    nodes = [inner for node in piece.nodes for inner in ast.walk(node)]
    members = {id(node.value): f".{node.attr}" for node in nodes if isinstance(node, ast.Attribute)}
    names = {node.id + members.get(id(node), "") for node in nodes if isinstance(node, ast.Name)}
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    words = strings | {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    quoted_types = {string for string in strings if string.isidentifier() and string[0].isupper()}
    return {(piece.module, name) for name in names | quoted_types}, words


@cache
def _parsed(module: str, top: Path) -> _Module | None:
    stem = top.joinpath(*module.split("."))
    files = [file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
    if not files or module.partition(".")[0] != PACKAGE.name:
        return None
    tree = ast.parse(files[0].read_bytes())
    imports: dict[str, Name] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports |= {
                alias.asname or alias.name.partition(".")[0]: (alias.name, "") for alias in node.names
            }
        elif isinstance(node, ast.ImportFrom):
            imports |= {alias.asname or alias.name: (node.module or "", alias.name) for alias in node.names}
    pieces = defaultdict(list)
    for statement in _without_prose(tree.body):
        names = list(_defined(statement))
        piece = _piece(module, ", ".join(names), statement)
        for name in names or [""]:
            pieces[name].append(piece)
    return _Module(dict(pieces), imports)


def _piece(module: str, name: str, statement: ast.stmt) -> Piece:
    if not isinstance(statement, ast.ClassDef):
        return Piece(module, name, [statement])
    methods = [node for node in statement.body if isinstance(node, ast.FunctionDef) and _called_by_name(node)]
    statement.body = [node for node in statement.body if node not in methods]
    return Piece(module, name, [statement], [Piece(module, f"{name}.{own.name}", [own]) for own in methods])


def _called_by_name(method: ast.FunctionDef) -> bool:
    """Python itself calls `__len__`, and pydantic a validator."""
    decorators = set(map(ast.unparse, method.decorator_list))
    return decorators <= CALLED_BY_NAME and not method.name.startswith("__")


def _defined(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name
    elif isinstance(statement, ast.Assign | ast.AnnAssign):
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id


def _without_prose(nodes: list) -> list:
    """Docstrings do nothing, and an import counts where its name is used."""

    def says_something(node: Any) -> bool:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        only_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        return not (is_docstring or only_for_types or isinstance(node, ast.Import | ast.ImportFrom))

    return list(filter(says_something, nodes))


def _spelled(node: Any) -> str:
    """As `ast.dump`, but without empty fields, of which each version of Python has others."""
    if isinstance(node, list):
        return f"[{', '.join(map(_spelled, _without_prose(node)))}]"
    if isinstance(node, ast.JoinedStr):  # some versions leave empty parts in an f-string
        return f"f{_spelled([part for part in node.values if getattr(part, 'value', None) != ''])}"
    if isinstance(node, ast.AST):
        fields = [(name, value) for name, value in ast.iter_fields(node) if value is not None and value != []]
        return f"{type(node).__name__}({', '.join(f'{name}={_spelled(value)}' for name, value in fields)})"
    return ascii(node)
