// SPDX-License-Identifier: GPL-2.0-only
// Man pages from the commands' own descriptions.
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "memweirctl/command.h"

#include <algorithm>

namespace memweir::cli {
namespace {

std::string escape(std::string_view text)
{
    std::string roff;
    for (const char c : text) {
        if (c == '.' && (roff.empty() || roff.back() == '\n')) {
            roff += "\\&";
        }
        roff += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : std::string(1, c);
    }
    return roff;
}

std::string paragraphs(std::string_view text)
{
    return replace_all(escape(wrap(text, 0, 72)), "\n\n", "\n.PP\n");
}

std::string page_name(const Command& command)
{
    std::string name = fmt::format("memweirctl-{}", command.name);
    std::ranges::replace(name, ' ', '-');
    return name;
}

std::string opening(const std::string& name, std::string_view summary, std::string_view usage)
{
    return fmt::format(".\\\" SPDX-License-Identifier: GPL-2.0-only\n"
                       ".\\\" Written by: memweirctl --manual FOLDER\n"
                       ".TH {0} 8 \"\" memweir \"System Manager's Manual\"\n.nh\n.ad l\n"
                       ".SH NAME\n{0} \\- {1}\n.SH SYNOPSIS\n{2}\n.SH DESCRIPTION\n",
                       escape(name), escape(summary), escape(usage));
}

std::string page_of(const Command& command)
{
    std::string roff = opening(page_name(command), command.summary, synopsis(command)) +
                       paragraphs(command.description) +
                       (command.options.empty() ? "" : ".SH OPTIONS\n");
    for (const Option& option : command.options) {
        roff += fmt::format(".TP\n\\fB{}\\fR\n{}", escape(spell(option)), paragraphs(option.help));
    }
    roff += fmt::format(".SH EXAMPLES\n.nf\n{}\n.fi\n.SH SEE ALSO\n.BR memweirctl (8)\n",
                        escape(trim(command.examples)));
    return roff;
}

std::string main_page()
{
    std::string roff =
        opening("memweirctl", "measure and limit each core's memory bandwidth",
                "memweirctl COMMAND [OPTION]...") +
        paragraphs("The memweir module gives each core a budget of memory traffic for each period, "
                   "and holds a core that has spent it until the next. memweirctl checks the "
                   "board, finds the budgets, sets them and proves them.\n\n"
                   "100MB/s is decimal; 100MiB/s and 100M are binary, in any letter case, with or "
                   "without a space. Times are like 500us, 1.5ms or 2s. A number with no unit is "
                   "refused. CPU lists are those of taskset(1), such as 0,2-5.\n\n"
                   "Every command takes --help; 'memweirctl --version' names the release, and "
                   "'memweirctl --manual FOLDER' writes these pages.") +
        ".SH COMMANDS\n";
    for (const Topic& topic : all_topics()) {
        roff += fmt::format(".SS {}\n", topic.title);
        for (const Command* command : topic.commands) {
            roff += fmt::format(".TP\n.BR {} (8)\n{}", escape(page_name(*command)),
                                paragraphs(command->summary));
        }
    }
    return roff + ".SH EXIT STATUS\n"
                  "0 done, 1 failed or check not met, 2 wrong usage.\n"
                  ".SH FILES\n"
                  ".TP\n/sys/kernel/memweir/\nThe module's settings and counts.\n"
                  ".TP\n/dev/memweir\nProtected sections.\n"
                  ".TP\n/etc/memweir.toml\nWhat memweir.service applies at boot.\n"
                  ".SH SEE ALSO\n.BR memweir.toml (5)\n";
}

} // namespace

void write_manual(const std::string& folder)
{
    replace_file(folder + "/memweirctl.8", main_page());
    for (const Command* command : all_commands()) {
        replace_file(fmt::format("{}/{}.8", folder, page_name(*command)), page_of(*command));
    }
}

} // namespace memweir::cli
