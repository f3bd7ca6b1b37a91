# SPDX-License-Identifier: GPL-2.0-only
"""The module's symbols and its state."""
import errno
import os
import tempfile
from collections.abc import Iterator

import gdb

from . import kernel

NO_LIMIT = (1 << 64) - 1

# GDB reads their files for as long as it runs.
folders: list["tempfile.TemporaryDirectory[str]"] = []


def sections(module: gdb.Value) -> Iterator[tuple[str, int]]:
    table = module["sect_attrs"]
    if kernel.has(table, "nsections"):
        for index in range(int(table["nsections"])):
            entry = table["attrs"][index]
            yield kernel.text(entry["battr"]["attr"]["name"]), int(entry["address"])
    else:
        entry = table["grp"]["bin_attrs"]
        while int(entry[0]):
            yield kernel.text(entry[0]["attr"]["name"]), int(entry[0]["private"])
            entry += 1
    # The kernel does not list this one, so its lx-symbols leaves per-CPU variables misplaced.
    yield ".data..percpu", int(module["percpu"])


def copy_without_addresses(path: str) -> str:
    """The linker gives some section of a module an address, and GDB then misplaces its data."""
    with open(path, "rb") as file:
        data = bytearray(file.read())
    size = kernel.elf_word_size(data, path)
    table = kernel.number(data, 24 + 2 * size, size)
    step, count = (kernel.number(data, place + 3 * size, 2) for place in (34, 36))
    for address in (table + step * index + 8 + size for index in range(count)):
        data[address:address + size] = bytes(size)
    folders.append(tempfile.TemporaryDirectory())
    copy = os.path.join(folders[-1].name, os.path.basename(path))
    with open(copy, "wb") as output:
        output.write(data)
    return copy


def load_symbols(path: str) -> None:
    for module in kernel.entries(kernel.symbol("modules"), "module", "list"):
        if kernel.text(module["name"]) == "memweir":
            places = " ".join(f"-s {kernel.quoted(name)} {address:#x}"
                              for name, address in sections(module))
            copy = kernel.quoted(copy_without_addresses(path))
            gdb.execute(f"add-symbol-file {copy} {places}", to_string=True)
            return
    raise gdb.GdbError("the target has not loaded memweir")


def state_name(core: gdb.Value, control: gdb.Value) -> str:
    if not core["online"]:
        return "offline"
    if fault := -int(control["fault"]):
        return "fault:" + errno.errorcode.get(fault, str(fault))
    if not core["running"]:
        return "off"
    if core["policy"]["held"]:
        return "held"
    settings = control["settings"]["dir"]
    limited = any(int(settings[index][field]) != NO_LIMIT
                  for index in (0, 1) for field in ("limit", "protected_limit"))
    return "limited" if limited else "counting"


def limit_text(limit: gdb.Value) -> str:
    return "max" if int(limit) == NO_LIMIT else str(int(limit))


def show_state() -> None:
    rows = [["CPU", "STATE", "HOLDS", "HELD_US", "DIR", "LIMIT", "PROTECTED", "EVENTS", "BALANCE",
             "RUNNING"]]
    for cpu in kernel.cpus():
        core = kernel.per_cpu(kernel.symbol("mw_cores").address, cpu)
        control = kernel.per_cpu(kernel.symbol("mw_cpus").address, cpu)
        for index, direction in enumerate(("read", "write")):
            settings = control["settings"]["dir"][index]
            account = core["policy"]["account"][index]
            bucket = account["normal"]
            rows.append([
                str(cpu), state_name(core, control), str(core["totals"]["nr_throttled"]),
                str(int(core["totals"]["throttled_ns"]) // 1000), direction,
                limit_text(settings["limit"]), limit_text(settings["protected_limit"]),
                str(account["totals"]["events"]),
                str(bucket["balance"]) if core["running"] and bucket["limited"] else "-",
                kernel.task_name(kernel.current_task(cpu))])
    kernel.print_table(rows)
