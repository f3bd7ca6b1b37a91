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
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header) != nullptr; i++) {
        if (header.p_type == PT_LOAD) {
            segments_.push_back({header.p_vaddr, header.p_offset, header.p_filesz});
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
    for (const Segment& segment : segments_) {
        if (!addresses.empty() && *addresses.begin() - segment.address < segment.size) {
            return {*addresses.begin(), *addresses.begin() - segment.address + segment.offset};
        }
    }
    throw Error(fmt::format("{} has no function {}", quote(path_), quote(function)),
                "it may be stripped, or the function inlined or in a library");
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
