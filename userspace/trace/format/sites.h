// SPDX-License-Identifier: GPL-2.0-only
// What <memweir/trace.h> leaves in a program's section .memweir.sites.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace memweir::app {

inline constexpr std::string_view level_names[] = {"debug", "info", "warn", "error"};

struct Site {
    // The letters that the section has for them.
    enum class Kind : char {
        scope = 'S',
        instant = 'I',
        counter = 'C',
        value = 'V',
        flow_begin = 'F',
        flow_step = 'G',
        flow_end = 'H',
        log = 'L',
    };

    Kind kind = Kind::log;
    unsigned level = 0;
    std::uint64_t line = 0;
    std::string file;
    std::string tag;
    std::string text; // a name, or a format
    bool operator==(const Site&) const = default;
};

// By id.  Texts that are damaged, or of a later version, are left out.
std::multimap<std::uint32_t, Site> parse_sites(std::string_view section);

struct Binary {
    std::string build_id;             // in hexadecimal; empty if there is none
    std::optional<std::string> sites; // nothing if the section was stripped
};

// Throws Error if it is no ELF file.  `name` is for the message.
Binary read_binary(int fd, const std::string& name);

std::string to_hex(std::string_view bytes);

} // namespace memweir::app
