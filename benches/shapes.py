"""Programs that are large in one direction, for `scaling`.

A shape maps a size to a source. Each program starts from a number that the compiler cannot know, so that it
does not fold away, and runs in time proportional to its size. No line but an item's last could end it, so a
program means the same typed into the REPL.
"""
from collections.abc import Callable
from typing import NamedTuple


class Shape(NamedTuple):
    size: int
    text: Callable[[int], str]


def each(count: int, part: Callable[[int], str], separator: str = "\n") -> str:
    return separator.join(map(part, range(count)))


def bird(body: str, defs: str = "") -> str:
    return f"{defs}\nlet x = input() in\n{body}\n"


def java(body: str, members: str = "", classes: str = "") -> str:
    main = f"public static void main(String[] args) {{\nint x = Integer.parseInt(args[0]);\n{body}\n}}"
    return f"class Main {{\n{members}\n{main}\n}}\n{classes}\n"


def kaleidoscope(body: str, defs: str = "") -> str:
    unknown = "def fib(n) if n < 2 then n else fib(n - 1) + fib(n - 2);"
    return f"extern printd(x);\n{unknown}\n{defs}\ndef main(x)\n{body};\nmain(fib(4));\n"


def bird_module(i: int) -> str:
    """Twenty lines of everyday code, which use the module before."""
    return f"""def build{i} n =
  if n < 1 then false else
  (n * {i} % 97, build{i} (n - 1)) end
def map{i} f xs =
  if istuple(xs) then
    (f (xs[0]), map{i} f (xs[1])) else
  false end
def total{i} sum xs =
  if istuple(xs) then
    total{i} (sum + xs[0]) (xs[1]) else
  sum end
def clamp{i} low high v =
  if v < low then low else
  if v > high then high else
  v end
def run{i} k =
  let xs = build{i} (k % 5 + 2) in
  let ys = map{i} (fun v -> clamp{i} 3 {40 + i % 50} (v + k)) xs in
  let r = {{sum: total{i} 0 ys, seed: k}} in
  {f"run{i - 1} (r.sum + r.seed)" if i else "r.sum + r.seed"} end"""


def ocaml_module(i: int) -> str:
    return f"""let rec build{i} n =
  if n < 1 then [] else
  (n * {i} mod 97) :: build{i} (n - 1)
let rec map{i} f xs =
  match xs with
  | x :: rest -> f x :: map{i} f rest
  | [] -> []
let rec total{i} sum xs =
  match xs with
  | x :: rest -> total{i} (sum + x) rest
  | [] -> sum
let clamp{i} low high (v : int) =
  if v < low then low else
  if v > high then high else
  v
let run{i} k =
  let xs = build{i} (k mod 5 + 2) in
  let ys = map{i} (fun v -> clamp{i} 3 {40 + i % 50} (v + k)) xs in
  let r = {{sum = total{i} 0 ys; seed = k}} in
  {f"run{i - 1} (r.sum + r.seed)" if i else "r.sum + r.seed"}"""


def bird_program(lines: int) -> str:
    return bird(f"run{lines // 20 - 1} x", each(lines // 20, bird_module))


def ocaml_program(lines: int) -> str:
    """The twin of `bird_program`."""
    main = f'let () = print_int (run{lines // 20 - 1} (read_int ())); print_newline ()'
    return f"type r = {{sum : int; seed : int}}\n{each(lines // 20, ocaml_module)}\n{main}\n"


BIRD = {
    "program": Shape(20_000, bird_program),
    "functions": Shape(5000, lambda n: bird(f"f{n} x 0", "def f0 x y = (x, y) end\n" + each(n, lambda i: (
        f"def f{i + 1} x y = if x < 1 then (y, {i}) else let t = f{i} x (y + {i}) in (t[0] + 1, t[1]) end")))),
    "cycle": Shape(5000, lambda n: bird("f0 x 0", each(n, lambda i: (
        f"def f{i} x y = if x < 1 then (y, 1) else if x % 2 = 0 then f{(i - 1) % n} (x - 1) (y + {i}) else "
        f"(f{(i + 1) % n} (x - 1) y, 2) end"), " "))),
    "lets": Shape(20_000, lambda n: bird(
        "let x0 = x in\n" + each(n, lambda i: f"let x{i + 1} = x{i} * x{max(i - 7, 0)} + {i} in") + f"\nx{n}")),
    "sum": Shape(20_000, lambda n: bird(each(n, lambda i: f"x * {i}", " +\n"))),
    "else-if": Shape(10_000, lambda n: bird(
        f"f x + f (x * {n})", "def f x =\n" + each(n, lambda i: f"if x < {7 * i} then x + {i} else") + "\n0 end")),
    "branches": Shape(10_000, lambda n: bird(
        each(n, lambda i: f"let x = if x < {i % 9} then print(x) + 9 else x - 1 in") + "\nx")),
    "live": Shape(2000, lambda n: bird(
        each(n, lambda i: f"let v{i} = print(x + {i}) * x in") + "\n" + each(n, lambda i: f"v{i}", " +\n"))),
    "live-objects": Shape(2000, lambda n: bird(
        each(n, lambda i: f"let v{i} = print((x, {i})) in") + "\n(" + each(n, lambda i: f"v{i}", ",\n") + ")")),
    "live-branches": Shape(2000, lambda n: bird(
        each(n, lambda i: f"let v{i} = if x < {i} then print({i}) else x * {i} in") + "\n"
        + each(n, lambda i: f"v{i}", " +\n"))),
    "tuple": Shape(10_000, lambda n: bird("(" + each(n, lambda i: f"x + {i}", ",\n") + ")")),
    "list": Shape(10_000, lambda n: bird(
        "total " + each(n, lambda i: f"(x + {i},") + " false" + ")" * n,
        "def total xs = if istuple(xs) then xs[0] + total (xs[1]) else 0 end")),
    "closures": Shape(900, lambda n: bird(
        "call " + each(n, lambda i: f"(fun y -> y + x * {i},") + " false" + ")" * n,
        "def call fs = if istuple(fs) then (fs[0]) 1 + call (fs[1]) else 0 end")),
    "maps": Shape(2000, lambda n: bird(
        "let xs = (x, (1, false)) in\n" + each(n, lambda i: f"let xs = map (fun y -> y + {i}) xs in") + "\nxs",
        "def map f xs = if istuple(xs) then (f (xs[0]), map f (xs[1])) else false end")),
}

CONS = """class List {
int head; List tail;
public List set(int h, List t) { head = h; tail = t; return this; }
public int total(int n) { if (n < 1) return 0; else return head + tail.total(n - 1); }
}"""


def show(expression: str) -> str:
    return f"\nSystem.out.println({expression});"


MINIJAVA = {
    "functions": Shape(5000, lambda n: java(
        show(f"f{n}(x, 0)"), "public static int f0(int x, int y) { return y; }\n" + each(n, lambda i: (
            f"public static int f{i + 1}(int x, int y) "
            f"{{ while (x < y) y = y / 2; if (x < 1) return y; else return f{i}(x, y + {i}) + 1; }}")))),
    "lets": Shape(20_000, lambda n: java(
        "int x0 = x;\n" + each(n, lambda i: f"int x{i + 1} = x{i} * x{max(i - 7, 0)} + {i};") + show(f"x{n}"))),
    "sum": Shape(20_000, lambda n: java(show(each(n, lambda i: f"x * {i}", " +\n")))),
    "else-if": Shape(10_000, lambda n: java(
        f"int y = x * {n};\n" + each(n, lambda i: f"if (y < {7 * i}) x = x + {i}; else") + " x = 0;" + show("x"))),
    "branches": Shape(10_000, lambda n: java(
        each(n, lambda i: f"if (x < {i % 9}) {{ System.out.println(x); x = x + 9; }} else x = x - 1;"))),
    "loops": Shape(2000, lambda n: java("int[] a = new int[x];\n" + each(n, lambda i: (
        f"int i{i} = 0; while (i{i} < x) {{ a[i{i}] = a[i{i}] + {i}; i{i} = i{i} + 1; }}")) + show("a[1]"))),
    "live": Shape(2000, lambda n: java(
        each(n, lambda i: f"int v{i} = x * {i}; System.out.println(v{i});")
        + show(each(n, lambda i: f"v{i}", " +\n")))),
    "live-branches": Shape(2000, lambda n: java(
        each(n, lambda i: f"int v{i} = {i}; if (x < {i}) System.out.println({i}); else v{i} = x * {i};")
        + show(each(n, lambda i: f"v{i}", " +\n")))),
    "live-loops": Shape(2000, lambda n: java(
        each(n, lambda i: f"int v{i} = 0; while (v{i} < x) v{i} = v{i} + {i + 1};")
        + show(each(n, lambda i: f"v{i}", " +\n")))),
    "tuple": Shape(10_000, lambda n: java(show("new Wide().fill(x)"), classes=(
        "class Wide {\n" + each(n, lambda i: f"int f{i};") + "\npublic int fill(int x) {\n"
        + each(n, lambda i: f"f{i} = x + {i};") + f"\nreturn f{n // 2};\n}}\n}}"))),
    "list": Shape(10_000, lambda n: java(
        show(each(n, lambda i: f"new List().set(x + {i},") + " new List()" + ")" * n + f".total({n})"), classes=CONS)),
    "closures": Shape(900, lambda n: java(
        f"Task[] all = new Task[{n}];\n" + each(n, lambda i: f"all[{i}] = new Task{i}();")
        + "\nint i = 0; while (i < all.length) { x = all[i].run(x); i = i + 1; }" + show("x"),
        classes="class Task { public int run(int x) { return x; } }\n" + each(n, lambda i: (
            f"class Task{i} extends Task {{ public int run(int x) {{ return x * 3 + {i}; }} }}")))),
}

KALEIDOSCOPE = {
    "functions": Shape(5000, lambda n: kaleidoscope(f"f{n}(x, 0)", "def f0(x y) y;\n" + each(n, lambda i: (
        f"def f{i + 1}(x y) if x < 1 then y else f{i}(x, y + {i}) + 1;")))),
    "lets": Shape(20_000, lambda n: kaleidoscope(
        "var x0 = x in\n" + each(n, lambda i: f"var x{i + 1} = x{i} * .5 + x{max(i - 7, 0)} * .25 + {i} in")
        + f"\nx{n}")),
    "sum": Shape(20_000, lambda n: kaleidoscope(each(n, lambda i: f"x * {i}", " +\n"))),
    "else-if": Shape(10_000, lambda n: kaleidoscope(
        each(n, lambda i: f"if x * {n} < {7 * i} then x + {i} else") + "\n0")),
    "branches": Shape(10_000, lambda n: kaleidoscope(
        each(n, lambda i: f"var x = if x < {i % 9} then printd(x) + x + 9 else x - 1 in") + "\nx")),
    "loops": Shape(2000, lambda n: kaleidoscope(
        "var s in\n" + each(n, lambda i: f"(for i = 0, i < x in s = s + i * {i}) +") + "\ns")),
    "live": Shape(2000, lambda n: kaleidoscope(
        each(n, lambda i: f"var v{i} = printd(x + {i}) + x * {i} in") + "\n" + each(n, lambda i: f"v{i}", " +\n"))),
    "live-branches": Shape(2000, lambda n: kaleidoscope(
        each(n, lambda i: f"var v{i} = if x < {i} then printd({i}) else x * {i} in") + "\n"
        + each(n, lambda i: f"v{i}", " +\n"))),
    "tuple": Shape(10_000, lambda n: kaleidoscope(
        "wide(" + each(n, lambda i: f"x + {i}", ",\n") + ") + wide(" + each(n, str, ",\n") + ")",
        "def wide(" + each(n, lambda i: f"a{i}") + ")\n" + each(n, lambda i: f"a{i}", " +\n") + ";")),
    "list": Shape(10_000, lambda n: kaleidoscope(
        each(n, lambda i: f"pair(x + {i},") + " 0" + ")" * n, "def pair(a b) if a < 0 then printd(a) else a + b;")),
}

SHAPES = {"bird": BIRD, "java": MINIJAVA, "ks": KALEIDOSCOPE}
