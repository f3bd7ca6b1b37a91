// SPDX-License-Identifier: GPL-2.0-only
// What a Collector hands to a Decoder, at once or by way of a recording.
//
// A note is texts with a zero byte between them, and comes before the events that need it:
//     "process", number, pid, size of long, then build id and path for each object
//     "sites", build id or else path, then the section
// A batch is slices: each a SliceHeader, then records as they were in the ring.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace memweir::app {

// A note of the recorder's own, for the user: this, then the text.
inline constexpr std::string_view warning_note("warning\0", 8);

struct SliceHeader {
    std::uint32_t process = 0; // its number, for a pid may come twice
    std::uint32_t tid = 0;
    std::uint64_t lost = 0; // just before these records
    char thread_name[16] = {};
    std::uint64_t bytes = 0;
};

class Receiver {
public:
    virtual ~Receiver() = default;
    virtual void take_note(std::string_view note) = 0;
    virtual void take_batch(std::string_view batch) = 0;
};

// Takes from the front; `into` stays as it is if there are too few bytes.
template <typename T>
bool take(std::string_view& bytes, T& into)
{
    if (bytes.size() < sizeof(T)) {
        return false;
    }
    std::memcpy(&into, bytes.data(), sizeof(T));
    bytes.remove_prefix(sizeof(T));
    return true;
}

// Empty at the end, and at damage, which stays in `records`.
inline std::string_view take_record(std::string_view& records)
{
    const std::size_t size = records.size() < 16 ? 0 : static_cast<std::uint8_t>(records[4]) * 8U;
    if (size < 16 || size > records.size()) {
        return {};
    }
    const std::string_view record = records.substr(0, size);
    records.remove_prefix(size);
    return record;
}

// A field of fixed size, which need not end in a zero.
template <std::size_t size>
std::string_view bounded(const char (&text)[size])
{
    return {text, strnlen(text, size)};
}

} // namespace memweir::app
