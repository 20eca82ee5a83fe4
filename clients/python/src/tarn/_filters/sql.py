"""Parses the SQL that Tarn prunes by into expressions, for the client to evaluate. Tarn is sent the text itself."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from tarn._filters.comparisons import COMPARISONS
from tarn._filters.literals import Form, Literal
from tarn._values.columns import scalar_type
from tarn.errors import InvalidFilterError
from tarn.expressions import Condition, Constant, Expression, Junction, Not, Path

_DEPTH_LIMIT = 64
_DECIMAL_DIGITS = 38
_HINT = (
    "the client evaluates AND, OR, NOT, comparisons of a column with a constant, IN, BETWEEN, IS NULL, "
    "IS DISTINCT FROM and LIKE 'prefix%'; for other SQL pass apply_filter=False and filter the rows yourself"
)
_TOKEN = re.compile(
    r"""(?P<blank>\s+|--[^\r\n]*|/\*.*?\*/)
      | (?P<number>(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)
      | (?P<word>[^\W\d][\w$]*)
      | '(?P<string>(?:[^']|'')*)'
      | "(?P<name>(?:[^"]|"")+)"
      | (?P<symbol><=|>=|<>|!=|==|::|.)""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = {"=": "eq", "==": "eq", "<>": "not-eq", "!=": "not-eq", "<": "lt", "<=": "lt-eq", ">": "gt", ">=": "gt-eq"}
_MIRRORED = {"lt": "gt", "lt-eq": "gt-eq", "gt": "lt", "gt-eq": "lt-eq"}
_RESERVED = {"and", "or", "not", "in", "is", "like", "select", "case", "from", "distinct", "as"}
_TYPE_SPELLINGS = {
    "boolean": "bool logical",
    "int8": "tinyint int1",
    "int16": "smallint int2 short",
    "int32": "int integer int4",
    "int64": "bigint long int8",
    "int128": "hugeint",
    "uint8": "utinyint",
    "uint16": "usmallint",
    "uint32": "uinteger",
    "uint64": "ubigint",
    "uint128": "uhugeint",
    "float32": "float real float4",
    "float64": "double float8",
    "timestamp": "datetime",
    "varchar": "text string char",
    "blob": "bytea binary varbinary",
}
_TYPE_NAMES = {spelling: name for name, spellings in _TYPE_SPELLINGS.items() for spelling in spellings.split()}
_TRUE = Literal(Form.SQL, "true", "boolean")
_FALSE = Literal(Form.SQL, "false", "boolean")
_NULL = Literal(Form.NULL)

Operand = Path | Literal | Expression


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    offset: int

    @property
    def keyword(self) -> str | None:
        return self.text.lower() if self.kind in ("word", "symbol") else None


def parse_filter(text: str) -> Expression:
    return _Parser(text).parse()


def _tokenize(text: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        quote = {"string": "'", "name": '"'}.get(kind, "")
        if kind != "blank":
            tokens.append(_Token(kind, match[kind].replace(quote * 2, quote), match.start()))
    return [*tokens, _Token("end", "", len(text))]


class _Parser:
    def __init__(self, text: str):
        self._text = text
        self._tokens = _tokenize(text)
        self._index = 0
        self._depth = 0

    def parse(self) -> Expression:
        expression = self._condition(self._disjunction())
        self._take("end")
        return expression

    @property
    def _next(self) -> _Token:
        return self._tokens[self._index]

    def _error(self, problem: str = "") -> InvalidFilterError:
        offset = self._next.offset
        place = f"{self._text[offset : offset + 30]!r} (character {offset + 1})" if self._text[offset:] else "its end"
        message = f"the client cannot evaluate the filter at {place}" + (f": {problem}" if problem else "")
        return InvalidFilterError(message, _HINT)

    def _accept(self, *keywords: str) -> bool:
        found = tuple(token.keyword for token in self._tokens[self._index : self._index + len(keywords)]) == keywords
        self._index += len(keywords) if found else 0
        return found

    def _expect(self, keyword: str) -> None:
        if not self._accept(keyword):
            raise self._error(f"expected {keyword.upper()}")

    def _take(self, *kinds: str) -> str:
        if self._next.kind not in kinds:
            raise self._error()
        self._index += 1
        return self._tokens[self._index - 1].text

    def _nested(self, parse: Callable[[], Operand]) -> Operand:
        self._depth += 1
        if self._depth > _DEPTH_LIMIT:
            raise InvalidFilterError(f"the filter nests deeper than the client's limit of {_DEPTH_LIMIT}")
        operand = parse()
        self._depth -= 1
        return operand

    def _disjunction(self) -> Operand:
        return self._chain("or", lambda: self._chain("and", self._negation))

    def _chain(self, operator: str, parse: Callable[[], Operand]) -> Operand:
        parts = [parse()]
        while self._accept(operator):
            parts.append(parse())
        return parts[0] if len(parts) == 1 else Junction.of(operator, [self._condition(part) for part in parts])

    def _negation(self) -> Operand:
        return Not(self._condition(self._nested(self._negation))) if self._accept("not") else self._predicate()

    def _condition(self, operand: Operand) -> Expression:
        if isinstance(operand, Expression):
            return operand
        if isinstance(operand, tuple):
            return Condition("eq", operand, (_TRUE,))
        if operand not in (_TRUE, _FALSE, _NULL):
            raise self._error(f"{operand.text!r} is not a condition")
        return Constant(None if operand == _NULL else operand == _TRUE)

    def _predicate(self) -> Operand:
        left = self._operand()
        if operator := _OPERATORS.get(self._next.keyword or ""):
            self._index += 1
            return self._compare(operator, left, self._operand())
        if self._accept("isnull"):
            return self._same(left, _NULL)
        if self._accept("notnull") or self._accept("not", "null"):
            return Not(self._same(left, _NULL))
        if self._accept("is"):
            negated = self._accept("not")
            if self._accept("distinct", "from"):
                negated = not negated
            elif self._next.keyword not in ("null", "true", "false"):
                raise self._error()
            same = self._same(left, self._operand())
            return Not(same) if negated else same
        for keyword, parse in (("in", self._membership), ("between", self._range), ("like", self._pattern)):
            if self._accept(keyword):
                return parse(self._path(left))
            if self._accept("not", keyword):
                return Not(parse(self._path(left)))
        return left

    def _compare(self, operator: str, left: Operand, right: Operand) -> Expression:
        if isinstance(left, Literal) and isinstance(right, Literal):
            if any(side.form is not Form.NUMBER or side.type for side in (left, right)):
                raise self._error("expected a column on one side")
            return Constant(COMPARISONS[operator][0](Decimal(left.text), Decimal(right.text)))
        if isinstance(left, Literal):
            operator, left, right = _MIRRORED.get(operator, operator), right, left
        return Condition(operator, self._path(left), (self._literal(right),))

    def _same(self, left: Operand, right: Operand) -> Expression:
        """IS NOT DISTINCT FROM."""
        if isinstance(left, Literal):
            left, right = right, left
        path, literal = self._path(left), self._literal(right)
        is_null = Condition("is-null", path)
        return is_null if literal.form is Form.NULL else ~is_null & Condition("eq", path, (literal,))

    def _membership(self, path: Path) -> Expression:
        self._expect("(")
        literals = [self._literal(self._operand())]
        while self._accept(",") and self._next.keyword != ")":
            literals.append(self._literal(self._operand()))
        self._expect(")")
        return Condition("in", path, tuple(literals))

    def _range(self, path: Path) -> Expression:
        low = self._literal(self._operand())
        self._expect("and")
        high = self._literal(self._operand())
        # The column and both ends share one type, so one DOUBLE end makes the other one a DOUBLE too.
        if "float64" in (low.type, high.type):
            low, high = (end if end.type else replace(end, type="float64") for end in (low, high))
        return Condition("gt-eq", path, (low,)) & Condition("lt-eq", path, (high,))

    def _pattern(self, path: Path) -> Expression:
        prefix = self._next.text.rstrip("%")
        if "%" in prefix or "_" in prefix:
            raise self._error("the pattern is more than a prefix")
        operator = "eq" if self._take("string") == prefix else "starts-with"
        return Condition(operator, path, (Literal(Form.SQL, prefix, "varchar"),))

    def _path(self, operand: Operand) -> Path:
        if not isinstance(operand, tuple):
            raise self._error("expected a column before it")
        return operand

    def _literal(self, operand: Operand) -> Literal:
        if not isinstance(operand, Literal):
            raise self._error("expected a constant before it")
        return operand

    def _operand(self) -> Operand:
        operand = self._primary()
        while self._accept("::"):
            operand = self._cast(operand)
        return operand

    def _cast(self, operand: Operand) -> Literal:
        literal, type_name = self._literal(operand), self._type()
        if type_name is None:
            raise self._error("expected a type")
        if literal.form is Form.NULL:
            return literal
        if literal.type not in (None, type_name) and (literal.form, type_name) != (Form.NUMBER, "float32"):
            raise self._error("the constant already has a type")
        return replace(literal, type=type_name)

    def _primary(self) -> Operand:
        if self._accept("("):
            inner = self._nested(self._disjunction)
            self._expect(")")
            return inner
        if self._accept("cast", "("):
            inner = self._nested(self._operand)
            self._expect("as")
            inner = self._cast(inner)
            self._expect(")")
            return inner
        for keyword, literal in (("true", _TRUE), ("false", _FALSE), ("null", _NULL)):
            if self._accept(keyword):
                return literal
        if self._next.kind == "number" or self._next.keyword in ("-", "+"):
            return self._number()
        if self._next.kind == "string":
            return Literal(Form.SQL, self._take("string"))
        return self._typed_literal() or self._column()

    def _number(self) -> Literal:
        sign = "" if self._next.kind == "number" else self._take("symbol")
        digits = self._take("number").replace("_", "")
        is_double = "e" in digits.lower() or ("." in digits and len(digits) - 1 > _DECIMAL_DIGITS)
        return Literal(Form.NUMBER, sign + digits, "float64" if is_double else None)

    def _typed_literal(self) -> Literal | None:
        start = self._index
        type_name = self._type()
        if type_name == "interval" and self._next.kind in ("number", "string"):
            text = self._take("number", "string")
            has_unit = text.lstrip("-").isdecimal() and self._next.kind == "word"
            return Literal(Form.SQL, f"{text} {self._take('word')}" if has_unit else text, type_name)
        if type_name is not None and self._next.kind == "string":
            return Literal(Form.SQL, self._take("string"), type_name)
        self._index = start
        return None

    def _type(self) -> str | None:
        if self._next.kind != "word":
            return None
        word = self._take("word").lower()
        name = _TYPE_NAMES.get(word, word)
        if name in ("decimal", "numeric"):
            precision, scale = "18", "3"
            if self._accept("("):
                precision, scale = self._take("number"), self._take("number") if self._accept(",") else "0"
                self._expect(")")
            if not (precision + scale).isdecimal() or not 1 <= int(precision) <= _DECIMAL_DIGITS:
                raise self._error("there is no such decimal type")
            return f"decimal({precision},{scale})"
        if name in ("time", "timestamp") and self._accept("with", "time", "zone"):
            return name + "tz"
        if name in ("time", "timestamp"):
            self._accept("without", "time", "zone")
        elif name == "float64":
            self._accept("precision")
        return None if scalar_type(name, wide_integers=True) is None else name

    def _column(self) -> Path:
        if self._next.keyword in _RESERVED:
            raise self._error()
        parts = [self._take("word", "name")]
        while self._next.keyword in (".", "["):
            if self._take("symbol") == ".":
                parts.append(self._take("word", "name"))
            else:
                parts.append(self._take("string"))
                self._expect("]")
        if self._next.keyword == "(":
            raise self._error(f"{parts[-1]} is a function")
        return tuple(parts)
