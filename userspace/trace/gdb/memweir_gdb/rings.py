# SPDX-License-Identifier: GPL-2.0-only
"""Applications' rings, copied out of the target for memweirctl to decode.

The layout is that of <memweir/trace_ring.h>.
"""
import collections
import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator

import gdb

from . import kernel

PREFIX = "memweir-trace."
HEADER_SIZE, BLOCK_SIZE = 32768, 4096
LARGEST = 1 << 30
TMPFS_MAGIC = 0x01021994

# Gives the BLOCK_SIZE bytes at an offset of a ring file.
Reader = Callable[[int], bytes]


class Pages:
    """Reads the page cache through the kernel's linear map."""

    def __init__(self, page_size: int) -> None:
        self.page_size = page_size
        self.struct_size = int(gdb.lookup_type("struct page").sizeof)
        # Where struct page and the linear map begin differs with architecture, version and
        # KASLR.  But a slab of one page has its struct page, and a pointer into itself.
        votes: collections.Counter[int] = collections.Counter()
        for cache in kernel.entries(kernel.symbol("slab_caches"), "kmem_cache", "list"):
            if int(cache["oo"]["x"]) >> 16 == 0:
                mine = kernel.per_cpu(cache["cpu_slab"], 0)
                page = int(mine["slab" if kernel.has(mine, "slab") else "page"])
                if page and int(mine["freelist"]):
                    start = int(mine["freelist"]) // self.page_size * self.page_size
                    votes[start - page // self.struct_size * self.page_size] += 1
        if not votes:
            raise gdb.GdbError("cannot find the kernel's linear map")
        self.base = votes.most_common(1)[0][0]

    def read(self, mapping: gdb.Value, offset: int) -> bytes:
        index, within = divmod(offset, self.page_size)
        entry, span = int(mapping["i_pages"]["xa_head"]), 1
        for _ in range(16):
            if entry & 3 != 2 or entry < 4096:
                break
            node = kernel.at(entry - 2, "xa_node")
            slots, span = node["slots"], 1 << int(node["shift"])
            count = slots.type.range()[1] + 1
            slot = index // span % count
            entry = int(slots[slot])
            if entry & 3 == 2 and entry >> 2 < count:  # the rest of a large page
                slot = entry >> 2
                entry = int(slots[slot])
            index = index % (span * count) - slot * span
        if not entry or entry & 3:  # swapped out
            return bytes(BLOCK_SIZE)
        page = entry // self.struct_size + index
        return kernel.read(self.base + page * self.page_size + within, BLOCK_SIZE)


def in_kernel() -> Iterator[Reader]:
    """Every ring file in a tmpfs: those of dead programs too."""
    pages = functools.cache(Pages)
    for system in kernel.entries(kernel.symbol("super_blocks"), "super_block", "s_list"):
        if int(system["s_magic"]) != TMPFS_MAGIC:
            continue
        for inode in kernel.entries(system["s_inodes"], "inode", "i_sb_list"):
            if int(inode["i_size"]) > HEADER_SIZE and (alias := int(inode["i_dentry"]["first"])):
                dentry = kernel.at(alias - kernel.offset_of("dentry", "d_u"), "dentry")
                if kernel.text(dentry["d_name"]["name"]).startswith(PREFIX):
                    yield functools.partial(pages(int(system["s_blocksize"])).read,
                                            inode["i_mapping"])


def in_process() -> Iterator[Reader]:
    try:
        start = kernel.word(kernel.address_of("memweir_rings"))
    except gdb.error as error:
        raise gdb.GdbError("GDB needs the symbols of a kernel, or of a program that uses "
                           f"libmemweir-trace: {error}") from None
    if start:
        yield lambda offset: kernel.read(start + offset, BLOCK_SIZE)


def copy(read: Reader, path: str) -> None:
    """A debug probe is slow, so the blocks that were never written are not fetched."""
    header = b"".join(map(read, range(0, HEADER_SIZE, BLOCK_SIZE)))
    rings, blocks = kernel.number(header, 16, 4), kernel.number(header, 20, 4)
    if not header.startswith(b"WRNG") or not 0 < rings * blocks * BLOCK_SIZE <= LARGEST:
        gdb.write("warning: a program's rings are damaged, or not in this dump\n")
        return
    with open(path, "wb") as file:
        file.write(header)
        for _ in range(rings):
            unused = 0  # one such block may be the one that is being begun
            for _ in range(blocks):
                block = read(file.tell()) if unused < 2 else bytes(BLOCK_SIZE)
                unused += not any(block[:4])
                file.write(block)


def has_sites(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"\0.memweir.sites\0" in file.read()
    except OSError:
        return False


def last_events(count: int, files: list[str]) -> list[tuple[int, str]]:
    """As (time in ns, text)."""
    with tempfile.TemporaryDirectory() as folder:
        for number, read in enumerate(in_kernel() if kernel.is_target() else in_process()):
            copy(read, os.path.join(folder, f"{PREFIX}{number}"))
        if not os.listdir(folder):
            return []
        command = ["memweirctl", "trace", "follow", "--once", "--json", folder]
        result = subprocess.run(command + (["--elf", ",".join(files)] if files else []),
                                capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        raise gdb.GdbError(result.stderr.strip())
    gdb.write(result.stderr)
    events = map(json.loads, result.stdout.split("\n")[:-1][-count:])
    return [(event["time_ns"], "{thread}[{tid}] {kind} {name} {value}".format(**event))
            for event in events]
