// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/top_screen.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "control/frame_report.h"

#include <algorithm>
#include <climits>
#include <cmath>

#define NCURSES_NOMACROS
#include <curses.h>

namespace memweir::cli {
namespace {

enum Colour : short { plain, within_limit, at_limit, no_limit, alarm };

// Columns: the CPU and direction, the bar, the rate and limit, and if there is room the rest.
constexpr int label_width = 11;
constexpr int figures_width = 28;
constexpr int worst_width = 14;
constexpr int held_width = 8;

bool wide()
{
    return COLS >= 72;
}

int bar_width()
{
    return std::max(COLS - label_width - figures_width - held_width - (wide() ? worst_width : 0),
                    3);
}

// Clips instead of wrapping.
void put(int row, int column, std::string_view text, int attributes = A_NORMAL)
{
    if (row < LINES && column < COLS) {
        attrset(attributes);
        mvaddnstr(row, column, text.data(), std::min(static_cast<int>(text.size()), COLS - column));
    }
}

void put_heading(int row, std::string_view text)
{
    put(row, 0, fmt::format("{:{}}", text, COLS), A_REVERSE);
}

std::string figures(std::string_view rate, std::string_view limit, std::string_view worst,
                    std::string_view held)
{
    return fmt::format("{:>14}{:>14}{:>{}}{:>{}}", rate, limit, wide() ? worst : "",
                       wide() ? worst_width : 0, held, held_width);
}

// Returns the row after it.
int put_table(int row, const Sheet& table, int most_rows)
{
    const std::string text = table.text();
    const auto lines = split(text, '\n');
    const int rows = static_cast<int>(lines.size()) - 2;
    put_heading(row++, lines.front());
    for (int i = 1; i <= std::min(rows, most_rows); i++) {
        put(row++, 0,
            i < most_rows || i == rows ? lines[i] : fmt::format("and {} more", rows - i + 1));
    }
    return row;
}

} // namespace

TopScreen::TopScreen(std::vector<std::string> notes, bool cgroups)
    : screen_(newterm(nullptr, stdout, stdin)), notes_(std::move(notes)), cgroups_(cgroups)
{
    if (screen_ == nullptr || tigetstr("cup") == nullptr) {
        if (screen_ != nullptr) {
            endwin();
            delscreen(screen_);
        }
        throw Error("terminfo has no full-screen description of this terminal");
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    if (has_colors() && start_color() == OK && use_default_colors() == OK) {
        init_pair(within_limit, COLOR_GREEN, -1);
        init_pair(at_limit, COLOR_YELLOW, -1);
        init_pair(no_limit, COLOR_CYAN, -1);
        init_pair(alarm, COLOR_RED, -1);
    }
    draw();
}

TopScreen::~TopScreen()
{
    endwin();
    delscreen(screen_);
}

void TopScreen::show(const Frame& frame)
{
    frame_ = frame;
    for (const CoreUsage& core : frame.cores) {
        peak_ = std::max({peak_, core.rate[0], core.rate[1]});
    }
    draw();
}

bool TopScreen::wait(Nanoseconds duration)
{
    timeout(static_cast<int>((duration + millisecond - 1) / millisecond));
    const int key = getch();
    if (key != ERR) {
        first_core_ += key == KEY_DOWN ? 1 : key == KEY_UP ? -1 : 0;
        cgroups_ ^= key == 'c' || key == 'C';
        draw();
    }
    return key != 'q' && key != 'Q';
}

void TopScreen::draw_core(int row, const CoreUsage& core) const
{
    const int cells = bar_width() - 2;
    const bool counted = core.state == "limited" || core.state == "counting";
    put(row, 0, fmt::format("{:3}", core.cpu), A_BOLD);
    for (std::size_t i = 0; i < core.rate.size(); i++, row++) {
        const bool limited = core.limit[i] != unlimited;
        const double full =
            std::min(to_mib(core.rate[i]) / to_mib(limited ? core.limit[i] : peak_), 1.0);
        const Colour colour = !limited ? no_limit : full >= 0.95 ? at_limit : within_limit;
        put(row, 5, fmt::format("{:6}[{:{}}]", directions()[i].name, "", cells));
        if (counted) {
            put(row, label_width + 1, std::string(std::lround(full * cells), '|'),
                COLOR_PAIR(colour));
        } else if (i == 0) {
            put(row, label_width + 1, core.state,
                COLOR_PAIR(core.state == "fault" ? alarm : plain));
        }
        put(row, label_width + bar_width(),
            figures(counted ? format_rate(core.rate[i]) : "-", format_rate(core.limit[i]),
                    format_size(core.worst_window[i]),
                    i == 0 ? fmt::format("{:.1f}%", 100 * core.held) : ""));
    }
}

void TopScreen::draw()
{
    erase();
    if (frame_.cores.empty()) {
        put(0, 0, "memweirctl top: measuring; q quits");
        refresh();
        return;
    }
    // The cores may take two thirds of the screen; more of them scroll.
    const int cores = static_cast<int>(frame_.cores.size());
    const int shown = std::clamp((LINES * 2 / 3 - 2) / 2, 1, cores);
    first_core_ = std::clamp(first_core_, 0, cores - shown);

    std::array<Rate, 2> total{};
    for (const CoreUsage& core : frame_.cores) {
        total = {total[0] + core.rate[0], total[1] + core.rate[1]};
    }
    int row = 0;
    put(row++, 0,
        fmt::format("read {}, write {}, period {}; {}c {}, q quits", format_rate(total[0]),
                    format_rate(total[1]),
                    format_duration(static_cast<Nanoseconds>(frame_.period_us) * microsecond),
                    shown < cores ? "arrows scroll, " : "", cgroups_ ? "processes" : "cgroups"),
        A_BOLD);
    put_heading(row++, fmt::format("{:{}}{}", "CPU", label_width + bar_width(),
                                   figures("RATE", "LIMIT", "WORST WINDOW", "HELD")));
    for (int i = 0; i < shown; i++, row += 2) {
        draw_core(row, frame_.cores[static_cast<std::size_t>(first_core_) + i]);
    }
    if (frame_.dram) {
        put(row++, 0, frame_.dram->text());
    }
    for (const std::string& note : notes_) {
        put(row++, 0, note, COLOR_PAIR(at_limit));
    }
    if (frame_.lost_samples > 0) {
        put(row, 0, fmt::format("{} samples were lost", frame_.lost_samples), COLOR_PAIR(at_limit));
    }
    if (!frame_.deadlines.empty()) {
        row = put_table(row + 1, deadline_table(frame_.deadlines), std::max((LINES - row) / 3, 1));
    }
    if (!frame_.groups.empty()) {
        row = put_table(row + 1, group_table(frame_), std::max((LINES - row) / 2 - 2, 1));
    }
    put_table(row + 1, ranking_table(frame_), INT_MAX);
    refresh();
}

} // namespace memweir::cli
