# SPDX-License-Identifier: GPL-2.0-only
"""The last events in the kernel's trace buffers, whether or not a recorder has read them."""
from collections.abc import Iterator
from typing import NamedTuple

import gdb

from . import kernel

PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
LENGTH_MASK = (1 << 20) - 1


class Field(NamedTuple):
    name: str
    type: str
    offset: int
    size: int
    signed: bool

    def show(self, data: bytes) -> str:
        offset, size = self.offset, self.size
        if "__data_loc" in self.type:
            offset, size = kernel.number(data, offset, 2), kernel.number(data, offset + 2, 2)
        raw = data[offset:offset + size if size else None]
        if "char" in self.type and ("[" in self.type or not size):
            return raw.split(b"\0")[0].decode(errors="backslashreplace").rstrip("\n")
        if "[" in self.type or size > 8:
            return raw.hex()
        value = kernel.number(raw, 0, size, self.signed)
        return hex(value) if "*" in self.type or self.name == "ip" else str(value)


def parse_page(time: int, data: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place + 8 <= len(data):
        head, extra = kernel.number(data, place, 4), kernel.number(data, place + 4, 4)
        kind, delta = head & 31, head >> 5
        if kind == PADDING and not delta:
            return
        if kind in (TIME_EXTEND, TIME_STAMP):
            time = (time if kind == TIME_EXTEND else 0) + (extra << 27) + delta
            place += 8
            continue
        end = place + 4 + (4 * kind if 0 < kind < PADDING else max(extra, 4))
        time += delta
        if kind != PADDING:
            yield time, data[place + (4 if kind else 8):end]
        place = end


def events_in(page: gdb.Value) -> list[tuple[int, bytes]]:
    content = page["page"]
    length = kernel.word(int(content["commit"].address)) & LENGTH_MASK
    data = kernel.read(int(content["data"].address), length) if length else b""
    return list(parse_page(int(content["time_stamp"]), data))


def last_of_cpu(buffer: gdb.Value, count: int) -> list[tuple[int, bytes]]:
    """The reader's page is outside the ring, and may be newer or older than any in it."""
    page = buffer["commit_page"]
    seen = {int(buffer["reader_page"])}
    events: list[tuple[int, bytes]] = []
    if int(page) in seen:
        page = kernel.at(int(page["list"]["prev"]) & ~3, "buffer_page")
    while len(events) < count and int(page) not in seen:
        seen.add(int(page))
        if not (older := events_in(page)):
            break
        events += older
        page = kernel.at(int(page["list"]["prev"]) & ~3, "buffer_page")
    return events + events_in(buffer["reader_page"])


def describe(numbers: set[int]) -> dict[int, tuple[str, list[Field]]]:
    types = {}
    tracepoint = int(kernel.symbol("TRACE_EVENT_FL_TRACEPOINT"))
    for call in kernel.entries(kernel.symbol("ftrace_events"), "trace_event_call", "list"):
        if (number := int(call["event"]["type"])) in numbers:
            name = call["tp"]["name"] if int(call["flags"]) & tracepoint else call["name"]
            fields = [Field(kernel.text(field["name"]), kernel.text(field["type"]),
                            int(field["offset"]), int(field["size"]), bool(field["is_signed"]))
                      for field in kernel.entries(call["class"]["fields"], "ftrace_event_field",
                                                  "link")]
            types[number] = kernel.text(name), sorted(fields, key=lambda field: field.offset)
    return types


def last_events(count: int) -> list[tuple[int, str]]:
    """Of every instance, as (time in ns, text)."""
    raw = []
    for array in kernel.entries(kernel.symbol("ftrace_trace_arrays"), "trace_array", "list"):
        ring = array["array_buffer"]["buffer"]
        for cpu in kernel.cpus() if int(ring) else ():
            if int(buffer := ring["buffers"][cpu]):
                raw += [(time, cpu, data) for time, data in last_of_cpu(buffer, count)]
    raw = sorted(raw, key=lambda event: event[0])[-count:]
    types = describe({kernel.number(data, 0, 2) for _, _, data in raw}) if raw else {}
    events = []
    for time, cpu, data in raw:
        number = kernel.number(data, 0, 2)
        name, fields = types[number] if number in types else (f"event-{number}", [])
        values = " ".join(f"{field.name}={field.show(data)}" for field in fields)
        events.append((time, f"cpu{cpu}[{kernel.number(data, 4, 4)}] {name} {values}"))
    return events
