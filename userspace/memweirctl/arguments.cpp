// SPDX-License-Identifier: GPL-2.0-only
// The only user of Boost.Program_options.
#include "base/format.h"
#include "base/text.h"
#include "memweirctl/command.h"

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

namespace memweir::cli {
namespace {

namespace po = boost::program_options;

std::string help_hint(const Command& command)
{
    return fmt::format("see 'memweirctl {} --help'", command.name);
}

UsageError unknown_option(const Command& command, std::string_view typed)
{
    typed = typed.substr(0, typed.find('='));
    std::vector<std::string> names;
    for (const Option& option : command.options) {
        names.push_back(fmt::format("--{}", split(option.names, ',').front()));
    }
    const auto guess = suggest(typed, names);
    std::string cure = guess ? fmt::format("did you mean {}?", *guess) : help_hint(command);
    if (!guess && command.operands.starts_with("--")) {
        cure = "if it belongs to the command to be run, put -- before that command";
    }
    return UsageError(fmt::format("{} has no option {}", command.name, quote(typed)), cure);
}

std::vector<po::option> tokenise(const Command& command, const std::vector<std::string>& words)
{
    po::options_description known;
    known.add_options()("help,h", "");
    for (const Option& option : command.options) {
        // The description owns the value.  An untyped one takes a word unless told not to.
        known.add_options()(std::string(option.names).c_str(),
                            new po::untyped_value(option.value.empty()), "");
    }
    // No abbreviations: a new option would change what a script's old one means.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    try {
        return po::command_line_parser(words).options(known).style(style).run().options;
    } catch (const po::unknown_option& error) {
        throw unknown_option(command, error.get_option_name());
    } catch (const po::error& error) {
        throw UsageError(printable(error.what()), help_hint(command));
    }
}

bool may_repeat(const Command& command, std::string_view name)
{
    return std::ranges::any_of(command.options, [&](const Option& option) {
        return split(option.names, ',').front() == name && option.value.ends_with("...");
    });
}

void check_operands(const Command& command, const std::vector<std::string>& operands)
{
    std::size_t least = command.operands.starts_with("-- [") ? 0 : 1;
    std::size_t most = SIZE_MAX;
    if (!command.operands.starts_with("--")) {
        least = most = 0;
        for (const std::string_view word : split(command.operands, ' ')) {
            least += word.empty() || word.starts_with('[') ? 0 : 1;
            most += word.empty() ? 0 : 1;
        }
        most = command.operands.ends_with("...") ? SIZE_MAX : most;
    }
    const std::string usage = "usage: " + synopsis(command);
    if (operands.size() < least) {
        throw UsageError(fmt::format("{} needs {}", command.name, command.operands), usage);
    }
    if (operands.size() > most) {
        throw UsageError(fmt::format("unexpected argument {}", quote(operands[most])), usage);
    }
}

} // namespace

Arguments::Arguments(const Command& command, const std::vector<std::string>& words)
{
    for (const po::option& option : tokenise(command, words)) {
        const std::string value = option.value.empty() ? "" : option.value.front();
        if (option.string_key.empty()) {
            operands_.push_back(value);
        } else if (has(option.string_key) && !may_repeat(command, option.string_key)) {
            throw UsageError(fmt::format("--{} is given twice", option.string_key),
                             "give it once, and run the command again for other values");
        } else {
            values_.emplace_back(option.string_key, value);
        }
    }
    if (!has("help")) {
        check_operands(command, operands_);
        at_most_one_of({"json", "csv"});
    }
}

Arguments::~Arguments() = default;

std::optional<std::string> Arguments::text(std::string_view option) const
{
    const std::string* value = find(option);
    return value != nullptr ? std::optional(*value) : std::nullopt;
}

void Arguments::at_most_one_of(std::initializer_list<std::string_view> options) const
{
    std::vector<std::string> given;
    for (const std::string_view option : options) {
        if (has(option)) {
            given.push_back(fmt::format("--{}", option));
        }
    }
    if (given.size() > 1) {
        throw UsageError(join(given, " and ") + " do not go together", "choose one");
    }
}

const std::string* Arguments::find(std::string_view option) const
{
    const auto found = std::find_if(values_.begin(), values_.end(),
                                    [&](const auto& entry) { return entry.first == option; });
    return found != values_.end() ? &found->second : nullptr;
}

void Arguments::blame(std::string_view option, const UsageError& error)
{
    throw UsageError(fmt::format("--{}: {}", option, error.what()), error.cure());
}

} // namespace memweir::cli
