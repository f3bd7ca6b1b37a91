// SPDX-License-Identifier: GPL-2.0-only
// Reads one process's rings.  Their owner can change or cut the file at any moment, and we may be
// root: so it is mapped read-only, and each field is read once and checked before use.
#pragma once

#include "base/file.h"
#include "trace/format/stream.h"

#include <functional>
#include <memweir/trace_ring.h>

namespace memweir::app {

class RingFile {
public:
    using Emit = std::function<void(SliceHeader header, std::string_view records)>;

    // False while the process is still making the file.
    static bool is_ready(int fd);

    // Throws Error if it holds no rings.
    RingFile(UniqueFd fd, const std::string& name);
    ~RingFile();
    RingFile(const RingFile&) = delete;
    RingFile& operator=(const RingFile&) = delete;

    // What was written since the last call.
    void read(const Emit& emit);

    [[nodiscard]] std::vector<memweir_object> objects() const;
    [[nodiscard]] bool writer_runs() const;
    [[nodiscard]] bool exited() const;
    [[nodiscard]] bool damaged() const { return damaged_; }
    [[nodiscard]] std::uint32_t pid() const { return header_.pid; }
    [[nodiscard]] std::uint32_t long_size() const { return header_.long_size; }

private:
    struct Cursor {
        std::uint32_t sequence = 0; // of the block to read; 0 if it must be sought
        std::uint32_t words = 0;    // already read of that block
        std::uint64_t events = 0;   // read or lost
    };
    struct Shape {
        std::uint32_t magic, version, pid, long_size, rings, blocks;
    };

    [[nodiscard]] const memweir_block& block(std::uint32_t ring, std::uint32_t sequence) const;
    [[nodiscard]] std::uint32_t oldest_block(std::uint32_t ring) const;
    bool read_block(std::uint32_t ring, const Emit& emit);
    void read_ring(std::uint32_t ring, const Emit& emit);

    UniqueFd fd_;
    Shape header_{};
    const memweir_header* map_ = nullptr;
    std::size_t size_ = 0;
    std::vector<Cursor> cursors_;
    std::uint32_t dropped_ = 0;
    bool damaged_ = false;
};

} // namespace memweir::app
