"""A Java program for each seed. It ends, and Java fixes its result to the bit."""

from random import Random

from expressions import COMPARISONS, NARROW, TYPES, Expressions, Helper, Scope, computed_as, is_whole

PARAMETERS = "int n, int phase, int i0, int i1, long l0, float f0, double d0"
MAX_REPEATS = 400
EXCEPTIONS = ["ArithmeticException", "IndexOutOfBoundsException", "NullPointerException", "Failure", "RuntimeException",
              "RuntimeException", "ClassCastException | ArrayStoreException"]


class Generator(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(Random(seed))
        self.name = f"G{seed}"
        self.names = 1
        self.most_repeats = 1
        self.result = "long"
        self.has_subclass = False
        self.favours_array_loops = seed % 4 == 3

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def any_value(self, kind: str, scope: Scope) -> str:
        return self.value(kind, scope, self.pick([1, 1, 2, 2, 3]))

    def block(self, scope: Scope, depth: int) -> str:
        inner = scope.nested()
        self.most_repeats = max(self.most_repeats, scope.repeats)
        return "{\n" + "".join(self.statement(inner, depth) + "\n" for _ in range(self.random.randint(1, 3))) + "}"

    def assign(self, scope: Scope, depth: int) -> str:
        kind, name = self.pick(scope.variables)
        operator = self.pick(["=", "+=", "+=", "-=", "^=" if is_whole(kind) else "*="])
        return f"{name} {operator} ({kind}) {self.any_value(computed_as(kind), scope)};"

    def declare(self, scope: Scope, depth: int) -> str:
        kind, name = self.pick(TYPES + NARROW), self.fresh("v")
        text = f"{kind} {name} = ({kind}) {self.any_value(computed_as(kind), scope)};"
        scope.variables.append((kind, name))
        return text

    def store(self, scope: Scope, depth: int) -> str:
        kind = self.pick(TYPES)
        if self.chance(0.04):
            return f"gv = {self.any_value('int', scope)};"
        place = self.place(kind, scope, 1)
        return f"{place} {self.pick(['+=', '-='])} {self.any_value(kind, scope)};" if self.chance(0.6) else (
            f"{place} = {'(byte) ' if kind == 'int' else ''}{self.any_value(kind, scope)};"
            if not place.startswith(("ca[", "cb[", "gc")) and not place.endswith(".c") else f"{place}++;")

    def allocate(self, scope: Scope, depth: int) -> str:
        if self.chance(0.25):
            name = self.fresh("t")
            text = self.pick(["new int[4]", f"{{{self.any_value('int', scope)}, 2, i0, i1}}",
                              "new int[4 + (i1 >> 31) * 5]",
                              "(new int[2][4])[1]", "java.util.Arrays.copyOf(this.ia, 4)"])
            scope.small_arrays.append(name)
            return f"int[] {name} = {text};"
        name = self.fresh("c")
        text = f"Cell {name} = new Cell({self.value('int', scope, 1)}, {self.value('long', scope, 1)});"
        scope.cells.append(name)
        return text

    def link(self, scope: Scope, depth: int) -> str:
        if not scope.cells:
            return self.allocate(scope, depth)
        one, other = self.pick(scope.cells), self.pick(scope.cells)
        return self.pick([
            f"{one}.next = {other};", f"{one}.next = {other};", f"{one} = {other};",
            f"{one} = new Cell({other}.i + 1, l0);",
            f"if ({one}.next != null) {other} = {one}.next;", f"{one}.next = new Cell(i0, {other}.l);",
            f"if {self.condition(scope, 1)} escaped = {one};", f"if ({self.rare_condition(scope)}) cell.next = {one};",
            f"{one} = {self.condition(scope, 1)} ? {other} : new Cell(i1, 5);", f"l0 += {one}.l + {one}.i + {one}.b;"])

    def odd_job(self, scope: Scope, depth: int) -> str:
        element = self.pick(TYPES + NARROW)
        source, target, operation, captured = self.array(element), self.array(element), self.fresh("o"), self.fresh("k")
        self.has_subclass |= self.chance(0.4)
        return self.pick([
            f"System.arraycopy({source}, {self.index(scope, 1)} & 7, {target}, i1 & 7, "
            f"{self.pick(['n', '3', 'i0 & 15'])});",
            f"java.util.Arrays.fill({target}, i0 & 3, n, ({element}) {self.value('int', scope, 1)});",
            f"i0 += java.util.Arrays.{self.pick(['mismatch', 'compare'])}({source}, 0, n, {target}, 0, n);",
            f"things[{self.value('int', scope, 1)} & 3] = {self.pick(['thing', 'shape', 'new Circle()', 'null'])};",
            "if (things[i0 & 3] instanceof Shape) l0 = ((Shape) things[i0 & 3]).weigh(l0);",
            f"if ({self.rare_condition(scope)}) peer = {'Late.make()' if self.has_subclass else 'this'};",
            f"int {captured} = i0; Operation {operation} = x -> x * {captured} + gi++; i0 = {operation}.twice(i1);"])

    def leave(self, scope: Scope, depth: int) -> str:
        jumps = [f"{word} {label}" for label in scope.labels for word in ("break", "continue")]
        if jumps and self.chance(0.7):
            return f"if {self.condition(scope, 1)} {self.pick(jumps)};"
        condition = self.rare_condition(scope) + (f" && {self.condition(scope, 0)}" if self.chance(0.7) else "")
        return f"if ({condition}) " + self.pick([f"return {self.any_value(self.result, scope)};",
                                                 "throw new Failure(i0);",
                                                 "throw new ArithmeticException();"])

    def branch(self, scope: Scope, depth: int) -> str:
        otherwise = f" else {self.block(scope, depth)}" if self.chance(0.5) else ""
        return f"if {self.condition(scope, 2)} {self.block(scope, depth)}{otherwise}"

    def switch(self, scope: Scope, depth: int) -> str:
        spread = self.pick([1, 1, 1, 37, -1000])
        cases = [f"case {key * spread}"
                 for key in self.random.sample(range(8), self.random.randint(1, 5))] + ["default"]
        self.random.shuffle(cases)
        key = self.pick(["phase", f"({self.value('int', scope, 1)} & 7)", f"({self.value('int', scope, 1)} % 8)"])
        arms = "".join(f"{case}: {self.block(scope, 0)}{' break;' if self.chance(0.7) else ''}\n" for case in cases)
        return f"switch ({key} * {spread}) {{\n{arms}}}"

    def attempt(self, scope: Scope, depth: int) -> str:
        thrower = f"if {self.condition(scope, 1)} throw new Failure(i0);" if self.chance(0.3) else ""
        text = f"try {{ {self.block(scope, depth)} {thrower} }}"
        catches = self.chance(0.8)
        if catches:
            caught = "Failure" if thrower else self.pick(EXCEPTIONS)
            text += f" catch ({caught} {self.fresh('e')}) {self.block(scope, 0)}"
        return text + (f" finally {self.block(scope, 0)}" if not catches or self.chance(0.25) else "")

    def synchronize(self, scope: Scope, depth: int) -> str:
        lock = self.pick(scope.cells * 2 + ["this", "cell", "new Object()"])
        return f"synchronized ({lock}) {self.block(scope, depth)}"

    def counting(self, i: str) -> str:
        """The inside of a `for` whose index is at most n, and not negative, while n is not."""
        step = self.pick([2, 3, 4, 8])
        return self.pick([f"int {i} = 0; {i} < n; {i}++"] * 6 + [
            f"int {i} = {self.random.randint(1, 5)}; {i} <= n; {i}++", f"int {i} = n - 1; {i} >= 0; {i}--",
            f"int {i} = n; {i} > 0; {i} -= {step}", f"int {i} = 0; {i} < n; {i} += {step}",
            f"int {i} = i1 & 7; {i} < n; {i}++", f"int {i} = 0; {i} < {self.pick([1, 4, 15, 16])}; {i}++"])

    def loop(self, scope: Scope, depth: int) -> str:
        if scope.repeats * 8 > MAX_REPEATS:
            return self.branch(scope, depth)
        i, label, way = self.fresh("j"), self.fresh("loop"), self.random.random()
        is_short = scope.repeats * 40 > MAX_REPEATS or way > 0.55
        inner = scope.nested(8 if is_short else 40)
        inner.labels.append(label)
        if way > 0.9:  # The index comes near to wrapping.
            top = self.pick(["Integer.MAX_VALUE - (i0 & 3)", "i1 | 15", "Integer.MIN_VALUE + 9"])
            first, last = self.fresh("k"), self.fresh("k")
            inner.variables.append(("int", i))
            return (f"int {last} = {top};\n{label}: for (int {first} = {last} - 7; {first} < {last}; {first}++) {{\n"
                    f"int {i} = {first}; i0 += {self.array('int')}[{first} - {last} + 9];\n"
                    f"{self.block(inner, depth)} }}")
        inner.indices.append(i)
        if way > 0.75:
            return (f"int {i} = 0;\n{label}: do {self.block(inner, depth)} "
                    f"while (++{i} < 8 && {self.condition(inner, 1)});")
        if way > 0.65:
            condition = self.condition(scope, 1)
            return f"int {i} = 0;\n{label}: while ({condition} | {i} < 2 && {i}++ < 8) {self.block(inner, depth)}"
        header = self.pick([f"int {i} = 0; {i} < (i0 & 7); {i}++", f"int {i} = 1; {i} < n; {i} *= 2",
                            f"int {i} = 7; {i} != 0; {i}--"]) if is_short else self.counting(i)
        return f"{label}: for ({header}) {self.block(inner, depth)}"

    def array_loop(self, scope: Scope, depth: int) -> str:
        """The kind of loop that a vectorizer takes."""
        if scope.repeats * 40 > MAX_REPEATS:
            return self.store(scope, depth)
        self.most_repeats = max(self.most_repeats, scope.repeats * 40)
        i, main, mixes = self.fresh("j"), self.pick(TYPES + NARROW), self.chance(0.35)
        offsets = self.pick([[""], [""], ["", "", " + 1"], ["", " + 1", " + 4", " + 7", " + (i1 & 3)"],
                             ["", " + 2", " + 8"]])

        def element_type() -> str:
            return self.pick(TYPES + NARROW) if mixes else main

        def element(kind: str) -> str:
            return f"{self.array(kind)}[{i}{self.pick(offsets)}]"

        def lane(kind: str, levels: int) -> str:
            if levels == 0 or self.chance(0.2):
                invariant = {"int": "i1", "long": "l0", "float": "f0", "double": "d0"}[kind]
                return f"(({kind}) {self.pick([element(element_type())] * 7 + [invariant, self.constant(kind), i])})"
            if self.chance(0.12):
                return f"({test(levels - 1)} ? {lane(kind, levels - 1)} : {lane(kind, levels - 1)})"
            return self.arithmetic(kind,
                                   lambda its_kind: lane(its_kind if mixes or its_kind == "int" else kind, levels - 1)
                                   if mixes or its_kind == kind else f"(({its_kind}) {lane(kind, levels - 1)})")

        def test(levels: int) -> str:
            if self.chance(0.15):
                return f"({test(levels)} {self.pick(['&&', '||', '&', '^'])} {test(0)})"
            if self.chance(0.1):
                return self.pick(["i1 > 3", "l0 < 0", "d0 > 1", "(phase & 1) == 0"])
            kind = computed_as(element_type())
            return f"{lane(kind, levels)} {self.pick(COMPARISONS)} {self.pick([lane(kind, 0), self.constant(kind)])}"

        before, body, after = "", "", ""
        for _ in range(self.pick([1, 1, 1, 2, 3])):
            stored, way = element_type(), self.random.random()
            kind = computed_as(stored)
            value = lane(kind, self.pick([0, 1, 1, 2, 3]))
            if way < 0.15:
                body += f"if ({test(0)}) {{ i0 += {i}; {self.pick(['break', 'break', 'return i0'])}; }}\n"
                continue
            body += f"if ({test(1)}) " if self.chance(0.2) else ""
            if way < 0.6:
                body += f"{element(stored)} = ({stored}) {value};\n"
                continue
            total = self.fresh("r")
            before += f"{kind} {total} = {self.pick(['0', '1', 'i1'])};\n"
            after += f" {'gl' if is_whole(kind) else 'gd'} {'+=' if is_whole(kind) else '='} {total};"
            body += self.pick([f"{total} += {value};"] * 3 + [
                f"{total} = Math.{self.pick(['min', 'max'])}({total}, {value});", f"{total} = 31 * {total} + {value};",
                f"{total} {self.pick(['^', '|', '&', '*', '-']) if is_whole(kind) else '*'}= {value};", f"{total}++;",
                f"if ({test(0)}) {total} += 1; else if ({test(0)}) {total} += 2; else {total} += 3;",
                f"{total} += {test(0)} ? {self.pick(['1', '2', 'i1', '(byte) i1'])} : {self.pick(['0', '3', '300'])};",
                f"{total} = {value};"]) + "\n"
        is_whole_array = offsets == [""] and self.chance(0.4)
        header = f"int {i} = 0; {i} < {self.array(main)}.length; {i}++" if is_whole_array else self.counting(i)
        return f"{before}for ({header}) {{\n{body}}}{after}"

    def statement(self, scope: Scope, depth: int) -> str:
        simple = [(5, self.assign), (2, self.declare), (4, self.store), (2, self.allocate), (3, self.link),
                  (1, self.odd_job), (1.2, self.leave)]
        compound = [(4, self.branch), (1, self.switch), (2.5, self.attempt), (1.5, self.synchronize), (5, self.loop),
                    (400 if self.favours_array_loops else 4, self.array_loop)]
        return self.weighted([*simple, *(compound if depth > 0 else [])])(scope, depth - 1)

    def body(self, result: str, cells: list[str], statements: int, depth: int) -> str:
        self.result, self.arrays_used, self.most_repeats = result, {}, 1
        scope = Scope([("int", "i0"), ("long", "l0"), ("float", "f0"), ("double", "d0")], cells=cells)
        text = "".join(self.statement(scope, depth) + "\n" for _ in range(statements))
        # Some values are left out, so that they die early.
        parts = [name if is_whole(kind) else f"Double.doubleToLongBits({name})" for kind, name in scope.variables]
        parts += [f"{cell}.i + {cell}.l" for cell in scope.cells] + [f"{name}[0] + {name}[3]"
                                                                     for name in scope.small_arrays]
        total = " + ".join(["0L"] + [f"{2 * rank + 1} * ({part})" for rank, part in enumerate(parts)
                                     if self.chance(0.85)])
        copies = "".join(f"{kind}[] {name} = this.{name};\n" for name, kind in self.arrays_used.items()
                         if self.chance(0.7))
        return f"{{\n{copies}{text}return ({result}) ({total});\n}}\n"

    def program(self) -> str:
        text = f"class {self.name} extends Program {{\n"
        for number in range(self.pick([0, 1, 1, 2, 3])):
            result, modifier = self.pick(TYPES), self.pick(["", "", "private ", "synchronized "])
            body = self.body(result, ["c0"], self.random.randint(1, 3), self.pick([0, 1, 1, 2]))
            text += f"{modifier}{result} h{number}({PARAMETERS}, Cell c0) {body}"
            self.helpers.append(Helper(f"h{number}", result, self.most_repeats))
        text += f"long run({PARAMETERS}) {self.body('long', [], self.random.randint(3, 7), self.pick([2, 2, 3]))}"
        text += "int step(int x) { return x + gb; }\n"
        if self.has_subclass:
            text += (f"static class Late extends {self.name} {{\nstatic Program make() {{ return new Late(); }}\n"
                     "int step(int x) { return x * 3; }\n}\n")
        return text + "}\n"


def generate(seed: int) -> str:
    return Generator(seed).program()
