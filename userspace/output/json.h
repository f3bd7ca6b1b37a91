// SPDX-License-Identifier: GPL-2.0-only
// A JSON document to be printed.  Keys keep the order in which they were set.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace memweir {

class Json {
public:
    Json() = default; // null
    Json(bool value) : text_(value ? "true" : "false") {}
    Json(double value); // null unless finite
    // Control characters and invalid UTF-8 are spelled out: see printable().
    Json(std::string_view value);
    Json(const std::string& value) : Json(std::string_view(value)) {}
    Json(const char* value) : Json(std::string_view(value)) {}
    template <typename Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
    Json(Integer value) : text_(std::to_string(value))
    {
    }
    template <typename T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json())
    {
    }
    template <typename T>
    Json(const std::vector<T>& values) : Json(array())
    {
        for (const T& value : values) {
            push(value);
        }
    }

    // Out of line, as every report would otherwise compile its own copy of them.
    Json(const Json& other);
    Json(Json&& other) noexcept;
    Json& operator=(const Json& other);
    Json& operator=(Json&& other) noexcept;
    ~Json();

    static Json object();
    static Json array();
    Json& set(std::string_view key, Json value);
    Json& push(Json value);
    // The object that was set last, if it has that key; or else a new one.
    Json& last_object(std::string_view key);

    [[nodiscard]] std::string text() const;
    // These two end with a newline.
    [[nodiscard]] std::string line() const { return text() + '\n'; }
    [[nodiscard]] std::string pretty() const;

private:
    void write(std::string& out, int depth, bool indent) const;

    std::string text_ = "null"; // a scalar, or a container's two brackets
    std::string key_;           // inside an object
    std::vector<Json> children_;
};

} // namespace memweir
