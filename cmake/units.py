"""units.py ROOT SOURCE...: prints two CMake lists: the unit of each source in a unity build, and the files it read.

Files that are compiled together see each other's private names. That may be an error, or worse, give a call another
overload. So two files share a unit only if neither could look up a private name of the other, and no header of
one hides a header's name from the other. Headers may add to the overloads of one namespace, as any #include may.

Files are read as words and brackets, which errs toward keeping them apart. That costs only time.
"""
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

# Larger units save little more, and need more memory.
MOST_FILES = 20

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|\b\d[\w']*|'(?:\\.|[^'\\])*'""", re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)(?:\\\n|.)*", re.MULTILINE)
ALIAS = re.compile(r"\busing (?:[\w:]*::(\w+)|enum [\w:]*?(\w+));|\bnamespace (\w+) = [\w:]+;")
NO_NAME = re.compile(r"alignas|const|decltype|final|noexcept|operator|requires|static_assert|TEST|[A-Z]+(_[A-Z]+)+")

#: The names of the namespaces around a declaration. An anonymous one is "".
Scope = tuple[str, ...]


def outlines(code: str) -> dict[Scope, str]:
    """The text of each namespace, where all that is left of a pair of brackets is the first."""
    texts: dict[Scope, str] = defaultdict(str)
    scopes: list[Scope] = [()]
    depth = 0
    for text, bracket in re.findall(r"([^{}()]*)([{}()])", code + "("):
        if depth > 0:
            depth += 1 if bracket in "{(" else -1
        elif opened := re.search(r"\b(?:namespace\b *([\w:]*)|extern)\s*\{", text + bracket):
            texts[scopes[-1]] += text[:opened.start()]
            scopes.append(scopes[-1] + (() if opened[1] is None else tuple(opened[1].split("::"))))
        else:
            texts[scopes[-1]] += text + bracket
            if bracket in "{(":
                depth = 1
            elif len(scopes) > 1:
                scopes.pop()
    return texts


def declared_in(outline: str) -> set[str]:
    outline, count = ALIAS.sub("", outline), 1
    while count:
        outline, count = re.subn(r"<[^<>;{]*>|\[\[\w*\]\]", " ", outline)
    # Initialisers, trailing return types and base classes only use names.
    outline = re.sub(r"=[^;,{(]*|->[^;{]*|(?<!:):(?!:)[^;{]*", ";", outline)
    names = re.findall(r"(?<![\w:])(\w+)\s*(?:final\s*)?[({\[\];,]", outline)
    return {name for name in names if not NO_NAME.fullmatch(name)}


class File:
    """What one file says itself."""

    def __init__(self, root: Path, path: Path) -> None:
        self.path = path
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        included = re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text, re.MULTILINE)
        self.headers = [folder / name for name in included for folder in (path.parent, root, root / "include")
                        if (folder / name).is_file()]
        code = COMMENT_OR_LITERAL.sub(" ", text)
        directives = set(DIRECTIVE.findall(code))
        code = DIRECTIVE.sub("", code)
        self.unqualified = set(re.findall(r"(?<![\w.])(?<!->)(?<!::)\w+", code))
        self.enumerations = re.findall(r"\benum (?:class |struct )?(\w*)[^;{]*\{([^}]*)\}", code)
        # A plain enumeration's names lie in the scope around it, and a pointer to a function has its name in brackets.
        code = re.sub(r"\benum (?!class|struct)(\w*)[^;{]*\{([^}]*)\}", r"enum \1; \2;", code)
        scopes = outlines(re.sub(r"\(\*(?:const )?(\w+)\)\(", r" \1(", code))
        self.declared = {scope: declared_in(outline) for scope, outline in scopes.items()}
        everything = "".join(scopes.values())
        self.aliases = list(ALIAS.finditer(everything))
        # These act on other files in ways that no name shows.
        self.stays_alone = bool(
            directives - {"include"}
            or re.search(r"\busing namespace (?!std::\w*literals)|\bstatic\b|\btemplate *<>", everything)
            or any(re.search(r"\boperator\b", outline) for scope, outline in scopes.items() if "" in scope))


read = cache(File)


class Source:
    """A file with the project's headers that it includes."""

    def __init__(self, root: Path, path: Path) -> None:
        self.file = read(root, path)
        files = [self.file]
        for file in files:
            files += [header for header in {read(root, name) for name in file.headers} if header not in files]
        self.paths = {file.path for file in files}
        #: The namespaces in which the headers declare each name.
        self.public: dict[str, set[Scope]] = {}
        for header in files[1:]:
            for scope, names in header.declared.items():
                for name in names:
                    self.public.setdefault(name, set()).add(scope)
        self.private = {name for scope, names in self.file.declared.items() for name in names
                        if scope not in self.public.get(name, ())}
        #: Each name that a `using` brings, with its text. Two that are alike do not clash.
        self.aliases: set[tuple[str, str]] = set()
        for alias in (alias for file in files for alias in file.aliases):
            members = " ".join(body for file in files for name, body in file.enumerations if name == alias[2])
            self.aliases |= {(name, alias[0]) for name in re.findall(r"\w+", alias[1] or alias[3] or members)}
        #: What the file may look up, or the code in its headers may.
        self.exposed = self.file.unqualified | self.public.keys() | {name for name, _ in self.aliases}

    def disturbs(self, other: "Source") -> bool:
        if (self.private | {name for name, _ in self.aliases - other.aliases}) & other.exposed:
            return True
        return any(inner[:len(scope)] == scope
                   for name in other.file.unqualified & other.public.keys() & self.public.keys()
                   for scope in self.public[name] - other.public[name] for inner in other.file.declared)

    def clashes_with(self, other: "Source") -> bool:
        return self.file.stays_alone or other.file.stays_alone or self.disturbs(other) or other.disturbs(self)


def units_of(sources: list[Source]) -> list[int]:
    """Each file goes to the first unit that can take it, and those with most clashes go first."""
    clashes = [{index for index, other in enumerate(sources) if other is not source and source.clashes_with(other)}
               for source in sources]
    units: list[set[int]] = []
    numbers = [0] * len(sources)
    for index in sorted(range(len(sources)), key=lambda index: -len(clashes[index])):
        fitting = (number for number, unit in enumerate(units) if len(unit) < MOST_FILES and not unit & clashes[index])
        numbers[index] = next(fitting, len(units))
        if numbers[index] == len(units):
            units.append(set())
        units[numbers[index]].add(index)
    return numbers


def main(root: str, *names: str) -> None:
    sources = [Source(Path(root), Path(name).absolute()) for name in names]
    print(*units_of(sources), sep=";")
    print(*sorted({path for source in sources for path in source.paths}), sep=";")


if __name__ == "__main__":
    main(*sys.argv[1:])
