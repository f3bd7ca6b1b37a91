// SPDX-License-Identifier: GPL-2.0-only
// The only user of toml++.
#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "control/configuration.h"

#include <algorithm>
#include <toml++/toml.h>

namespace memweir {
namespace {

constexpr std::string_view file_keys[] = {"version", "cpu", "bandwidth", "critical_cpus",
                                          "max_slowdown"};

struct Item {
    std::string key; // in lower case, with '_' for '-'
    const toml::node* node;
    unsigned line;
    std::string origin;
};

// Runs `action`, and puts `origin` before any complaint.
template <typename Action>
void at(const std::string& origin, Action action)
{
    try {
        action();
    } catch (const UsageError& error) {
        throw Error(fmt::format("{}: {}", origin, error.what()), error.cure());
    }
}

// In the order of the file, so that the first mistake is the one reported.
std::vector<Item> items_of(const toml::table& table, const std::string& name)
{
    std::vector<Item> items;
    for (const auto& [spelling, node] : table) {
        std::string key = to_lower(spelling.str());
        std::replace(key.begin(), key.end(), '-', '_');
        const unsigned line = spelling.source().begin.line;
        items.push_back(
            {key, &node, line,
             fmt::format("{}:{}: {}", name, line, printable(spelling.str().substr(0, 40)))});
    }
    std::ranges::stable_sort(items, {}, &Item::line);
    return items;
}

void refuse_repeat(const std::vector<Item>& items, const Item& item)
{
    const Item& first = *std::ranges::find(items, item.key, &Item::key);
    if (&first != &item) {
        throw UsageError(fmt::format("line {} has this key already", first.line), "remove one");
    }
}

std::string text_of(const toml::node& node)
{
    if (const auto* text = node.as_string()) {
        return text->get();
    }
    if (const auto* flag = node.as_boolean()) {
        return flag->get() ? "true" : "false";
    }
    if (const auto* real = node.as_floating_point()) {
        return fmt::format("{}", real->get());
    }
    if (const auto* number = node.as_integer()) {
        return std::to_string(number->get());
    }
    throw UsageError("this kind of value does not belong here", "give one value, in quotes");
}

std::optional<CpuList> cpus_of(const toml::node& node)
{
    std::vector<std::string> parts;
    if (const auto* list = node.as_array()) {
        for (const toml::node& element : *list) {
            parts.push_back(text_of(element));
        }
    } else {
        parts.push_back(text_of(node));
    }
    const std::string text = join(parts, ",");
    return to_lower(trim(text)) == "all" ? std::nullopt : std::optional(parse_cpu_list(text));
}

[[noreturn]] void refuse_key(const std::string& key, bool in_section)
{
    const Knob* known = find_knob(key);
    if (in_section && (known != nullptr || std::ranges::count(file_keys, key) > 0)) {
        throw UsageError("this key is for the whole machine", "move it above the first [[cpu]]");
    }
    if (known != nullptr || key == "cpus") {
        throw UsageError("this key is for CPUs", "move it into a [[cpu]] section");
    }
    std::vector<std::string> keys = {"cpus"};
    if (!in_section) {
        keys.assign(std::begin(file_keys), std::end(file_keys));
    }
    for (const Knob& knob : all_knobs()) {
        keys.emplace_back(knob.key);
    }
    const auto guess = suggest(key, keys);
    throw UsageError("unknown key", guess ? fmt::format("did you mean '{}'?", *guess)
                                          : "memweir.toml(5) lists the keys");
}

Configuration::Entry entry_of(const Item& item, bool in_section, const std::optional<CpuList>& cpus)
{
    const Knob* knob = find_knob(item.key);
    if (knob == nullptr || knob->per_cpu != in_section) {
        refuse_key(item.key, in_section);
    }
    const auto* number = item.node->as_integer();
    const bool raw_code = knob->kind == Knob::Kind::event && number != nullptr &&
                          number->flags() == toml::value_flags::format_as_hexadecimal;
    const std::string text = raw_code ? fmt::format("{:#x}", number->get()) : text_of(*item.node);
    return {knob, cpus, parse_knob(*knob, text), item.origin};
}

void read_section(const toml::node& node, const std::string& name, Configuration& configuration)
{
    if (!node.is_table()) {
        throw UsageError("this is not a section", "write [[cpu]] on a line of its own");
    }
    const std::vector<Item> items = items_of(*node.as_table(), name);
    const auto list = std::ranges::find(items, "cpus", &Item::key);
    std::optional<CpuList> cpus;
    if (list != items.end()) {
        at(list->origin, [&] { cpus = cpus_of(*list->node); });
    }
    for (const Item& item : items) {
        at(item.origin, [&] {
            refuse_repeat(items, item);
            if (item.key == "cpu") {
                throw UsageError("unknown key", "did you mean 'cpus'?");
            }
            if (item.key != "cpus") {
                configuration.entries.push_back(entry_of(item, true, cpus));
            }
        });
    }
    if (list == items.end()) {
        throw Error(fmt::format("{}:{}: cpus: this section does not say which CPUs it is for", name,
                                node.source().begin.line),
                    R"(add a line such as cpus = "1-3", or cpus = "all")");
    }
}

void read_item(const Item& item, const std::string& name, Configuration& configuration)
{
    Findings& findings = configuration.findings;
    if (item.key == "cpu" && item.node->is_array()) {
        for (const toml::node& section : *item.node->as_array()) {
            read_section(section, name, configuration);
        }
    } else if (item.key == "cpu") {
        read_section(*item.node, name, configuration);
    } else if (item.key == "bandwidth") {
        findings.bandwidth = parse_rate(text_of(*item.node));
    } else if (item.key == "critical_cpus") {
        findings.critical_cpus = cpus_of(*item.node);
    } else if (item.key == "max_slowdown") {
        findings.max_slowdown = parse_percent(text_of(*item.node));
    } else if (item.key != "version") {
        configuration.entries.push_back(entry_of(item, false, std::nullopt));
    }
}

// No value needs more than ASCII, and toml++ 3.3 has undefined behaviour on some characters
// outside it.  This way a comment may also be in any encoding.
std::string as_ascii(std::string_view text)
{
    std::string plain = replace_all(with_plain_spaces(text), "\ufeff", "");
    plain = replace_all(replace_all(plain, "\u00b5", "u"), "\u03bc", "u");
    std::ranges::replace_if(
        plain, [](char c) { return (c & 0x80) != 0; }, '?');
    if (plain.find('\n') == std::string::npos) {
        std::ranges::replace(plain, '\r', '\n');
    }
    return plain;
}

toml::table parse_toml(std::string_view text, const std::string& name)
{
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        throw Error(name + " is in UTF-16", "save it as UTF-8");
    }
    // Each dot in a key is a level of recursion in toml++, which sets no bound.
    if (std::ranges::count(text, '.') > 2000) {
        throw Error(name + " has more than 2000 dots", "check that it is the right file");
    }
    const std::string plain = as_ascii(text);
    try {
        return toml::parse(plain);
    } catch (const toml::parse_error& error) {
        const std::size_t line = std::max<std::size_t>(error.source().begin.line, 1);
        const auto lines = split(plain, '\n');
        throw Error(fmt::format("{}:{}: {}: {}", name, line,
                                quote(trim(lines[std::min(line, lines.size()) - 1])),
                                printable(error.description())),
                    R"(the file is TOML, where a value with a unit is in quotes: read = "100M")");
    }
}

} // namespace

Configuration parse_configuration(std::string_view text, const std::string& name)
{
    const toml::table root = parse_toml(text, name);
    const std::vector<Item> items = items_of(root, name);

    // First, as a later version may have keys that we would call unknown.
    const auto version = std::ranges::find(items, "version", &Item::key);
    if (version != items.end()) {
        at(version->origin, [&] {
            const std::string given = text_of(*version->node);
            if (given != std::to_string(configuration_version)) {
                throw UsageError(fmt::format("this memweirctl reads version {}, not {}",
                                             configuration_version, quote(given)),
                                 "use the release that wrote the file");
            }
        });
    }
    Configuration configuration;
    for (const Item& item : items) {
        at(item.origin, [&] {
            refuse_repeat(items, item);
            read_item(item, name, configuration);
        });
    }
    // So an empty or cut-off file cannot remove every limit.
    if (version == items.end()) {
        throw Error(name + ":1: version: the key is missing",
                    fmt::format("start the file with: version = {}", configuration_version));
    }
    return configuration;
}

} // namespace memweir
