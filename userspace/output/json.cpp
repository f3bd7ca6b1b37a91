// SPDX-License-Identifier: GPL-2.0-only
#include "output/json.h"

#include "base/format.h"
#include "base/text.h"

#include <cmath>

namespace memweir {

Json::Json(double value) : text_(std::isfinite(value) ? fmt::format("{:.9g}", value) : "null") {}

// printable() leaves no control character, so JSON has only two more to escape.
Json::Json(std::string_view value)
    : text_('"' + replace_all(replace_all(printable(value), "\\", "\\\\"), "\"", "\\\"") + '"')
{
}

Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::object()
{
    Json json;
    json.text_ = "{}";
    return json;
}

Json Json::array()
{
    Json json;
    json.text_ = "[]";
    return json;
}

Json& Json::set(std::string_view key, Json value)
{
    push(std::move(value));
    children_.back().key_ = Json(key).text_;
    return *this;
}

Json& Json::push(Json value)
{
    children_.push_back(std::move(value));
    return *this;
}

Json& Json::last_object(std::string_view key)
{
    if (children_.empty() || children_.back().key_ != Json(key).text_) {
        set(key, object());
    }
    return children_.back();
}

std::string Json::pretty() const
{
    std::string out;
    write(out, 0, true);
    return out + '\n';
}

std::string Json::text() const
{
    std::string out;
    write(out, 0, false);
    return out;
}

void Json::write(std::string& out, int depth, bool indent) const
{
    if (children_.empty()) {
        out += text_;
        return;
    }
    const auto new_line = [&](int level) {
        if (indent) {
            out.append("\n").append(2 * static_cast<std::size_t>(level), ' ');
        }
    };
    char before = text_.front();
    for (const Json& child : children_) {
        out += before;
        before = ',';
        new_line(depth + 1);
        if (!child.key_.empty()) {
            out += child.key_ + (indent ? ": " : ":");
        }
        child.write(out, depth + 1, indent);
    }
    new_line(depth);
    out += text_.back();
}

} // namespace memweir
