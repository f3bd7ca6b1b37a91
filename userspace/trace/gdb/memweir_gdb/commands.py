# SPDX-License-Identifier: GPL-2.0-only
"""Each function is a command, and its docstring is the help."""
import inspect
import os
from collections.abc import Callable

import gdb

from . import ftrace, kernel, process, regulator, rings, waits


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise gdb.GdbError(f"'{text}' is not a number above 0")
    return int(text)


def existing(path: str) -> str:
    path = os.path.expanduser(path)
    if not os.path.isfile(path):
        raise gdb.GdbError(f"no file {path}")
    return path


def module(file: str) -> None:
    """Load the symbols of memweir.ko.
    Usage: memweir module FILE"""
    regulator.load_symbols(existing(file))


def state() -> None:
    """Show each CPU's limits, holds and remaining budget.
    Usage: memweir state"""
    regulator.show_state()


def ps(pid: str = "") -> None:
    """List the processes with their programs and addresses, or one process's mappings.
    Usage: memweir ps [PID]"""
    if pid:
        process.show_areas(positive(pid))
    else:
        process.show_processes()


def load(pid: str, *files: str) -> None:
    """Load a process's symbols beside the kernel's, in place of the last process's.
    Usage: memweir load PID [PROGRAM [LIBRARY]...]
    Files that are not named are looked for under "set sysroot"."""
    process.load_symbols(positive(pid), [existing(file) for file in files])


def locks() -> None:
    """Show which tasks wait on which lock or wait queue, and who owns it.
    Usage: memweir locks"""
    waits.show_waits()


def trace(count: str = "50", *files: str) -> None:
    """Show the last COUNT (50) events of the kernel, and as many of applications.
    Usage: memweir trace [COUNT [PROGRAM]...]
    Names come from each unstripped PROGRAM, and from those whose symbols are loaded."""
    most = positive(count)
    if kernel.is_target():
        known, events = process.loaded, ftrace.last_events(most)
    else:
        known, events = [each.filename or "" for each in gdb.objfiles()], []
    try:
        events += rings.last_events(most, [*map(existing, files), *filter(rings.has_sites, known)])
    except FileNotFoundError:
        gdb.write("warning: applications' events need memweirctl on PATH\n")
    for time, text in sorted(events, key=lambda event: event[0]):
        gdb.write(f"{time // 10**9}.{time % 10**9:09} {kernel.printable(text).rstrip()}\n")
    if not events:
        gdb.write("no events\n")


class Prefix(gdb.Command):
    """Inspect a halted or dead system that runs memweir."""


class Command(gdb.Command):
    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.__doc__ = inspect.getdoc(function) or ""
        super().__init__(f"memweir {function.__name__}", gdb.COMMAND_DATA, gdb.COMPLETE_FILENAME)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        words = gdb.string_to_argv(argument)
        try:
            inspect.signature(self.function).bind(*words)
        except TypeError:
            raise gdb.GdbError(str(self.__doc__).split("\n")[1]) from None
        try:
            self.function(*words)
        except gdb.MemoryError as error:
            raise gdb.GdbError(f"{error}: halt the target, select a CPU that is in the kernel, "
                               "and check that the symbols are the target's") from None
        except (gdb.error, OSError) as error:
            raise gdb.GdbError(str(error)) from None


def register() -> None:
    Prefix("memweir", gdb.COMMAND_DATA, gdb.COMPLETE_COMMAND, True)
    functions: list[Callable[..., None]] = [module, state, ps, load, locks, trace]
    for function in functions:
        Command(function)
