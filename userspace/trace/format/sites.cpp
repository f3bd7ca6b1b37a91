// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/sites.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <charconv>
#include <gelf.h>
#include <memory>

#define MEMWEIR_TRACE_OFF
#include <memweir/trace.h>

namespace memweir::app {
namespace {

constexpr Bytes largest_section = 8 * MiB;

std::uint32_t take_digits(std::string_view& text, std::size_t most, int base)
{
    std::uint32_t number = 0;
    const auto* end = text.data() + std::min(most, text.size());
    text.remove_prefix(std::from_chars(text.data(), end, number, base).ptr - text.data());
    return number;
}

void append_utf8(std::string& out, std::uint32_t code)
{
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    out += static_cast<char>(more == 0 ? code : 0xff80U >> more | code >> 6 * more);
    for (int i = more - 1; i >= 0; --i) {
        out += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
    }
}

// `text` follows a backslash, and is not empty.
void take_escape(std::string_view& text, std::string& out)
{
    const char letter = text.front();
    if (letter >= '0' && letter <= '7') {
        out += static_cast<char>(take_digits(text, 3, 8));
        return;
    }
    text.remove_prefix(1);
    const std::size_t control = std::string_view("abefnrtv").find(letter);
    if (letter == 'x') {
        out += static_cast<char>(take_digits(text, text.size(), 16));
    } else if (letter == 'u' || letter == 'U') {
        append_utf8(out, take_digits(text, letter == 'u' ? 4 : 8, 16));
    } else {
        out += control == std::string_view::npos ? letter : "\a\b\033\f\n\r\t\v"[control];
    }
}

// `text` follows R".
void take_raw_literal(std::string_view& text, std::string& out)
{
    const std::size_t open = std::min(text.substr(0, 17).find('('), text.size());
    const std::string close = ")" + std::string(text.substr(0, open)) + "\"";
    text.remove_prefix(std::min(open + 1, text.size()));
    const std::size_t end = std::min(text.find(close), text.size());
    out += text.substr(0, end);
    text.remove_prefix(std::min(end + close.size(), text.size()));
}

// `text` follows the opening quote.
void take_literal(std::string_view& text, std::string& out)
{
    while (!text.empty()) {
        const char c = text.front();
        text.remove_prefix(1);
        if (c == '"') {
            return;
        }
        if (c == '\\' && !text.empty()) {
            take_escape(text, out);
        } else {
            out += c;
        }
    }
}

// A site is C source: numbers and adjacent string literals, with commas between.
std::vector<std::string> parse_fields(std::string_view text)
{
    std::vector<std::string> fields(1);
    while (!text.empty()) {
        const bool raw = text.starts_with("R\"");
        const char c = text.front();
        text.remove_prefix(raw ? 2 : 1);
        if (raw) {
            take_raw_literal(text, fields.back());
        } else if (c == '"') {
            take_literal(text, fields.back());
        } else if (c == ',') {
            fields.emplace_back();
        } else if (c != ' ') {
            fields.back() += c;
        }
    }
    return fields;
}

std::optional<Site> parse_site(std::string_view text)
{
    enum { version, kind, level, line, counter, file, tag, name, count };
    const std::vector<std::string> fields = parse_fields(text);
    if (fields.size() != count || fields[version] != "1" || fields[kind].size() != 1 ||
        fields[kind].find_first_not_of("SICVFGHL") != std::string::npos) {
        return std::nullopt;
    }
    const auto severity = to_unsigned(fields[level]);
    if (!severity || *severity >= std::size(level_names)) {
        return std::nullopt;
    }
    return Site{static_cast<Site::Kind>(fields[kind][0]),
                static_cast<unsigned>(*severity),
                to_unsigned(fields[line]).value_or(0),
                fields[file],
                fields[tag],
                fields[name]};
}

std::string_view bytes_of(const Elf_Data* data)
{
    if (data == nullptr || data->d_buf == nullptr) {
        return {};
    }
    return {static_cast<const char*>(data->d_buf), data->d_size};
}

void find_build_id(Elf_Data* notes, std::string& build_id)
{
    const std::string_view bytes = bytes_of(notes);
    GElf_Nhdr note;
    std::size_t name = 0;
    std::size_t value = 0;
    for (std::size_t at = 0;
         !bytes.empty() && (at = gelf_getnote(notes, at, &note, &name, &value)) != 0;) {
        if (note.n_type == NT_GNU_BUILD_ID &&
            bytes.substr(name, note.n_namesz).starts_with("GNU") &&
            note.n_descsz <= sizeof(memweir_object::build_id)) {
            build_id = to_hex(bytes.substr(value, note.n_descsz));
        }
    }
}

} // namespace

std::multimap<std::uint32_t, Site> parse_sites(std::string_view section)
{
    std::multimap<std::uint32_t, Site> sites;
    for (const std::string_view part : split(section, '\0')) {
        if (auto site = parse_site(part)) {
            const std::string text(part);
            const std::uint32_t id = memweir_site_id_(text.c_str(), text.size() + 1);
            const auto known = sites.find(id);
            // Two are enough to show that an id is ambiguous.
            if (known == sites.end() || (sites.count(id) == 1 && known->second != *site)) {
                sites.emplace(id, std::move(*site));
            }
        }
    }
    return sites;
}

Binary read_binary(int fd, const std::string& name)
{
    elf_version(EV_CURRENT);
    // Not mapped: the file may shrink meanwhile.
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(fd, ELF_C_READ, nullptr), elf_end);
    std::size_t names = 0;
    if (!elf || elf_kind(elf.get()) != ELF_K_ELF || elf_getshdrstrndx(elf.get(), &names) != 0) {
        throw Error(printable(name) + " is not an ELF file",
                    "name the program or shared library as it was linked");
    }
    Binary binary;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr) {
            continue;
        }
        const char* title = elf_strptr(elf.get(), names, header.sh_name);
        if (title != nullptr && std::string_view(title) == ".memweir.sites") {
            if (header.sh_size > largest_section) {
                throw Error(printable(name) + " has more than 8 MiB of names and formats");
            }
            binary.sites = bytes_of(elf_getdata(section, nullptr));
        } else if (header.sh_type == SHT_NOTE && header.sh_size <= largest_section) {
            find_build_id(elf_getdata(section, nullptr), binary.build_id);
        }
    }
    return binary;
}

std::string to_hex(std::string_view bytes)
{
    std::string text;
    for (const unsigned char byte : bytes) {
        text += "0123456789abcdef"[byte >> 4];
        text += "0123456789abcdef"[byte & 15];
    }
    return text;
}

} // namespace memweir::app
