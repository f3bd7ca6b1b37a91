// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/text.h"
#include "memweirctl/command.h"

#include <cstdio>

namespace memweir::cli {
namespace {

// A term, and its explanation from `column` on.
std::string entry(const std::string& term, std::string_view explanation, std::size_t column)
{
    std::string text = wrap(explanation, column);
    if (term.size() + 4 > column) {
        return "  " + term + '\n' + text;
    }
    return text.replace(2, term.size(), term);
}

} // namespace

std::string spell(const Option& option)
{
    const auto names = split(option.names, ',');
    return fmt::format("{}--{}{}{}",
                       names.back().size() == 1 ? fmt::format("-{}, ", names.back()) : "",
                       names.front(), option.value.empty() ? "" : " ", option.value);
}

std::string synopsis(const Command& command)
{
    return fmt::format("memweirctl {}{}{}{}", command.name,
                       command.options.empty() ? "" : " [OPTION]...",
                       command.operands.empty() ? "" : " ", command.operands);
}

std::string help(const Command& command)
{
    constexpr std::size_t column = 28;
    std::string text =
        fmt::format("Usage: {}\n\n{}\nOptions:\n", synopsis(command), wrap(command.description, 0));
    for (const Option& option : command.options) {
        text += entry(spell(option), option.help, column);
    }
    text += entry("-h, --help", "show this text", column) + "\nExamples:\n";
    for (const std::string_view example : split(trim(command.examples), '\n')) {
        text += fmt::format("  {}\n", example);
    }
    return text;
}

std::string overview()
{
    std::string text = "Usage: memweirctl COMMAND [OPTION]...\n\n"
                       "Measure each core's memory bandwidth, and hold it to a limit.\n";
    for (const Topic& topic : all_topics()) {
        text += fmt::format("\n{}:\n", topic.title);
        for (const Command* command : topic.commands) {
            text += entry(std::string(command->name), command->summary, 16);
        }
    }
    return text + "\nExample:\n"
                  "  memweirctl set --cpus 1-3 --read 200MiB/s --write 50MiB/s\n\n"
                  "'memweirctl COMMAND --help' describes a command; --version names this release.\n"
                  "Exit status: 0 done, 1 failed or check not met, 2 wrong usage.\n";
}

void print(std::string_view text)
{
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

void remark(std::string_view text)
{
    std::fputs(fmt::format("memweirctl: {}\n", text).c_str(), stderr);
}

void warn(std::string_view text)
{
    remark(fmt::format("warning: {}", text));
}

} // namespace memweir::cli
