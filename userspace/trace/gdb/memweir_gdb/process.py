# SPDX-License-Identifier: GPL-2.0-only
"""Processes as the kernel sees them, and their symbols."""
import os
from collections.abc import Iterator

import gdb

from . import kernel

DEEPEST = 64
VM_EXEC = 4
PT_LOAD = 1

# The files that load_symbols() added last.
loaded: list[str] = []


def path_of(file: gdb.Value) -> str:
    dentry = file["f_path"]["dentry"]
    mount = kernel.at(int(file["f_path"]["mnt"]) - kernel.offset_of("mount", "mnt"), "mount")
    path = ""
    for _ in range(4096):
        if dentry not in (mount["mnt"]["mnt_root"], dentry["d_parent"]):
            path = "/" + kernel.text(dentry["d_name"]["name"]) + path
            dentry = dentry["d_parent"]
        elif mount != mount["mnt_parent"] and int(mount["mnt_parent"]):
            dentry, mount = mount["mnt_mountpoint"], mount["mnt_parent"]
        else:
            break
    return path or kernel.text(file["f_path"]["dentry"]["d_name"]["name"])


def maple_leaves(entry: int, last: int, depth: int = 0) -> Iterator[int]:
    """`entry` is a node's address with its type in the low bits; it covers up to `last`."""
    leaf, arange = 1, 3
    kind = entry >> 3 & 0xf
    node = kernel.at(entry & ~0xff, "maple_node")["ma64" if kind == arange else "mr64"]
    pivots = node["pivot"].type.range()[1] + 1
    for index in range(pivots + 1 if depth < DEEPEST else 0):
        pivot = int(node["pivot"][index]) if index < pivots else last
        pivot = last if index and not pivot else pivot
        slot = int(node["slot"][index])
        if slot and kind != leaf:
            yield from maple_leaves(slot, pivot, depth + 1)
        elif slot and not slot & 3:
            yield slot
        if pivot >= last:
            return


def areas(mm: gdb.Value) -> Iterator[gdb.Value]:
    if kernel.has(mm, "mm_mt"):
        root = int(mm["mm_mt"]["ma_root"])
        if root & 3 == 2:
            for leaf in maple_leaves(root, (1 << 8 * kernel.word_size()) - 1):
                yield kernel.at(leaf, "vm_area_struct")
        return
    area = mm["mmap"]
    for _ in range(int(mm["map_count"])):
        yield area
        area = area["vm_next"]


def memory_of(pid: int) -> gdb.Value:
    for process in kernel.processes():
        if int(process["pid"]) == pid:
            if not int(process["mm"]):
                raise gdb.GdbError(f"{kernel.printable(kernel.task_name(process))} has no program")
            return process["mm"]
    raise gdb.GdbError(f"no process {pid}: 'memweir ps' lists them")


def span(value: gdb.Value, start: str, end: str) -> str:
    return f"{int(value[start]):x}-{int(value[end]):x}"


def show_processes() -> None:
    rows = [["PID", "PPID", "S", "THREADS", "CODE", "DATA", "HEAP", "STACK", "PROGRAM"]]
    for process in kernel.processes():
        row = [str(process["pid"]), str(process["real_parent"]["tgid"]),
               kernel.task_state(process), str(process["signal"]["nr_threads"])]
        mm = process["mm"]
        if int(mm) and int(mm["exe_file"]):
            row += [span(mm, "start_code", "end_code"), span(mm, "start_data", "end_data"),
                    span(mm, "start_brk", "brk"), f"{int(mm['start_stack']):x}",
                    path_of(mm["exe_file"])]
        else:
            row += ["-"] * 4 + [f"[{kernel.text(process['comm'])}]"]
        rows.append(row)
    kernel.print_table(rows)


def show_areas(pid: int) -> None:
    rows = [["ADDRESSES", "MODE", "PAGE", "FILE"]]
    for area in areas(memory_of(pid)):
        mode = "".join(letter if int(area["vm_flags"]) >> bit & 1 else "-"
                       for bit, letter in enumerate("rwx"))
        file = area["vm_file"]
        rows.append([span(area, "vm_start", "vm_end"), mode] +
                    ([str(area["vm_pgoff"]), path_of(file)] if int(file) else ["-", ""]))
    kernel.print_table(rows)


def linked_address(path: str) -> int:
    """Where the linker meant the first byte of the file to be."""
    with open(path, "rb") as file:
        data = file.read(1 << 16)
    size = kernel.elf_word_size(data, path)
    table = kernel.number(data, 24 + size, size)
    step, count = (kernel.number(data, place + 3 * size, 2) for place in (30, 32))
    for segment in (table + step * index for index in range(count)):
        if kernel.number(data, segment, 4) == PT_LOAD:
            return (kernel.number(data, segment + 2 * size, size) -
                    kernel.number(data, segment + size, size))
    raise gdb.GdbError(f"{kernel.printable(path)} is not a program or library")


def load_symbols(pid: int, files: list[str]) -> None:
    """Of `files`, matched by name, and of what the process has mapped, under the sysroot."""
    mm = memory_of(pid)
    starts: dict[str, int] = {}
    code = set()
    for area in areas(mm):
        if int(area["vm_file"]):
            path = path_of(area["vm_file"])
            if not int(area["vm_pgoff"]):
                starts.setdefault(path, int(area["vm_start"]))
            if int(area["vm_flags"]) & VM_EXEC:
                code.add(path)

    sysroot = str(gdb.parameter("sysroot") or "")
    local = {path: sysroot + path for path in code
             if os.path.isdir(sysroot) and os.path.isfile(sysroot + path)}
    by_name = {os.path.basename(path): path for path in code}
    for index, file in enumerate(files):
        target = by_name.get(os.path.basename(file), "" if index else path_of(mm["exe_file"]))
        if not target:
            raise gdb.GdbError(f"process {pid} has no library of the name of {file}")
        local[target] = os.path.realpath(file)
    offsets = {path: starts[path] - linked_address(file)
               for path, file in local.items() if path in starts}
    if not offsets:
        raise gdb.GdbError("name the program's file, or 'set sysroot' to a copy of the target's")

    while loaded:
        gdb.execute(f"remove-symbol-file {kernel.quoted(loaded.pop())}", to_string=True)
    for path in sorted(code):
        if path in offsets:
            gdb.execute(f"add-symbol-file {kernel.quoted(local[path])} -o {offsets[path]:#x}",
                        to_string=True)
            loaded.append(local[path])
        outcome = f"{local[path]} at {starts[path]:#x}" if path in offsets else "no file"
        gdb.write(kernel.printable(f"{path}: {outcome}") + "\n")
