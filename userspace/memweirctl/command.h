// SPDX-License-Identifier: GPL-2.0-only
// A command describes itself once; parsing, --help and its man page all follow from that.
// To add one, define it in a file of its own and list it in commands.cpp.
#pragma once

#include "base/error.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memweir::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1; // also a check that was not met
inline constexpr int exit_usage = 2;

struct Option {
    std::string_view names; // "cpus,cpu,c": the name, then any aliases, then any letter
    std::string_view value; // "LIST"; empty for a flag.  With "..." it may be repeated
    std::string_view help;
};

inline constexpr Option json_option{"json", "", "print JSON"};
inline constexpr Option csv_option{"csv", "", "print CSV"};
inline constexpr Option disturb_option{
    "disturb", "", "go ahead beside live work, although that may then miss its deadlines"};

class Arguments;

struct Command {
    std::string_view name; // one word, or two as in "dt check"
    // Each word is one operand, optional if in brackets.  "-- COMMAND" is a whole command line.
    std::string_view operands;
    std::string_view summary;
    std::string_view description; // paragraphs end with "\n\n"
    std::span<const Option> options;
    std::string_view examples; // one a line
    int (*run)(const Arguments& arguments);
};

class Arguments {
public:
    // `words` follow the command's name.  Throws UsageError.
    Arguments(const Command& command, const std::vector<std::string>& words);
    ~Arguments();

    [[nodiscard]] bool has(std::string_view option) const { return find(option) != nullptr; }
    [[nodiscard]] std::optional<std::string> text(std::string_view option) const;
    [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

    // The option's value as `parser` reads it, with the option named in any UsageError.
    template <typename Parser>
    auto get(std::string_view option, Parser parser) const
        -> std::optional<decltype(parser(std::string_view()))>
    {
        const std::string* value = find(option);
        if (value == nullptr) {
            return std::nullopt;
        }
        try {
            return parser(*value);
        } catch (const UsageError& error) {
            blame(option, error);
        }
    }

    // The same for each time that it was given.
    template <typename Parser>
    auto all(std::string_view option, Parser parser) const
    {
        std::vector<decltype(parser(std::string_view()))> parsed;
        try {
            for (const auto& [name, value] : values_) {
                if (name == option) {
                    parsed.push_back(parser(value));
                }
            }
        } catch (const UsageError& error) {
            blame(option, error);
        }
        return parsed;
    }

    // Throws UsageError if more than one of them was given.
    void at_most_one_of(std::initializer_list<std::string_view> options) const;

private:
    [[nodiscard]] const std::string* find(std::string_view option) const;
    [[noreturn]] static void blame(std::string_view option, const UsageError& error);

    std::vector<std::pair<std::string, std::string>> values_;
    std::vector<std::string> operands_;
};

// A stage of the user's work, and the commands for it.
struct Topic {
    std::string_view title;
    std::vector<const Command*> commands;
};

std::span<const Topic> all_topics();
std::vector<const Command*> all_commands();
std::string_view version();

// "-c, --cpus LIST"
std::string spell(const Option& option);
// "memweirctl apply [OPTION]... FILE"
std::string synopsis(const Command& command);
std::string help(const Command& command);
std::string overview();
// The pages of section 8.
void write_manual(const std::string& folder);

// Reports go to stdout; remarks and warnings to stderr, after the program's name.
void print(std::string_view text);
void remark(std::string_view text);
void warn(std::string_view text);

} // namespace memweir::cli
