// SPDX-License-Identifier: GPL-2.0-only
// Names of functions, from ELF files and from the running kernel.
#pragma once

#include "trace/format/reader.h"

#include <set>

struct Dwfl;
struct Dwfl_Module;

namespace memweir::trace {

// Where a probe goes: FUNCTION, which has its return probed too, FUNCTION+OFFSET or FILE:LINE.
struct Spot {
    std::string name;
    std::optional<std::uint64_t> offset;
    std::optional<int> line;
};
Spot parse_spot(std::string_view text);

// Also uses a separate debug file, if one is installed under /usr/lib/debug/.build-id.
class ElfFile {
public:
    explicit ElfFile(const std::string& path); // throws Error

    // Demangled; empty if there is none.
    [[nodiscard]] std::string function_at(std::uint64_t offset) const;

    struct Place {
        std::uint64_t address; // as linked
        std::uint64_t offset;  // in the file
    };
    // By its symbol, or its C++ name without the parameters.  Throws Error.
    [[nodiscard]] Place find(const std::string& function) const;
    // Also throws if a probe there could crash the program.
    [[nodiscard]] Place find_probe(const Spot& spot) const;

private:
    [[nodiscard]] std::optional<Place> place_of(std::uint64_t address) const;
    [[nodiscard]] Place find_line(const std::string& file, int line) const;
    [[nodiscard]] bool starts_line(std::uint64_t address) const;
    [[nodiscard]] bool is_thumb(std::uint64_t address) const;
    [[nodiscard]] bool may_return_to_thumb(std::uint64_t address) const;

    struct Segment {
        std::uint64_t address, offset, size;
        bool code;
    };

    std::string path_;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    Dwfl_Module* module_ = nullptr;
    std::uint64_t bias_ = 0;
    std::vector<Segment> segments_;
    unsigned machine_ = 0;
};

// Leaves out addresses that the kernel will not name.
std::map<std::uint64_t, Symbol> kernel_symbols(const std::set<std::uint64_t>& addresses);

} // namespace memweir::trace
