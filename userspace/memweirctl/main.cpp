// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "memweirctl/command.h"

#include <algorithm>
#include <csignal>
#include <cstdio>

namespace memweir::cli {
namespace {

using Words = std::vector<std::string>;

bool asks_for_help(const std::string& word)
{
    return word == "--help" || word == "-h" || word == "help";
}

// `words` name no command: they may name a group, such as "dt", or be misspelt.
int explain_unknown(const Words& words)
{
    std::vector<std::string> names;
    std::vector<std::string> group;
    for (const Command* command : all_commands()) {
        names.emplace_back(command->name);
        if (command->name.starts_with(words[0] + ' ')) {
            group.emplace_back(command->name);
            if (words.size() == 2 && asks_for_help(words[1])) {
                print((group.size() > 1 ? "\n" : "") + help(*command));
            }
        }
    }
    if (group.empty() && words[0] == "trace") {
        throw UsageError("this memweirctl has no tracing", "build it with -DMEMWEIR_TRACE=ON");
    }
    if (group.empty()) {
        const auto guess = suggest(words[0], names);
        throw UsageError(fmt::format("there is no command {}", quote(words[0])),
                         guess ? fmt::format("did you mean '{}'?", *guess)
                               : "see 'memweirctl --help'");
    }
    if (words.size() == 2 && asks_for_help(words[1])) {
        return exit_done;
    }
    throw UsageError(fmt::format("{} is not a whole command", quote(join(words, " "))),
                     fmt::format("choose '{}'", join(group, "' or '")));
}

int dispatch(Words words)
{
    if (words.empty()) {
        std::fputs(overview().c_str(), stderr);
        return exit_usage;
    }
    if (words[0] == "--version" || words[0] == "-V") {
        print(fmt::format("memweirctl {}\n", version()));
        return exit_done;
    }
    if (words[0] == "--manual") {
        if (words.size() != 2 || words[1].empty()) {
            throw UsageError("--manual takes one folder", "try /usr/local/share/man/man8");
        }
        write_manual(words[1]);
        return exit_done;
    }
    if (asks_for_help(words[0])) {
        if (words.size() == 1) {
            print(overview());
            return exit_done;
        }
        words.erase(words.begin());
        words.emplace_back("--help");
    }
    for (const Command* command : all_commands()) {
        const auto name = split(command->name, ' ');
        const auto [unmatched, rest] =
            std::mismatch(name.begin(), name.end(), words.begin(), words.end());
        if (unmatched != name.end()) {
            continue;
        }
        const Arguments arguments(*command, Words(rest, words.end()));
        if (arguments.has("help")) {
            print(help(*command));
            return exit_done;
        }
        return command->run(arguments);
    }
    return explain_unknown(words);
}

int report(const Error& error, int status)
{
    remark(error.what());
    if (*error.cure() != '\0') {
        std::fprintf(stderr, "  %s\n", error.cure());
    }
    return status;
}

// Dying of the signal, once all is put back, is what makes a calling shell script stop too.
int die_of_interrupt()
{
    const int number = pending_interrupt();
    std::signal(number, SIG_DFL);
    std::raise(number);
    return exit_failed;
}

} // namespace
} // namespace memweir::cli

int main(int argc, char** argv)
{
    using namespace memweir;
    using namespace memweir::cli;
    try {
        const int status = dispatch(Words(argv + std::min(argc, 1), argv + argc));
        if (std::ferror(stdout) != 0 && pending_interrupt() != SIGPIPE) {
            remark("cannot write to standard output");
            return exit_failed;
        }
        return status;
    } catch (const Interrupted&) {
        return die_of_interrupt();
    } catch (const UsageError& error) {
        return report(error, exit_usage);
    } catch (const Error& error) {
        return report(error, exit_failed);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "memweirctl: %s\n", error.what());
        return exit_failed;
    }
}
