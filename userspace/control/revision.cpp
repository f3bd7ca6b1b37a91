// SPDX-License-Identifier: GPL-2.0-only
// The text is parsed again after each edit, so offsets are never stale, and an edit that spoils the
// file throws before anything is written.
#include "control/revision.h"

#include "base/error.h"
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "control/configuration_text.h"

#include <algorithm>
#include <cerrno>
#include <sys/stat.h>

namespace memweir {
namespace {

const KeyPlace* find_key(const SectionPlace& section, std::string_view key)
{
    const auto found = std::ranges::find(section.keys, key, &KeyPlace::key);
    return found != section.keys.end() ? &*found : nullptr;
}

// A configuration's text, with edits by section and key.  Section 0 has the machine's keys.
class Document {
public:
    Document(std::string_view text, std::string name) : text_(text), name_(std::move(name))
    {
        const std::size_t first = text.find('\n');
        line_break_ = first == std::string::npos ? (text.find('\r') != first ? "\r" : "\n")
                      : text.substr(0, first).ends_with('\r') ? "\r\n"
                                                              : "\n";
        replace(text_.size(), text_.size(), text_.ends_with(line_break_.back()) ? "" : "\n");
    }

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const std::vector<SectionPlace>& sections() const { return sections_; }

    void set(std::size_t section, std::string_view key, const std::string& value)
    {
        raise_version(version_for(key));
        if (const KeyPlace* place = find_key(sections_[section], key)) {
            replace(place->value_begin, place->end, value);
            return;
        }
        const KeyPlace& last = sections_[section].keys.back();
        const std::size_t line = line_begin(last.begin);
        const std::size_t at = line_end(last.end);
        replace(at, at,
                fmt::format("{}{} = {}\n",
                            text_.substr(line, text_.find_first_not_of(" \t", line) - line), key,
                            value));
    }

    // A comment on its line stays.
    void remove(std::size_t section, std::string_view key)
    {
        if (const KeyPlace* place = find_key(sections_[section], key)) {
            erase(place->begin, place->end);
        }
    }

    // For a section that has only the key that says whom it is for.
    void remove_if_bare(std::size_t section)
    {
        const SectionPlace bare = sections_[section];
        if (section > 0 && bare.keys.size() == 1) {
            std::string rest = text_;
            cut(rest, bare.keys[0].begin, bare.keys[0].end);
            cut(rest, bare.begin, bare.begin + bare.header.size());
            text_ = rest;
            replace(0, 0, "");
        }
    }

    // It becomes section `after` + 1.
    void add_section(std::size_t after, Knob::Owner owner, const std::string& lines)
    {
        if (owner == Knob::group) {
            raise_version(version_for("group"));
        }
        std::string header = owner == Knob::cpu ? "[[cpu]]" : "[[group]]";
        if (const auto kin = std::ranges::find(sections_, owner, &SectionPlace::owner);
            kin != sections_.end()) {
            // TOML takes [[CPU]] for another list, and [cpu] for the only one.
            const bool single = !kin->header.starts_with("[[");
            header = single ? '[' + kin->header + ']' : kin->header;
            replace(kin->begin, kin->begin + kin->header.size(), header);
        }
        const std::size_t at = after + 1 == sections_.size()
                                   ? text_.size()
                                   : line_end(sections_[after].keys.back().end);
        replace(at, at, fmt::format("\n{}\n{}", header, lines));
    }

private:
    void replace(std::size_t begin, std::size_t end, const std::string& with)
    {
        text_.replace(begin, end - begin, replace_all(with, "\n", line_break_));
        sections_ = places_in(text_, name_);
    }

    void cut(std::string& text, std::size_t begin, std::size_t end) const
    {
        const std::size_t next = text.find_first_not_of(" \t", end);
        const bool comment = text[next] == '#';
        begin = comment ? begin : line_begin(begin);
        text.erase(begin, (comment ? next : line_end(end)) - begin);
    }

    void erase(std::size_t begin, std::size_t end)
    {
        cut(text_, begin, end);
        replace(0, 0, "");
    }

    void raise_version(std::uint64_t needed)
    {
        const KeyPlace& version = *find_key(sections_[0], "version");
        if (to_unsigned(version.value) < needed) {
            replace(version.value_begin, version.end, std::to_string(needed));
        }
    }

    [[nodiscard]] std::size_t line_begin(std::size_t at) const
    {
        const std::size_t begin = text_.rfind(line_break_.back(), at) + 1;
        return begin == 0 && text_.starts_with("\ufeff") ? 3 : begin;
    }

    [[nodiscard]] std::size_t line_end(std::size_t at) const
    {
        return text_.find(line_break_.back(), at) + 1;
    }

    std::string text_;
    std::string name_;
    std::string line_break_;
    std::vector<SectionPlace> sections_;
};

// One knob with one value, for the machine, a group or some CPUs.  The first two count as CPU 0.
struct Change {
    Setting setting;
    CpuList cpus;

    [[nodiscard]] Knob::Owner owner() const
    {
        return !setting.group.empty()            ? Knob::group
               : setting.knob->is_for(Knob::cpu) ? Knob::cpu
                                                 : Knob::machine;
    }
};

std::vector<Change> changes_of(const Settings& settings, bool by_value)
{
    std::vector<Change> changes;
    for (const auto& entry : settings.all()) {
        const Setting& setting = entry.second;
        const auto alike = std::ranges::find_if(changes, [&](const Change& change) {
            return change.setting.knob == setting.knob && change.setting.group == setting.group &&
                   (!by_value || spell_value(change.setting) == spell_value(setting));
        });
        if (alike != changes.end()) {
            alike->cpus.push_back(setting.cpu);
        } else {
            changes.push_back({setting, {setting.cpu}});
        }
    }
    return changes;
}

std::string cpus_line(const CpuList& cpus)
{
    return fmt::format("cpus = \"{}\"\n", format_cpu_list(cpus));
}

class Reviser {
public:
    Reviser(Document& document, const CpuList& all_cpus, const Locator& locator)
        : document_(document), all_cpus_(all_cpus), locator_(locator)
    {
    }

    void put(const Change& change)
    {
        const std::string_view key = change.setting.knob->key;
        const std::string value = spell_value(change.setting);
        // First where the key stands already, then in another section that is for no one else.
        for (const bool has_key : {true, false}) {
            for (std::size_t i = document_.sections().size(); i-- > 0;) {
                const CpuList covered = covered_by(i, change);
                if (has_key == (find_key(document_.sections()[i], key) != nullptr) &&
                    without(covered, change.cpus).empty() &&
                    without(covered, unmet(change, i)) != covered) {
                    document_.set(i, key, value);
                }
            }
        }
        // A later section wins, so one that is for others too need not be touched.
        if (const CpuList rest = unmet(change, document_.sections().size()); !rest.empty()) {
            const std::string& group = change.setting.group;
            document_.add_section(document_.sections().size() - 1, change.owner(),
                                  fmt::format("{}{} = {}\n",
                                              group.empty()
                                                  ? cpus_line(rest)
                                                  : "cgroup = " + spell_group(Group(group)) + '\n',
                                              key, value));
        }
    }

    void remove(const Change& change)
    {
        const std::string_view key = change.setting.knob->key;
        for (std::size_t i = document_.sections().size(); i-- > 0;) {
            const KeyPlace* place = find_key(document_.sections()[i], key);
            const CpuList covered = covered_by(i, change);
            const CpuList others = without(covered, change.cpus);
            if (place == nullptr || others == covered) {
                continue;
            }
            if (!others.empty()) {
                const std::string value =
                    document_.text().substr(place->value_begin, place->end - place->value_begin);
                document_.add_section(i, Knob::cpu,
                                      fmt::format("{}{} = {}\n", cpus_line(others), key, value));
            }
            document_.remove(i, key);
            document_.remove_if_bare(i);
        }
    }

private:
    CpuList covered_by(std::size_t index, const Change& change)
    {
        const SectionPlace& section = document_.sections()[index];
        const Configuration::Subject& subject = section.subject;
        if (section.owner != change.owner()) {
            return {};
        }
        if (section.owner != Knob::group) {
            return section.owner == Knob::cpu ? subject.cpus.value_or(all_cpus_) : CpuList{0};
        }
        std::string& path = paths_[subject.cgroup + subject.unit];
        if (path.empty()) {
            path = subject.unit.empty() ? locator_.cgroup(subject.cgroup).path
                                        : locator_.unit(subject.unit).group.path;
        }
        return path == change.setting.group ? CpuList{0} : CpuList();
    }

    // The CPUs that lack the new value, and take theirs from no section after `last`.
    CpuList unmet(const Change& change, std::size_t last)
    {
        const Knob& knob = *change.setting.knob;
        const std::string wanted = spell_value(change.setting);
        CpuList unnamed = change.cpus;
        CpuList found;
        for (std::size_t i = document_.sections().size(); i-- > 0;) {
            const KeyPlace* place = find_key(document_.sections()[i], knob.key);
            const CpuList rest =
                place != nullptr ? without(unnamed, covered_by(i, change)) : unnamed;
            for (const unsigned cpu : without(unnamed, rest)) {
                if (i <= last && spell_value({&knob, cpu, place->value, {}}) != wanted) {
                    found.push_back(cpu);
                }
            }
            unnamed = rest;
        }
        const bool implied = knob.kind == Knob::Kind::limit || change.owner() == Knob::group;
        if (!implied || change.setting.value != idle_value(knob)) {
            found.insert(found.end(), unnamed.begin(), unnamed.end());
        }
        std::ranges::sort(found);
        return found;
    }

    Document& document_;
    const CpuList& all_cpus_;
    const Locator& locator_;
    std::map<std::string, std::string> paths_;
};

std::string text_for_revision(const std::string& path)
{
    check_replaceable(path);
    // Reading a pipe or a terminal would block.
    struct stat info {};
    const bool absent = stat(path.c_str(), &info) == 0 ? !S_ISREG(info.st_mode) : errno == ENOENT;
    return absent ? "" : read_file(path, largest_configuration);
}

} // namespace

std::string revised(std::string_view text, const std::string& name, const Revision& revision,
                    const Locator& locator)
{
    const std::string old = text.empty() ? configuration_head() : std::string(text);
    Findings findings = parse_configuration(old, name).findings;
    Document document(old, name);
    const std::string untouched = document.text();

    Reviser reviser(document, revision.all_cpus, locator);
    for (const Change& change : changes_of(revision.removed, false)) {
        reviser.remove(change);
    }
    for (const Change& change : changes_of(revision.settings, true)) {
        reviser.put(change);
    }
    const auto before = spell_findings(findings);
    revision.note(findings);
    for (const auto& finding : spell_findings(findings)) {
        if (std::ranges::count(before, finding) > 0) {
            continue;
        }
        if (finding.second.empty()) {
            document.remove(0, finding.first);
        } else {
            document.set(0, finding.first, finding.second);
        }
    }
    parse_configuration(document.text(), name);
    return document.text() == untouched ? old : document.text();
}

Configuration read_for_revision(const std::string& path)
{
    const std::string name = printable(path);
    return parse_configuration(revised(text_for_revision(path), name, {}), name);
}

void revise_file(const std::string& path, const Revision& revision)
{
    replace_file(path, revised(text_for_revision(path), printable(path), revision));
}

} // namespace memweir
