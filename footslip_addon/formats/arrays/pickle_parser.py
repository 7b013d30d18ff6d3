"""Parse a pickle into inert records. Nothing is imported, called or hashed.

`pickle.Unpickler` is unsafe even with an allow-list: a few bytes make it allocate gigabytes for
its memo, or overflow the stack while it hashes a key.
"""

import io
import pickletools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...errors import FootslipError
from ..motion_file import MAX_BYTES

OPCODES = {opcode.code.encode("latin-1"): opcode for opcode in pickletools.opcodes}
CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
LITERALS = ("INT", "LONG", "LONG1", "LONG4", "FLOAT", "BININT", "BININT1", "BININT2", "BINFLOAT")
TEXTS = ("STRING", "UNICODE", "UNICODE8", "BYTES", "BYTES8", "BYTEARRAY8")  # ends of opcodes' names
OBJECT_BYTES = 200  # the most that one small Python object takes
BASE_BYTES = 64_000_000  # that any file may unpack to
MAX_GROWTH = 200  # further bytes for each byte of the file


class Budget:
    """The memory that a file may unpack to, which also bounds the time."""

    def __init__(self, file_bytes: int) -> None:
        self.limit = self.left = min(BASE_BYTES + MAX_GROWTH * file_bytes, 2 * MAX_BYTES)

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise FootslipError(
                f"it would unpack to more than {self.limit // 10**6:,} MB, the limit for a file of "
                "its size; if it is sound, save it as plain arrays with numpy.savez"
            )


@dataclass(frozen=True)
class Name:
    """A class or function that a pickle refers to."""

    text: str  # such as numpy.dtype


@dataclass(eq=False, repr=False)
class Record:
    """An object that a pickle describes, but that has not been made."""

    name: str
    arguments: tuple[Any, ...] = ()
    items: list[Any] = field(default_factory=list)  # of a dict, keys and values in turn
    state: Any = None


def parse_pickle(data: bytes, budget: Budget, check: Callable[[str], None]) -> Any:
    """Numbers, text, lists, tuples, `Name`s and `Record`s. `check` is given each name when met.

    Python 2's strings are read as Latin-1. Damage raises one of Python's own errors.
    """
    stream = io.BytesIO(data)
    stack: list[Any] = []
    marked: list[list[Any]] = []
    memo: dict[str, Any] = {}  # by text, whose hashes cannot be made to collide

    def since_mark() -> list[Any]:
        nonlocal stack
        items, stack = stack, marked.pop()
        return items

    def last(count: int) -> list[Any]:
        return [stack.pop() for _ in range(count)][::-1]

    def named(module: str, name: str) -> Name:
        budget.spend(len(text := ".".join((module, name))))
        check(text)
        return Name(text)

    while (opcode := OPCODES[stream.read(1)]).name != "STOP":
        budget.spend(OBJECT_BYTES)
        code, argument = opcode.name, _argument(opcode, stream)
        match code:
            case _ if code in LITERALS or code.endswith(TEXTS):
                stack.append(argument)
            case _ if code in CONSTANTS:
                stack.append(CONSTANTS[code])
            case "PUT" | "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                memo[str(len(memo) if argument is None else argument)] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(memo[str(argument)])
            case "MARK":
                marked.append(stack)
                stack = []
            case "EMPTY_LIST" | "LIST" | "TUPLE":
                items = [] if code == "EMPTY_LIST" else since_mark()
                stack.append(tuple(items) if code == "TUPLE" else items)
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(last(int(code[-1]))))
            case "EMPTY_DICT" | "EMPTY_SET" | "DICT" | "FROZENSET":
                items = [] if code.startswith("EMPTY") else since_mark()
                stack.append(Record(f"builtins.{code.removeprefix('EMPTY_').lower()}", (), items))
            case "APPEND" | "SETITEM" | "APPENDS" | "SETITEMS" | "ADDITEMS":
                items = since_mark() if code.endswith("S") else last(1 if code == "APPEND" else 2)
                (stack[-1].items if isinstance(stack[-1], Record) else stack[-1]).extend(items)
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(named(*(argument.split(" ", 1) if code == "GLOBAL" else last(2))))
            case "REDUCE" | "NEWOBJ":
                maker, arguments = last(2)
                stack.append(Record(maker.text, arguments))
            case "BUILD":
                stack[-2].state = stack[-1]
                stack.pop()
            case "INST":
                named(*argument.split(" ", 1))
                raise ValueError("an instance of a Python 2 class")
            case "POP":
                stack.pop()
            case "POP_MARK":
                since_mark()
            case "DUP":
                stack.append(stack[-1])
            case "PROTO" | "FRAME" | "READONLY_BUFFER":
                pass
            case _:
                raise ValueError(f"the opcode {code}")
    return stack.pop()


def _argument(opcode: pickletools.OpcodeInfo, stream: io.BytesIO) -> Any:
    if opcode.name == "STRING":  # pickletools reads only ASCII here
        return stream.readline().rstrip(b"\r\n")[1:-1].decode("unicode_escape")
    return opcode.arg.reader(stream) if opcode.arg else None
