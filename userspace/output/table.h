// SPDX-License-Identifier: GPL-2.0-only
// Rows of text, as aligned columns, CSV or HTML.  Cells may hold any bytes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memweir {

class Table {
public:
    // A heading that starts with '>' makes its column right-aligned.
    explicit Table(std::initializer_list<std::string_view> headings);
    ~Table();

    void add_column(std::string_view heading);
    // Missing cells are empty.
    void add(std::vector<std::string> cells);
    [[nodiscard]] bool empty() const { return rows_.size() == 1; }

    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::string csv(bool with_headings = true) const;
    [[nodiscard]] std::string html() const;

private:
    std::vector<bool> right_aligned_;
    std::vector<std::vector<std::string>> rows_; // the headings come first
};

} // namespace memweir
