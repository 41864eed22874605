"""Programs of any size that nobody chose, for `scaling`. They find what the shapes of `shapes.py` were not made to.

They are for compiling: few would end soon if they were run.
"""
import random
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from shapes import bird, java, kaleidoscope, show


class Syntax(NamedTuple):
    """How one language spells each part of a random program, as `str.format` templates."""
    choice: str
    loop: str
    binding: str
    printed: str
    call: str
    function: str
    program: Callable[[str, str, str], str]


SYNTAXES = {
    "bird": Syntax(
        choice="let {name} = if {test} then {yes} else {no} in",
        loop="let {name} = repeat {yes} {no} in",
        binding="let {name} = {yes} in",
        printed="print({})",
        call="(f{} ({}) ({}))",
        function="def f{number} x y =\n{lines}\n{result} end",
        program=lambda functions, lines, result: bird(
            f"let y = x in\n{lines}\n{result}",
            f"def repeat n s = if n < 1 then s else repeat (n - 1) (s + n) end\n{functions}")),
    "java": Syntax(
        choice="int {name}; if ({test}) {name} = {yes}; else {name} = {no};",
        loop="int {name} = {yes}; while ({name} < {no}) {name} = {name} + 3;",
        binding="int {name} = {yes};",
        printed="show({})",
        call="f{}({}, {})",
        function="public static int f{number}(int x, int y) {{\n{lines}\nreturn {result}; }}",
        program=lambda functions, lines, result: java(
            f"int y = x;\n{lines}{show(result)}",
            f"public static int show(int n) {{ System.out.println(n); return n; }}\n{functions}")),
    "ks": Syntax(
        choice="var {name} = if {test} then {yes} else {no} in",
        loop="var {name} = {yes} in var z = (for i = 0, i < {no} in {name} = {name} + i) in",
        binding="var {name} = {yes} in",
        printed="printd({})",
        call="f{}({}, {})",
        function="def f{number}(x y)\n{lines}\n{result};",
        program=lambda functions, lines, result: kaleidoscope(f"var y = x in\n{lines}\n{result}", functions)),
}


class Writer:
    """Writes lines that use earlier variables and functions: mostly the latest, and otherwise any."""

    def __init__(self, language: str, seed: int) -> None:
        self.syntax, self.random = SYNTAXES[language], random.Random(seed)
        self.functions: list[str] = []
        # Each seed leans far toward some forms, since what is slow is often a long run of one.
        self.forms, self.operands = ([self.random.random() ** 4 for _ in range(count)] for count in (3, 5))

    def earlier(self, count: int) -> int:
        return count - 1 if self.random.random() < 0.6 else self.random.randrange(count)

    def operand(self, names: list[str]) -> str:
        a, b, number = names[self.earlier(len(names))], names[self.earlier(len(names))], self.random.randrange(99)
        call = self.syntax.call.format(self.earlier(len(self.functions)), a, b) if self.functions else a
        options = [str(number), self.syntax.printed.format(number), f"({a} * {number})", f"({a} + {b})", call]
        return self.random.choices(options, self.operands)[0]

    def body(self, count: int) -> tuple[str, str]:
        """So many lines, and a result."""
        names, lines = ["x", "y"], []
        for number in range(count):
            form = self.random.choices([self.syntax.choice, self.syntax.loop, self.syntax.binding], self.forms)[0]
            test = f"{names[-1]} < {self.random.randrange(99)}"
            lines.append(form.format(name=f"v{number}", test=test, yes=self.operand(names), no=self.operand(names)))
            names.append(f"v{number}")
        return "\n".join(lines), names[-1]

    def program(self, functions: int, lines: int) -> str:
        for number in range(functions):
            body, result = self.body(self.random.randrange(3))
            # The call of the one before keeps them all in the program.
            for callee in (number - 1, self.random.randrange(number)) if number else ():
                result += " + " + self.syntax.call.format(callee, "x", "y + 1")
            self.functions.append(self.syntax.function.format(number=number, lines=body, result=result))
        body, result = self.body(lines)
        last = self.syntax.call.format(functions - 1, "x", result)
        return self.syntax.program("\n".join(self.functions), body, last)


def fuzzed(hatch: str, language: str, seed: int, count: int) -> str:
    """So many programs of `hatch fuzz`, with their names kept apart, as one that runs whichever it is asked to."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--language={language}", f"--seed={seed}", f"--cases={count}", f"--out={folder}"]
        flags += ["--level=hatch"] if language == "bird" else []
        subprocess.run([hatch, "fuzz", "--emit-only", *flags], check=True, capture_output=True)
        texts = [path.read_text() for path in sorted(Path(folder).iterdir())]
    return {"bird": join_bird, "java": join_java, "ks": join_kaleidoscope}[language](texts)


def renamed(text: str, definition: str, number: int) -> str:
    """Puts `number` on each name that the pattern `definition` finds."""
    names = set(re.findall(definition, text, re.MULTILINE))
    return re.sub(r"\w+", lambda word: f"{word[0]}p{number}" if word[0] in names else word[0], text)


def join_bird(texts: list[str]) -> str:
    defs, choices = [], []
    for number, text in enumerate(texts):
        own, end, main = renamed(text.split("\n(* ")[0], r"^def (\w+)", number).rpartition("end\n")
        defs.append(f"{own}{end}def part{number} unused =\n{main} end")
        choices.append(f"if x = {number} then part{number} 0 else")
    return bird("\n".join(choices) + " 0", "\n".join(defs))


def join_java(texts: list[str]) -> str:
    fields, methods, classes, choices = [], [], [], []
    for number, text in enumerate(texts):
        text = renamed(renamed(text, r"^class (?!Main )(\w+)", number), r"static \S+ (\w+)", number)
        members, others = text.split("{\n", 1)[1].split("\n}\n", 1)
        own_fields, first, rest = members.partition("public static")
        fields.append(own_fields)
        methods.append(first + re.sub(r"(?s)void (.*?)\n    \}", r"int \1 return 0; }", rest))
        classes.append(others)
        choices.append(f"if (x == {number}) mainp{number}(args); else")
    return java("\n".join(choices) + " {}", "\n".join(fields + methods), "\n".join(classes))


def join_kaleidoscope(texts: list[str]) -> str:
    """An operator keeps its first definition."""
    lines, operators = [], set()
    for number, text in enumerate(texts):
        for line in renamed(text.split("\n# ")[0], r"^def (?!unary|binary)(\w+)", number).splitlines():
            operator = re.match(r"def (unary|binary) ?\S", line)
            if not operator or operator[0] not in operators:
                lines.append(line)
                operators.add(operator and operator[0])
    return "\n".join(lines) + "\n"


# From the compiler, a language, a seed and a size, to a source; with the full size.
FAMILIES: dict[str, tuple[int, Callable[[str, str, int, int], str]]] = {
    "lines": (8000, lambda _, language, seed, size: Writer(language, seed).program(10, size)),
    "functions": (10_000, lambda _, language, seed, size: Writer(language, seed).program(size, 10)),
    "fuzzed": (300, fuzzed),
}
