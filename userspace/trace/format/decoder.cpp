// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/decoder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>

namespace memweir::app {
namespace {

constexpr std::uint64_t latest_time = std::uint64_t{1} << 61;
constexpr std::size_t most_warnings = 100;

std::string_view file_name(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

bool take_value(std::string_view& bytes, Value& value)
{
    if (value.type == MEMWEIR_TYPE_END || !take(bytes, value.word)) {
        return false;
    }
    if (value.type < MEMWEIR_TYPE_STRING) {
        return true;
    }
    const std::uint64_t size = (value.word & UINT32_MAX) * (value.word >> 40 & 0xff);
    if (size > bytes.size()) {
        return false;
    }
    value.items = bytes.substr(0, size);
    bytes.remove_prefix((size + 7) / 8 * 8); // a record is whole words
    return true;
}

bool parse_record(std::string_view bytes, Record& record)
{
    std::uint64_t head = 0;
    std::uint64_t time = 0;
    if (!take(bytes, head) || !take(bytes, time) || time >= latest_time) {
        return false;
    }
    record.id = static_cast<std::uint32_t>(head);
    record.time = static_cast<Nanoseconds>(time);
    record.ends_scope = head >> 40 == MEMWEIR_TYPE_END;
    for (std::uint64_t types = record.ends_scope ? 0 : head >> 40; types != 0; types >>= 3) {
        record.values.emplace_back().type = types & 7;
        if (!take_value(bytes, record.values.back())) {
            return false;
        }
    }
    return bytes.empty();
}

} // namespace

std::string_view Record::kind() const
{
    if (site == nullptr) {
        return ends_scope ? "end" : "unknown";
    }
    switch (site->kind) {
    case Site::Kind::scope:
        return ends_scope ? "end" : "begin";
    case Site::Kind::instant:
        return "instant";
    case Site::Kind::counter:
        return "counter";
    case Site::Kind::value:
        return "value";
    case Site::Kind::flow_begin:
        return "flow-begin";
    case Site::Kind::flow_step:
        return "flow-step";
    case Site::Kind::flow_end:
        return "flow-end";
    case Site::Kind::log:
        break;
    }
    return level_names[site->level];
}

std::string Record::name() const
{
    if (site == nullptr) {
        return to_text({MEMWEIR_TYPE_POINTER, id, {}});
    }
    return site->kind == Site::Kind::log ? site->tag : site->text;
}

std::string Record::text() const
{
    const bool is_log = site != nullptr && site->kind == Site::Kind::log;
    return is_log ? format_log(site->text, values, long_size) : to_text(values);
}

Decoder::Decoder(const std::vector<std::string>& binaries)
{
    for (const std::string& path : binaries) {
        const Binary binary = read_binary(open_file(path, O_RDONLY | O_NONBLOCK).get(), path);
        if (!binary.sites) {
            throw Error(printable(path) + " has no section .memweir.sites",
                        "name the file as it was linked, before it was stripped");
        }
        binaries_.push_back({binary.build_id, path});
        sites_.emplace(binary.build_id.empty() ? path : binary.build_id,
                       parse_sites(*binary.sites));
    }
}

Decoder::~Decoder() = default;

void Decoder::take_note(std::string_view note)
{
    const std::vector<std::string_view> texts = split(note, '\0');
    if (texts.size() >= 3 && texts[0] == "sites") {
        // Records point into a table, so the first one stays.
        sites_.emplace(texts[1], parse_sites(note.substr(texts[2].data() - note.data())));
    } else if (texts.size() >= 4 && texts[0] == "process") {
        Process& process = processes_[to_unsigned(texts[1]).value_or(0)];
        process = {static_cast<int>(to_unsigned(texts[2]).value_or(0) & INT32_MAX),
                   texts[3] == "4" ? 4U : 8U,
                   {}};
        for (std::size_t i = 4;
             i + 1 < texts.size() && process.objects.size() < MEMWEIR_MAX_OBJECTS; i += 2) {
            process.objects.push_back({std::string(texts[i]), std::string(texts[i + 1])});
        }
    }
}

const Decoder::Sites* Decoder::sites_of(const Object& object) const
{
    const std::string* key = object.build_id.empty() ? &object.path : &object.build_id;
    for (const Object& binary : binaries_) {
        if (object.build_id.empty() && binary.build_id.empty() &&
            file_name(binary.path) == file_name(object.path)) {
            key = &binary.path;
        }
    }
    const auto found = sites_.find(*key);
    return found == sites_.end() ? nullptr : &found->second;
}

const Site* Decoder::find_site(const Process& process, std::uint32_t id)
{
    const Site* site = nullptr;
    for (const Object& object : process.objects) {
        const Sites* sites = sites_of(object);
        if (sites == nullptr) {
            continue;
        }
        for (auto [found, end] = sites->equal_range(id); found != end; ++found) {
            if (site != nullptr && *site != found->second) {
                warn(printable(site->file) + ":" + std::to_string(site->line) + " and " +
                     printable(found->second.file) + ":" + std::to_string(found->second.line) +
                     " have the same id by chance: move one by a line");
                return nullptr;
            }
            site = &found->second;
            if (object.build_id.empty()) {
                warn(printable(object.path) + " has no build id, so its names may be of another "
                                              "build: link it with -Wl,--build-id");
            }
        }
    }
    for (const Object& object : process.objects) {
        if (site == nullptr && sites_of(object) == nullptr) {
            warn("no names for " + printable(object.path) + " (build id " +
                 (object.build_id.empty() ? "missing" : printable(object.build_id)) +
                 "): give its unstripped file with --elf");
        }
    }
    return site;
}

std::vector<Record> Decoder::decode(std::string_view batch)
{
    std::vector<Record> records;
    bool damaged = false;
    for (SliceHeader header; take(batch, header) && header.bytes <= batch.size();) {
        std::string_view bytes = batch.substr(0, header.bytes);
        batch.remove_prefix(header.bytes);
        const Process& process = processes_[header.process];
        lost_ += std::min(header.lost, UINT64_MAX - lost_);
        std::uint64_t& lost = lost_in_thread_[header.tid];
        lost += header.lost;
        for (std::string_view one; !(one = take_record(bytes)).empty();) {
            Record record;
            if (!parse_record(one, record)) {
                damaged = true;
                continue;
            }
            record.pid = process.pid;
            record.tid = static_cast<int>(header.tid & INT32_MAX);
            record.thread = bounded(header.thread_name);
            record.site = find_site(process, record.id);
            record.lost_before = std::exchange(lost, 0);
            record.long_size = process.long_size;
            records.push_back(std::move(record));
        }
        damaged |= !bytes.empty();
    }
    if (damaged || !batch.empty()) {
        warn("some application events are damaged, and are left out");
    }
    return records;
}

void Decoder::check_binaries()
{
    for (const Object& binary : binaries_) {
        const Sites* sites = sites_of(binary);
        bool used = false;
        for (const auto& [number, process] : processes_) {
            for (const Object& object : process.objects) {
                used |= sites_of(object) == sites;
            }
        }
        if (!used) {
            warn(printable(binary.path) +
                 " is the wrong file: no traced program has its build id " + binary.build_id);
        }
    }
}

void Decoder::warn(const std::string& text)
{
    if (warned_.size() < most_warnings && warned_.insert(text).second) {
        warnings_.push_back(text);
    }
}

} // namespace memweir::app
