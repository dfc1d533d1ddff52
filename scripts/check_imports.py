"""Fail if the modules of a crate import each other in a circle, or a type's methods are scattered.

Cargo already refuses a circle of crates. Here a file depends on the file that defines a name which
it imports, whatever re-exports lie between. A folder counts as one module towards its siblings.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MOST_FILES_OF_A_TYPE = 3

ModulePath = tuple[str, ...]

COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|r(#+)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL
)
INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*", re.MULTILINE | re.DOTALL)
USE = re.compile(r"(\bpub(?:\([^)]*\))? )?\buse ([^;]+);")
INLINE_PATH = re.compile(r"(?<![:\w])\w+(?:::\w+)+")
DEFINITION = re.compile(r"\b(?:struct|enum|trait|type|fn|const|static) (\w+)")
INHERENT_IMPL = re.compile(r"^impl(?:<[^{]*?>)? (\w+)(?:<[^{]*>)? \{", re.MULTILINE)


def leaves(tree: str) -> Iterator[ModulePath]:
    """Yield each path of a `use` tree, such as `a::{b, c::d}`."""
    prefixes: list[ModulePath] = [()]
    path: ModulePath = ()
    for token in re.findall(r"[\w*]+|[{},]", re.sub(r"\s+as\s+\w+", "", tree) + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in "},":
            path += (token,)
            continue
        elif path:
            yield prefixes[-1] + path
        if token == "}":
            prefixes.pop()
        path = ()


@dataclass
class Module:
    """One file's code, without its comments, strings and tests."""

    code: str
    imports: list[ModulePath] = field(default_factory=list)
    exports: list[ModulePath] = field(default_factory=list)

    @staticmethod
    def read(file: Path) -> "Module":
        text = INLINE_TESTS.sub("", file.read_text("utf-8"))
        code = COMMENT_OR_STRING.sub("", text)
        module = Module(USE.sub("", code))
        for public, tree in USE.findall(code):
            for path in leaves(tree):
                if public:
                    module.exports.append(path)
                if not public or re.search(rf"\b{re.escape(path[-1])}\b", module.code):
                    module.imports.append(path)
        module.imports += (
            tuple(path.split("::")) for path in INLINE_PATH.findall(module.code)
        )
        return module


class Crate:
    def __init__(self, source: Path) -> None:
        self.modules: dict[ModulePath, Module] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            if not {"tests", "bin"} & set(parts):
                path = parts[:-1] if parts[-1] in ("mod", "lib") else parts
                self.modules[path] = Module.read(file)

    def home(self, start: ModulePath, path: ModulePath) -> ModulePath | None:
        """Return the module that defines what `path` names in `start`, if this crate does."""
        if not path:
            return start
        name, rest = path[0], path[1:]
        steps = {"crate": (), "self": start, "super": start[:-1]}
        inner = steps.get(name, (*start, name))
        if inner in self.modules:
            return self.home(inner, rest)
        module = self.modules[start]
        for export in module.exports:
            if export[-1] == name and export[0] != name:
                return self.home(start, export + rest)
        for export in module.exports:
            found = self.home(start, export[:-1]) if export[-1] == "*" else None
            if found is not None and name in DEFINITION.findall(
                self.modules[found].code
            ):
                return found
        return start

    def circles(self) -> Iterator[list[str]]:
        """Yield one circle for each folder that has any."""
        graphs: dict[ModulePath, dict[str, set[str]]] = defaultdict(
            lambda: defaultdict(set)
        )
        for user, module in self.modules.items():
            for path in module.imports:
                home = self.home(user, path)
                if home is None or home == user:
                    continue
                depth = next(
                    n
                    for n in range(len(user) + 1)
                    if user[n : n + 1] != home[n : n + 1]
                )
                ends = ["::".join(end[: depth + 1]) or "crate" for end in (user, home)]
                graphs[user[:depth]][ends[0]].add(ends[1])
        for graph in graphs.values():
            try:
                TopologicalSorter(graph).prepare()
            except CycleError as error:
                yield error.args[1][::-1]

    def scattered_types(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each type that has methods in too many files, and those files."""
        files: dict[tuple[ModulePath | None, str], set[str]] = defaultdict(set)
        for user, module in self.modules.items():
            for name in INHERENT_IMPL.findall(module.code):
                path = next((p for p in module.imports if p[-1] == name), (name,))
                files[self.home(user, path), name].add("::".join(user))
        for (_, name), found in files.items():
            if len(found) > MOST_FILES_OF_A_TYPE:
                yield name, sorted(found)


def main() -> int:
    faults: list[str] = []
    for source in sorted(ROOT.glob("crates/*/src")):
        crate, name = Crate(source), source.parent.name
        faults += (f"{name}: {' imports '.join(ring)}" for ring in crate.circles())
        faults += (
            f"{name}: {kind} has methods in {', '.join(files)}"
            for kind, files in crate.scattered_types()
        )
    print(*faults, sep="\n", end="\n" * bool(faults), file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
