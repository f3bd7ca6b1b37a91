// SPDX-License-Identifier: GPL-2.0-only
// GDB's trace file.
#include "base/format.h"
#include "base/text.h"
#include "trace/export/export.h"
#include "trace/format/sites.h"

namespace memweir::trace {

// Values are trace state variables, which need neither registers nor a matching architecture.
void export_gdb(Reader& reader, const View& view, Output& output)
{
    const auto variables = split("time_ns cpu tid returned ret arg1 arg2 arg3 arg4 arg5 arg6", ' ');
    std::map<const EventType*, std::uint16_t> numbers;
    std::map<std::uint16_t, std::uint64_t, std::greater<>> addresses; // GDB reverses its lists
    for (const EventType* type : reader.types()) {
        if (type->kind == Kind::call || type->kind == Kind::call_return ||
            type->kind == Kind::probe) {
            numbers.emplace(type, numbers.size() + 1);
        }
    }
    std::string frames;
    std::size_t count = 0;
    while (const Event* event = reader.next()) {
        const auto number = numbers.find(event->type);
        if (number == numbers.end() || !view.shows(*event, reader)) {
            continue;
        }
        const bool returned = event->kind() == Kind::call_return;
        const std::string& name = event->type->name;
        const auto linked = to_unsigned(
            reader.info("address of " + name.substr(0, returned ? name.rfind('_') : name.npos)));
        addresses.emplace(number->second, linked.value_or(static_cast<std::uint64_t>(event->number(
                                              returned ? "__probe_func" : "__probe_ip"))));
        const std::int64_t known[] = {event->time, event->cpu, event->tid, returned ? 1 : 0};
        std::string blocks;
        for (std::size_t i = 0; i < variables.size(); i++) {
            if (i < std::size(known) || event->type->find(variables[i]) != nullptr) {
                append(blocks += 'V', static_cast<std::int32_t>(i + 1));
                append(blocks, i < std::size(known) ? known[i] : event->number(variables[i]));
            }
        }
        append(frames, number->second);
        append_sized<std::uint32_t>(frames, blocks);
        count++;
    }
    output.write(
        fmt::format("\x7fTRACE0\nR 8\nstatus 0;tstop::0;tframes:{0:x};tcreated:{0:x}\n", count));
    for (std::size_t i = variables.size(); i > 0; i--) {
        output.write(fmt::format("tsv {:x}:0:0:{}\n", i, app::to_hex(variables[i - 1])));
    }
    for (const auto& [number, address] : addresses) {
        output.write(fmt::format("tp T{:x}:{:x}:E:0:0\n", number, address));
    }
    output.write("\n");
    output.write(frames.append(4, '\0'));
}

} // namespace memweir::trace
