// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/settings_options.h"

namespace memweir::cli {
namespace {

std::string_view placeholder(Knob::Kind kind)
{
    switch (kind) {
    case Knob::Kind::limit:
        return "RATE";
    case Knob::Kind::event:
        return "EVENT";
    case Knob::Kind::microseconds:
        return "TIME";
    case Knob::Kind::time_limit:
        return "TIME|max";
    case Knob::Kind::toggle:
        return "on|off";
    case Knob::Kind::sharing:
        return "MODE";
    case Knob::Kind::count:
        break;
    }
    return "N";
}

} // namespace

Option option_for(const Knob& knob)
{
    return {knob.option, placeholder(knob.kind), knob.help};
}

KnobValues given_knobs(const Arguments& arguments)
{
    KnobValues given;
    for (const Knob& knob : all_knobs()) {
        const auto parse = [&](std::string_view text) { return parse_knob(knob, text); };
        if (const auto value = arguments.get(knob.option, parse)) {
            given.emplace_back(&knob, *value);
        }
    }
    return given;
}

} // namespace memweir::cli
