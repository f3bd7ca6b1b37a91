# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's common structures.  A target may have died halfway through changing one."""
from collections.abc import Iterator

import gdb

LONGEST_LIST = 1 << 20


def symbol(name: str) -> gdb.Value:
    found = gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)
    if found is None:
        cure = "run 'memweir module FILE'" if name.startswith("mw_") else \
            "GDB needs the target's vmlinux, with debug information"
        raise gdb.GdbError(f"no symbol {name}: {cure}")
    return found.value()


def address_of(name: str) -> int:
    """Also of a symbol without debug information."""
    return int(gdb.parse_and_eval(f"(unsigned long)&{name}"))


def is_target() -> bool:
    return gdb.lookup_global_symbol("init_task") is not None


def has(value: gdb.Value, field: str) -> bool:
    try:
        value[field]
    except gdb.error:
        return False
    return True


def at(address: int, struct: str) -> gdb.Value:
    return gdb.Value(address).cast(gdb.lookup_type(f"struct {struct}").pointer())


def offset_of(struct: str, field: str) -> int:
    return int(at(0, struct)[field].address)


def word_size() -> int:
    return int(gdb.lookup_type("long").sizeof)


def read(address: int, size: int) -> bytes:
    # A word that only might be a pointer, plus an offset, can pass the end of the address space.
    address %= 1 << 8 * word_size()
    return bytes(gdb.selected_inferior().read_memory(address, size))


def number(data: bytes, offset: int, size: int, signed: bool = False) -> int:
    return int.from_bytes(data[offset:offset + size], "little", signed=signed)


def word(address: int) -> int:
    return number(read(address, word_size()), 0, word_size())


def text(value: gdb.Value) -> str:
    return value.string(errors="backslashreplace")


def nodes(head: int) -> Iterator[int]:
    """The addresses of a list's other nodes.  Ends at a loop."""
    seen = {head, 0}
    node = word(head)
    while node not in seen and len(seen) < LONGEST_LIST:
        yield node
        seen.add(node)
        node = word(node)


def entries(head: gdb.Value, struct: str, field: str) -> Iterator[gdb.Value]:
    offset = offset_of(struct, field)
    return (at(node - offset, struct) for node in nodes(int(head.address)))


def cpus(mask: str = "__cpu_possible_mask") -> list[int]:
    bits = symbol(mask)["bits"]
    value = number(read(int(bits.address), bits.type.sizeof), 0, bits.type.sizeof)
    return [cpu for cpu in range(value.bit_length()) if value >> cpu & 1]


def per_cpu(pointer: gdb.Value, cpu: int) -> gdb.Value:
    address = int(pointer) + int(symbol("__per_cpu_offset")[cpu])
    return gdb.Value(address % (1 << 8 * word_size())).cast(pointer.type)


def current_task(cpu: int) -> gdb.Value:
    return per_cpu(symbol("runqueues").address, cpu)["curr"]


def processes() -> Iterator[gdb.Value]:
    return entries(symbol("init_task")["tasks"], "task_struct", "tasks")


def threads(process: gdb.Value) -> Iterator[gdb.Value]:
    return entries(process["signal"]["thread_head"], "task_struct", "thread_node")


def task_state(task: gdb.Value) -> str:
    state = int(task["__state" if has(task, "__state") else "state"])
    if int(task["exit_state"]):
        return "Z"
    if state & 0x402 == 0x402:
        return "I"
    return next((letter for bit, letter in enumerate("SDTt") if state >> bit & 1),
                "P" if state else "R")


def task_name(task: gdb.Value) -> str:
    return f"{text(task['comm'])}[{int(task['pid'])}]"


def symbol_at(address: int) -> str:
    """The function or variable that holds the address, or nothing."""
    answer = gdb.execute(f"info symbol {address:#x}", to_string=True) or ""
    return "" if answer.startswith("No symbol") else answer.split(" in section")[0]


def printable(words: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in words)


def print_table(rows: list[list[str]]) -> None:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        gdb.write("  ".join(map(str.ljust, row, widths)).rstrip() + "\n")


def elf_word_size(data: bytes, path: str) -> int:
    if not data.startswith((b"\x7fELF\1\1", b"\x7fELF\2\1")):
        raise gdb.GdbError(f"{printable(path)} is not a little-endian ELF file")
    return 4 * data[4]


def quoted(path: str) -> str:
    """A file name for a GDB command, which ends at a newline."""
    if not path.isprintable():
        raise gdb.GdbError(f"GDB cannot open {printable(path)}: rename it")
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'
