"""Small changes to a module's syntax tree, each of which a test ought to notice."""

import ast
import copy
import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

ARITHMETIC = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
}
COMPARISONS = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
PAIRS = [("min", "max"), ("minimum", "maximum"), ("Minimize", "Maximize"), ("any", "all")]
PAIRS += [("zeros", "ones"), ("norm", "sum_squares")]
OPPOSITES = dict(PAIRS) | {b: a for a, b in PAIRS} | {"upper": "lower"}
# Taking what was measured for what is sure is the checker's own way to go wrong.
UNSAFE = {"at_most": "value", "bound": "value"}
# Calls that are replaced by each of their arguments.
DROPPED = {"abs", "sqrt", "exp", "square", "min", "max", "minimum", "maximum", "_at_most"}
CONTEXT = 5  # tokens on each side of the change, in a mutant's name


@dataclass(frozen=True)
class Mutant:
    """`name` holds no line number, so it outlives edits elsewhere in the file."""

    name: str
    lines: range | None  # of its statement, or None if that runs on import
    old: ast.AST
    new: ast.AST
    parent: ast.AST

    def applied(self):
        return _swapped(self.parent, self.old, self.new)


def mutants_of(tree, module):
    seen = Counter()
    for node, parent, statement, scope, on_import in _walk(tree, None, (module,), True):
        for new in _changes(node, parent, statement):
            before = _heading(statement)
            with _swapped(parent, node, new):
                after = _heading(new if node is statement else statement)
            name = f"{'.'.join(scope)}: {_difference(before, after)}"
            seen[name] += 1
            name += f" #{seen[name]}" * (seen[name] > 1)
            last = statement.body[0].lineno if hasattr(statement, "body") else statement.end_lineno
            lines = None if on_import else range(statement.lineno, last + 1)
            yield Mutant(name, lines, node, new, parent)


def _walk(parent, statement, scope, on_import):
    """Every node but for annotations, decorators, messages and zip's `strict`."""
    for field, value in ast.iter_fields(parent):
        if field in ("annotation", "returns", "decorator_list", "exc"):
            continue
        for node in value if isinstance(value, list) else [value]:
            if not isinstance(node, ast.AST) or isinstance(node, ast.JoinedStr | ast.Assert):
                continue
            if isinstance(node, ast.keyword) and node.arg == "strict":
                continue
            own = node if isinstance(node, ast.stmt) else statement
            early = on_import and not (isinstance(parent, ast.FunctionDef) and field == "body")
            yield node, parent, own, scope, early
            named = isinstance(node, ast.FunctionDef | ast.ClassDef)
            yield from _walk(node, own, (*scope, node.name) if named else scope, early)


def _changes(node, parent, statement):
    if isinstance(parent, ast.If | ast.IfExp) and node is parent.test:
        yield from (ast.Constant(True), ast.Constant(False))
    if isinstance(parent, ast.comprehension) and node in parent.ifs:
        yield ast.Constant(True)
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in ARITHMETIC:
            yield _with(node, op=ARITHMETIC[type(op)]())
            if isinstance(node, ast.AugAssign):
                yield ast.Pass()
            elif isinstance(op, ast.Add | ast.Sub):
                yield node.left
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                for other in COMPARISONS[type(op)]:
                    yield _with(node, ops=[*ops[:at], other(), *ops[at + 1 :]])
        case ast.BoolOp(op=op, values=values):
            yield _with(node, op=ast.Or() if isinstance(op, ast.And) else ast.And())
            for dropped in values:
                rest = [value for value in values if value is not dropped]
                yield _with(node, values=rest) if len(rest) > 1 else rest[0]
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from map(ast.Constant, _neighbours(value))
        case ast.Attribute(attr=name) if name in UNSAFE:
            yield _with(node, attr=UNSAFE[name])
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name) as func):
            if name in OPPOSITES:
                field = "id" if isinstance(func, ast.Name) else "attr"
                yield _with(node, func=_with(func, **{field: OPPOSITES[name]}))
            if name in DROPPED:
                yield from node.args or [func.value]
        case ast.Expr(value=ast.Call()) | ast.Raise() | ast.Continue():
            yield ast.Pass()
        case ast.Assign() if not isinstance(parent, ast.Module) and _overwrites(node, parent):
            yield ast.Pass()


def _neighbours(value):
    if value == 0:
        return [value + 1]
    if value in (1, 2, 3, 4):
        return [value - 1, value + 1]
    return [value // 2 if isinstance(value, int) else value / 2, value * 2]


def _overwrites(assignment, parent):
    """Dropping a name's only assignment would be a NameError, which tests nothing."""
    target = assignment.targets[0]
    if not isinstance(target, ast.Name) or isinstance(parent, ast.If):
        return True
    return any(getattr(node, "id", None) == target.id for node in ast.walk(assignment.value))


def _with(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


@contextmanager
def _swapped(parent, old, new):
    original = dict(ast.iter_fields(parent))
    for field, value in original.items():
        if value is old:
            setattr(parent, field, new)
        elif isinstance(value, list):
            setattr(parent, field, [new if item is old else item for item in value])
    try:
        yield
    finally:
        vars(parent).update(original)


def _heading(statement):
    if hasattr(statement, "body"):
        statement = _with(statement, body=[], orelse=[], decorator_list=[])
    return ast.unparse(statement).strip()


def _difference(before, after):
    """Such as `if total «== → !=» 0:`."""
    old, new = (
        re.findall(r"\s*(?:[\d.]+e[-+]\d+|[\w.]+|[<>=!*/+-]+|\S)", s) for s in (before, after)
    )
    start = end = 0
    while start < min(len(old), len(new)) and old[start] == new[start]:
        start += 1
    while start + end < min(len(old), len(new)) and old[~end] == new[~end]:
        end += 1
    was, now = ("".join(tokens[start : len(tokens) - end]).strip() for tokens in (old, new))
    left, right = old[:start][-CONTEXT:], old[len(old) - end :][:CONTEXT]
    return f"{''.join(left)} «{was} → {now}»{''.join(right)}".strip()
