"""Random Java expressions over a method's variables and the fields of Program."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

T = TypeVar("T")

TYPES = ["int", "int", "int", "long", "long", "float", "double"]
NARROW = ["byte", "short", "char"]
FIELDS = {"int": ["gi", "si", "gb", "gs", "gc", "peer.gi"], "long": ["gl", "sl"], "float": ["gf"], "double": ["gd"]}
CELL_FIELDS = {"int": ["i", "i", "b", "c"], "long": ["l"], "float": ["f"], "double": ["d"]}
INTS = [0, 1, -1, 2, 3, 4, 5, 7, 8, 10, 16, 31, 32, 33, 63, 64, 100, 127, 128, 255, 256, 641, 1000, 32767, 65535, -2,
        -7,
        -128, 1 << 30, 2**31 - 1, -2**31, -2**31 + 1]
LONGS = INTS + [1 << 31, (1 << 32) - 1, 1 << 32, 1 << 62, 2**63 - 1, -2**63, 1_000_000_007, 0x9E3779B97F4A7C1]
REALS = ["0.0", "-0.0", "1.0", "-1.0", "2.0", "0.5", "0.25", "3.0", "0.1", "1e9", "-1e19", "1e-30", "(0.0 / 0)",
         "(1.0 / 0)"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def computed_as(element: str) -> str:
    return "int" if element in NARROW else element


def is_whole(kind: str) -> bool:
    return kind not in ("float", "double")


@dataclass
class Scope:
    """What may be named at a point of a method."""
    variables: list[tuple[str, str]] = field(default_factory=list)  # Type and name; these may be assigned.
    indices: list[str] = field(default_factory=list)  # Of enclosing loops; in range while the inputs are tame.
    cells: list[str] = field(default_factory=list)
    small_arrays: list[str] = field(default_factory=list)  # Each a new int[4].
    labels: list[str] = field(default_factory=list)
    repeats: int = 1  # About how often this point runs for one call of the program.

    def nested(self, repeats: int = 1) -> "Scope":
        return Scope(self.variables[:], self.indices[:], self.cells[:], self.small_arrays[:], self.labels[:],
                     self.repeats * repeats)


@dataclass
class Helper:
    name: str
    result: str
    repeats: int


class Expressions:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.helpers: list[Helper] = []
        self.arrays_used: dict[str, str] = {}
        # Each program leaves out some features, which makes the others denser.
        self.weights: dict[str, float] = {}

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, choices: list[T]) -> T:
        return self.random.choice(choices)

    def weighted(self, choices: list[tuple[float, Callable[..., str]]]) -> Callable[..., str]:
        weights = [weight * self.weights.setdefault(make.__name__, self.pick([0.01, 1, 1, 3])) for weight,
                   make in choices]
        return self.random.choices([make for _, make in choices], weights)[0]

    def constant(self, kind: str) -> str:
        if kind == "int":
            return f"({self.pick(INTS)})"
        return f"({self.pick(LONGS)}L)" if kind == "long" else f"(({kind}) {self.pick(REALS)})"

    def variable(self, kind: str, scope: Scope) -> str:
        names = [name for its_kind, name in scope.variables if computed_as(its_kind) == kind]
        return self.pick(names + (scope.indices + ["n"] if kind == "int" else []))

    def array(self, element: str) -> str:
        name = element[0] + self.pick(["a", "a", "b"])
        self.arrays_used[name] = element
        return name

    def index(self, scope: Scope, depth: int) -> str:
        if scope.indices and self.chance(0.7):
            i = self.pick(scope.indices)
            return self.pick([i, i, i, f"{i} + {self.random.randint(1, 7)}", f"n - {i}", f"{i} >> 1", f"{i} + phase"])
        if depth <= 0 or self.chance(0.4):
            return self.pick(["0", "1", "2", "11", "n", "n >> 1"])
        return f"{self.value('int', scope, depth - 1)} & {self.pick([7, 15])}"

    def place(self, kind: str, scope: Scope, depth: int) -> str:
        """A field or an element."""
        way = self.random.random()
        if scope.cells and way < 0.35:
            return f"{self.pick(scope.cells)}.{self.pick(CELL_FIELDS[kind])}"
        if kind == "int" and scope.small_arrays and way < 0.5:
            return f"{self.pick(scope.small_arrays)}[{self.pick(['0', '1', '2', '3', '3', 'i0 & 3'])}]"
        if way < 0.6:
            return self.pick(FIELDS[kind] + [f"cell.{CELL_FIELDS[kind][0]}"])
        if kind == "int" and way < 0.65:
            return f"grid[{self.pick(['0', '2', 'i1 & 3'])}][{self.index(scope, depth)}]"
        element = self.pick(NARROW) if kind == "int" and self.chance(0.4) else kind
        return f"{self.array(element)}[{self.index(scope, depth)}]"

    def rare_condition(self, scope: Scope) -> str:
        """One that never holds while the inputs are tame."""
        return self.pick([f"phase > {self.random.randint(0, 3)}", "i1 < 0", "l0 == -1", "d0 != d0", "n < 9",
                          f"phase == 2 && {self.variable('int', scope)} > 9", "thing == null"])

    def condition(self, scope: Scope, depth: int) -> str:
        way = self.random.random()
        if way < 0.15:
            return f"({self.rare_condition(scope)})"
        if way < 0.3 and depth > 0:
            operator = self.pick(["&&", "||", "&", "^", "&& !"])
            return f"({self.condition(scope, depth - 1)} {operator} {self.condition(scope, depth - 1)})"
        if way < 0.36:
            return f"(thing instanceof {self.pick(['Square', 'Tile', 'Shape', 'Operation', 'Comparable', 'int[]'])})"
        if way < 0.44 and scope.cells:
            cell = self.pick(scope.cells)
            return self.pick([f"({cell} == {self.pick(scope.cells)})", f"({cell}.next == null)",
                              f"({cell} != escaped)"])
        if way < 0.55:
            return f"(({self.value('int', scope, depth)} & {self.pick([1, 2, 3, 7, 128])}) {self.pick(['==', '!='])} 0)"
        kind = self.pick(TYPES)
        return f"({self.value(kind, scope, depth)} {self.pick(COMPARISONS)} {self.value(kind, scope, depth - 1)})"

    def arithmetic(self, kind: str, operand: Callable[[str], str]) -> str:
        """An operation that cannot throw."""
        way = self.random.random()
        if way < 0.1:
            return f"({self.pick(['-', '~'] if is_whole(kind) else ['-'])}{operand(kind)})"
        if way < 0.2:
            return f"Math.{self.pick(['min', 'max'])}({operand(kind)}, {operand(kind)})"
        if way < 0.25:
            return f"Math.abs({operand(kind)})"
        if way < 0.37:
            narrowing = f"({self.pick(NARROW)}) " if self.chance(0.5 if kind == "int" else 0.1) else ""
            return f"(({kind}) {narrowing}{operand(self.pick(TYPES + [kind] * 4))})"
        right = self.constant(kind) if self.chance(0.3) else operand(kind)
        if not is_whole(kind):
            return f"({operand(kind)} {self.pick(['+', '+', '-', '*', '*', '/'])} {right})"
        if way < 0.52:
            count = self.constant("int") if self.chance(0.75) else operand("int")
            return f"({operand(kind)} {self.pick(['<<', '>>', '>>>'])} {count})"
        return f"({operand(kind)} {self.pick(['+', '+', '-', '*', '&', '|', '^'])} {right})"

    def operation(self, kind: str, scope: Scope, depth: int) -> str:
        return self.arithmetic(kind, lambda its_kind: self.value(its_kind, scope, depth))

    def division(self, kind: str, scope: Scope, depth: int) -> str:
        divisor = self.pick([self.constant(kind)] * 3 + [self.value(kind, scope, depth)])
        if is_whole(kind):
            divisor = ("i1" if self.chance(0.15)
                       else f"({divisor} | 1)" if "(0" in divisor or self.chance(0.2) else divisor)
        return f"({self.value(kind, scope, depth)} {self.pick(['/', '%'])} {divisor})"

    def choice(self, kind: str, scope: Scope, depth: int) -> str:
        if self.chance(0.25):
            x, y = self.variable(kind, scope), self.variable(kind, scope)
            return f"({x} {self.pick(COMPARISONS)} {y} ? {self.pick([f'{x} : {y}', f'{y} : {x}'])})"
        condition = self.condition(scope, depth - 1)
        return f"({condition} ? {self.value(kind, scope, depth)} : {self.value(kind, scope, depth)})"

    def library_call(self, kind: str, scope: Scope, depth: int) -> str:
        templates = {
            "int": ["Integer.bitCount(I)", "Long.bitCount(J)", "Integer.numberOfLeadingZeros(I)",
                    "Integer.reverseBytes(I)",
                    "Long.numberOfTrailingZeros(J)", "Long.numberOfLeadingZeros(J)", "Integer.numberOfTrailingZeros(I)",
                    "Integer.rotateLeft(I, I)", "Integer.rotateRight(I, 5)", "Long.compare(J, J)",
                    "Double.compare(D, D)",
                    "Integer.compareUnsigned(I, I)", "Float.floatToIntBits(F)", "Math.round(F)", "Math.floorMod(I, 7)",
                    "Integer.valueOf(I).hashCode()", "new Pair(I, J).first()", "Math.addExact(I >> 1, i0)",
                    "java.util.Objects.checkIndex(I & 7, n)", "new StringBuilder().append(I).toString().hashCode()",
                    '((int) "a\\u20acbc".charAt(I & 3))', "Integer.signum(I)", "Long.hashCode(J)"],
            "long": ["Long.reverseBytes(J)", "Long.rotateLeft(J, I)", "Long.rotateRight(J, 13)",
                     "Math.multiplyHigh(J, J)",
                     "Double.doubleToLongBits(D)", "Math.round(D)", "Integer.toUnsignedLong(I)",
                     "new Pair(I, J).second()",
                     "Long.valueOf(J).longValue()", "Math.floorDiv(J, 1000L)"],
            "float": ["Float.intBitsToFloat(I)", "((float) Math.sqrt(F))", "Math.signum(F)", "Math.fma(F, 2f, 1f)"],
            "double": ["Math.sqrt(D)", "Math.floor(D)", "Math.ceil(D)", "Math.rint(D)", "Double.longBitsToDouble(J)",
                       "Double.valueOf(D).doubleValue()"],
        }
        kinds = {"I": "int", "J": "long", "F": "float", "D": "double"}
        return re.sub(r"\b[IJFD]\b", lambda hole: self.value(kinds[hole[0]], scope, depth), self.pick(templates[kind]))

    def call(self, kind: str, scope: Scope, depth: int) -> str:
        def arguments(*kinds: str) -> str:
            return ", ".join(self.value(its_kind, scope, depth - 1) for its_kind in kinds)

        cell = self.pick(scope.cells or ["cell"])
        helpers = [helper for helper in self.helpers if helper.repeats * scope.repeats <= 600]
        if helpers and self.chance(0.6):
            name = self.pick(helpers).name
            numbers = f"{arguments('int')}, i1, {arguments('long', 'float', 'double')}"
            return f"(({kind}) {name}(n, phase, {numbers}, {cell}))"
        text = self.pick([
            "shape.apply({})", "((Operation) thing).twice({})", "shape.weigh({})", "peer.step({})", "peer.step({})",
            cell + ".add({})", f"opaque({cell})", "((Square) thing).size", "gv",
            f"interpreted(i0, {arguments('long', 'double', 'int', 'float', 'long')}, {{}}, d0)"])
        return f"(({kind}) {text.format(arguments('int'))})"

    def assignment(self, kind: str, scope: Scope, depth: int) -> str:
        """Leaves a value on the operand stack that the variable no longer has."""
        name = self.pick([name for its_kind, name in scope.variables if its_kind == kind])
        return self.pick([f"({name}++)", f"(--{name})", f"({name} += {self.value(kind, scope, depth)})"])

    def value(self, kind: str, scope: Scope, depth: int) -> str:
        if depth <= 0 or self.chance(0.15):
            way = self.random.random()
            if way < 0.3:
                return f"(({kind}) {self.place(kind, scope, depth)})"
            return self.constant(kind) if way < 0.42 else f"(({kind}) {self.variable(kind, scope)})"
        make = self.weighted([(10, self.operation), (1.5, self.division), (2, self.choice), (1.5, self.library_call),
                              (2, self.call), (0.4, self.assignment)])
        return make(kind, scope, depth - 1)
