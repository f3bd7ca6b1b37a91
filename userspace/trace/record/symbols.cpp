// SPDX-License-Identifier: GPL-2.0-only
// The only user of libdw.
#include "trace/record/symbols.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <cstdio>
#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

namespace memweir::trace {
namespace {

// Not the standard search, which may ask a debuginfod server.
const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_build_id_find_debuginfo,
                               dwfl_offline_section_address, nullptr};

std::string demangled(const char* symbol)
{
    const bool mangled = std::string_view(symbol).starts_with("_Z");
    const std::unique_ptr<char, void (*)(void*)> name(
        mangled ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr, std::free);
    return name ? name.get() : symbol;
}

} // namespace

Spot parse_spot(std::string_view text)
{
    const std::size_t sign = text.find_last_of("+:");
    const auto number =
        sign != text.npos && sign > 0 ? to_code(text.substr(sign + 1)) : std::nullopt;
    if (!number || *number > INT32_MAX) {
        return {std::string(text), {}, {}};
    }
    const std::string name(text.substr(0, sign));
    return text[sign] == '+' ? Spot{name, number, {}} : Spot{name, {}, static_cast<int>(*number)};
}

ElfFile::ElfFile(const std::string& path) : path_(path), session_(dwfl_begin(&callbacks), dwfl_end)
{
    if (!is_regular_file(path)) {
        throw Error("there is no file " + quote(path));
    }
    module_ = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    GElf_Addr bias = 0;
    Elf* elf = module_ != nullptr ? dwfl_module_getelf(module_, &bias) : nullptr;
    if (elf == nullptr) {
        throw Error(fmt::format("cannot read {}: {}", quote(path), dwfl_errmsg(-1)));
    }
    bias_ = bias;
    GElf_Ehdr file;
    machine_ = gelf_getehdr(elf, &file) != nullptr ? file.e_machine : EM_NONE;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header) != nullptr; i++) {
        if (header.p_type == PT_LOAD) {
            segments_.push_back(
                {header.p_vaddr, header.p_offset, header.p_filesz, (header.p_flags & PF_X) != 0});
        }
    }
}

std::string ElfFile::function_at(std::uint64_t offset) const
{
    for (const Segment& segment : segments_) {
        if (offset - segment.offset < segment.size) {
            GElf_Off within = 0;
            GElf_Sym symbol;
            const char* name =
                dwfl_module_addrinfo(module_, offset - segment.offset + segment.address + bias_,
                                     &within, &symbol, nullptr, nullptr, nullptr);
            // Arm's "$x" and "$t" only mark where code starts.
            return name != nullptr && name[0] != '$' ? demangled(name) : "";
        }
    }
    return "";
}

ElfFile::Place ElfFile::find(const std::string& function) const
{
    std::set<std::uint64_t> addresses;
    for (int i = dwfl_module_getsymtab(module_); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char* name =
            dwfl_module_getsym_info(module_, i, &symbol, &address, nullptr, nullptr, nullptr);
        if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            symbol.st_shndx != SHN_UNDEF) {
            const std::string plain = demangled(name);
            if (function == name || function == plain.substr(0, plain.find_first_of("(@"))) {
                addresses.insert(address - bias_);
            }
        }
    }
    if (addresses.size() > 1) {
        throw Error(fmt::format("{} has {} functions called {}", quote(path_), addresses.size(),
                                quote(function)),
                    "give the symbol as nm prints it");
    }
    if (const auto place = addresses.empty() ? std::nullopt : place_of(*addresses.begin())) {
        return *place;
    }
    throw Error(fmt::format("{} has no function {}", quote(path_), quote(function)),
                "it may be stripped, or the function inlined or in a library");
}

std::optional<ElfFile::Place> ElfFile::place_of(std::uint64_t address) const
{
    for (const Segment& segment : segments_) {
        if (address - segment.address < segment.size) {
            return Place{address, address - segment.address + segment.offset};
        }
    }
    return std::nullopt;
}

// The first instruction of that line or, as in a debugger, of the next one that has any.
ElfFile::Place ElfFile::find_line(const std::string& file, int line) const
{
    std::optional<std::pair<int, Dwarf_Addr>> best;
    Dwarf_Addr bias = 0;
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
        std::size_t count = 0;
        dwfl_getsrclines(unit, &count);
        for (std::size_t i = 0; i < count; i++) {
            Dwfl_Line* row = dwfl_onesrcline(unit, i);
            std::pair<int, Dwarf_Addr> found;
            const char* source =
                dwfl_lineinfo(row, &found.second, &found.first, nullptr, nullptr, nullptr);
            bool statement = false;
            bool past_end = false;
            dwarf_linebeginstatement(dwfl_dwarf_line(row, &bias), &statement);
            dwarf_lineendsequence(dwfl_dwarf_line(row, &bias), &past_end);
            // The linker leaves the lines of what it discards at address 0.
            if (source != nullptr && statement && !past_end && found.first >= line &&
                (!best || found < *best) && ('/' + std::string(source)).ends_with('/' + file) &&
                dwfl_module_addrname(module_, found.second) != nullptr) {
                best = found;
            }
        }
    }
    if (const auto place = best ? place_of(best->second - bias_) : std::nullopt) {
        return *place;
    }
    throw Error(fmt::format("{} has no code from line {} of {}", quote(path_), line, quote(file)),
                "check both, and compile it with -g");
}

bool ElfFile::starts_line(std::uint64_t address) const
{
    Dwarf_Addr start = 0;
    Dwfl_Line* row = dwfl_module_getsrc(module_, address + bias_);
    return dwfl_lineinfo(row, &start, nullptr, nullptr, nullptr, nullptr) != nullptr &&
           start == address + bias_;
}

// The symbol of a Thumb function is odd.
bool ElfFile::is_thumb(std::uint64_t address) const
{
    GElf_Off within = 0;
    GElf_Sym symbol{};
    dwfl_module_addrinfo(module_, (address | 1) + bias_, &within, &symbol, nullptr, nullptr,
                         nullptr);
    return address % 4 != 0 || symbol.st_value % 2 != 0;
}

// Unless every use of the function is a call from Arm code.  Data may pass for code here, which
// can only make it more cautious.
bool ElfFile::may_return_to_thumb(std::uint64_t address) const
{
    GElf_Addr bias = 0;
    std::size_t size = 0;
    const char* image = elf_rawfile(dwfl_module_getelf(module_, &bias), &size);
    const std::string_view file(image, size);
    const auto target = static_cast<std::uint32_t>(address);
    const auto with_sign = [](std::uint32_t bits, int width) {
        return bits - ((bits >> (width - 1)) << width);
    };
    // The instruction that sees the program counter at `offset`: Thumb's ADD, or Arm's.
    const auto adds_pc = [&](std::uint64_t offset) {
        return (peek<std::uint16_t>(file, offset - 4) & 0xff78) == 0x4478 ||
               (peek<std::uint32_t>(file, offset - 8) & 0x0fef0ff0) == 0x008f0000;
    };
    bool called = false;
    for (const Segment& segment : segments_) {
        for (std::uint64_t at = 0; at + 4 <= segment.size && segment.offset + at < size; at += 2) {
            const auto here = static_cast<std::uint32_t>(segment.address + at);
            const auto word = peek<std::uint32_t>(file, segment.offset + at);
            // Thumb's BLX is two half-words.
            const std::uint32_t sign = word >> 10 & 1;
            const std::uint32_t distance = sign << 24 | (~(word >> 29 ^ sign) & 1) << 23 |
                                           (~(word >> 27 ^ sign) & 1) << 22 | (word & 0x3ff) << 12 |
                                           (word >> 16 & 0x7fe) << 1;
            if (segment.code && (word & 0xd001f800) == 0xc000f000 &&
                ((here + 4) & ~3U) + with_sign(distance, 25) == target) {
                return true;
            }
            if (here % 4 != 0) {
                continue;
            }
            // Its address, as it is or from the program counter; and Arm's B and BL.
            const std::uint32_t behind = here - (target - word);
            const bool pointer =
                word == target || (segment.code && behind < 4096 && behind + 8 <= at &&
                                   adds_pc(segment.offset + at - behind));
            const bool branch = segment.code && (word >> 25 & 7) == 5 &&
                                here + 8 + with_sign((word & 0xffffff) << 2, 26) == target;
            if (pointer || (branch && (word >> 24 & 1) == 0)) {
                return true;
            }
            called |= branch;
        }
    }
    return !called;
}

ElfFile::Place ElfFile::find_probe(const Spot& spot) const
{
    const Place start = spot.line ? find_line(spot.name, *spot.line) : find(spot.name);
    const std::uint64_t offset = spot.offset.value_or(0);
    const Place place{start.address + offset, start.offset + offset};
    if (machine_ == EM_ARM && is_thumb(start.address)) {
        throw Error(quote(spot.name) + " is Thumb code, which the kernel cannot probe",
                    "compile it and its callers with -marm");
    }
    if (machine_ == EM_ARM && !spot.offset && !spot.line && may_return_to_thumb(start.address)) {
        throw Error(
            fmt::format(
                "Thumb code may call {}, and probing the return to it would crash the program",
                quote(spot.name)),
            fmt::format("call it only directly, from code compiled with -marm, or probe the entry "
                        "alone as {}+0",
                        printable(spot.name)));
    }
    if (offset == 0) {
        return place;
    }
    if (function_at(place.offset) != function_at(start.offset)) {
        throw Error(fmt::format("{} is not {} bytes long", quote(spot.name), offset));
    }
    // A breakpoint inside an instruction changes it, and x86's have any length.
    if (machine_ == EM_X86_64 ? !starts_line(place.address) : offset % 4 != 0) {
        throw Error(fmt::format("no instruction is known to start at offset {} of {}", offset,
                                quote(spot.name)),
                    machine_ == EM_X86_64
                        ? "take an address from 'objdump --dwarf=decodedline', or give FILE:LINE"
                        : "give a multiple of 4");
    }
    return place;
}

std::map<std::uint64_t, Symbol> kernel_symbols(const std::set<std::uint64_t>& addresses)
{
    // Each symbol is a candidate for the first address at or above it.  The file is large and
    // not sorted, so only the best candidates are kept.
    std::map<std::uint64_t, std::pair<std::uint64_t, std::string>> nearest;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
        addresses.empty() ? nullptr : std::fopen("/proc/kallsyms", "re"), std::fclose);
    for (char line[1024]; file && std::fgets(line, sizeof(line), file.get()) != nullptr;) {
        char* rest = nullptr;
        const std::uint64_t start = std::strtoull(line, &rest, 16);
        const auto above = addresses.lower_bound(start);
        if (start != 0 && above != addresses.end() && std::strlen(rest) > 3 && rest[3] != '$' &&
            std::strchr("tTwW", rest[1]) != nullptr && start > nearest[*above].first) {
            nearest[*above] = {start, rest + 3};
        }
    }
    std::map<std::uint64_t, Symbol> symbols;
    std::pair<std::uint64_t, std::string> last;
    for (const std::uint64_t address : addresses) {
        last = nearest.contains(address) ? nearest[address] : last;
        if (last.first != 0 && address - last.first < MiB) {
            const auto parts = split(trim(last.second), '\t');
            symbols[address] = {std::string(parts[0]),
                                std::string(parts.size() > 1 ? parts[1] : "[kernel]")};
        }
    }
    return symbols;
}

} // namespace memweir::trace
