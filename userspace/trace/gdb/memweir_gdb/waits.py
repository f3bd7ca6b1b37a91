# SPDX-License-Identifier: GPL-2.0-only
"""Who waits for what.

A production kernel does not note what a task waits for.  But the task's entry in the list of
waiters is on its own stack and points to the task, and that list leads to the lock.
"""
from collections.abc import Callable, Iterator
from typing import NamedTuple

import gdb

from . import kernel

# The innermost of these functions says what kind of entry {list, task} is.
LOCKS = (("__mutex_lock", "mutex"), ("__ww_mutex_lock", "mutex"), ("rwsem_down_", "rw_semaphore"),
         ("__down", "semaphore"))
OWNER_FLAGS = 7


class Wait(NamedTuple):
    kind: str
    address: int
    owner: int = 0


def saved_stack_pointer(task: gdb.Value) -> int:
    for state in (task["thread"], task["thread_info"]):
        if kernel.has(state, "cpu_context"):
            return int(state["cpu_context"]["sp"])
    return int(task["thread"]["sp"])


def stack_size() -> int:
    try:
        end = kernel.address_of("__end_init_stack")
    except gdb.error:
        end = kernel.address_of("__end_init_task")
    return end - kernel.address_of("init_stack")


class Finder:
    def __init__(self) -> None:
        self.tasks = {int(task): task
                      for process in kernel.processes() for task in kernel.threads(process)}
        self.code = range(kernel.address_of("_stext"), kernel.address_of("_etext"))
        self.stack_size = stack_size()
        self.size = kernel.word_size()

    def stack(self, task: gdb.Value) -> range:
        return range(saved_stack_pointer(task), int(task["stack"]) + self.stack_size, self.size)

    def is_linked(self, node: int) -> bool:
        try:
            following = kernel.word(node)
            return following != node and kernel.word(following + self.size) == node
        except gdb.MemoryError:
            return False

    def head(self, node: int, is_entry: Callable[[int], bool]) -> int:
        return next((other for other in kernel.nodes(node) if not is_entry(other)), 0)

    def head_of_tasks(self, node: int, to_task: int) -> int:
        """For entries with a task's address `to_task` bytes from the node, on its stack."""
        def is_entry(other: int) -> bool:
            task = self.tasks.get(kernel.word(other + to_task))
            return task is not None and other in self.stack(task)
        return self.head(node, is_entry) if self.is_linked(node) else 0

    def lock(self, kind: str, place: int) -> Iterator[Wait]:
        if head := self.head_of_tasks(place - 2 * self.size, 2 * self.size):
            address = head - kernel.offset_of(kind, "wait_list")
            lock = kernel.at(address, kind)
            owner = kernel.word(int(lock["owner"].address)) if kernel.has(lock, "owner") else 0
            yield Wait(kind, address, owner & ~OWNER_FLAGS)

    def futex(self, task: gdb.Value, place: int) -> Iterator[Wait]:
        entry = kernel.at(place - kernel.offset_of("futex_q", "task"), "futex_q")
        if self.is_linked(int(entry["list"]["node_list"].address)):
            key = entry["key"]["private"]
            inode_backed, offset = int(key["offset"]) & 1, int(key["offset"]) & ~3
            owner = int(entry["pi_state"]["owner"]) if int(task["pi_blocked_on"]) else 0
            yield Wait("shared futex" if inode_backed else "futex",
                       offset if inode_backed else int(key["address"]) + offset, owner)

    def queue(self, place: int) -> Iterator[Wait]:
        """`place` may be an entry's wake function, which its node follows."""
        node = place + self.size
        if self.is_linked(node):
            if head := self.head(node, lambda other: kernel.word(other - self.size) in self.code):
                yield Wait("wait queue", head - kernel.offset_of("wait_queue_head", "head"))

    def simple_queue(self, place: int) -> Iterator[Wait]:
        if head := self.head_of_tasks(place + self.size, -self.size):
            yield Wait("swait queue", head - kernel.offset_of("swait_queue_head", "task_list"))

    def waits(self, task: gdb.Value) -> Iterator[Wait]:
        stack = self.stack(task)
        data = kernel.read(stack.start, stack.stop - stack.start)
        words = {place: kernel.number(data, place - stack.start, self.size) for place in stack}
        names = {place: kernel.symbol_at(value)
                 for place, value in words.items() if value in self.code}
        own = [place for place, value in words.items() if value == int(task)]
        lock = next((kind for name in names.values() for prefix, kind in LOCKS
                     if name.startswith(prefix)), "")
        in_futex = any("futex" in name for name in names.values())

        found = False
        for place in own:
            for wait in (*(self.lock(lock, place) if lock else ()),
                         *(self.futex(task, place) if in_futex else ()),
                         *self.simple_queue(place)):
                found = True
                yield wait
        for place, name in names.items():
            if name == "pollwake" or (" + " not in name and place - self.size in own):
                yield from self.queue(place)
        if not found and int(task["pi_blocked_on"]):
            mutex = task["pi_blocked_on"]["lock"]
            yield Wait("rt_mutex", int(mutex), int(mutex["owner"]) & ~OWNER_FLAGS)


def show_waits() -> None:
    finder = Finder()
    rows = []
    for task in finder.tasks.values():
        state = kernel.task_state(task)
        if state not in "SDI" or not int(task["stack"]):
            continue
        for wait in set(finder.waits(task)):
            owner = finder.tasks.get(wait.owner)
            name = "" if "futex" in wait.kind else kernel.symbol_at(wait.address)
            rows.append([wait.kind, f"{wait.address:#x}", kernel.task_name(task), state,
                         "-" if owner is None else kernel.task_name(owner), name])
    kernel.print_table([["KIND", "ADDRESS", "WAITER", "S", "OWNER", "SYMBOL"], *sorted(rows)])
