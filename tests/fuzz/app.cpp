// SPDX-License-Identifier: GPL-2.0-only
// Sources: trace/format/decoder.cpp trace/format/sites.cpp trace/format/value.cpp
// Sources: trace/record/ring_file.cpp
// The first byte says what the rest is: a ring, an ELF file, or a note and a batch.  Any bytes
// are decoded or refused with an Error.
#include "base/error.h"
#include "trace/format/decoder.h"
#include "trace/record/ring_file.h"

#include <sys/mman.h>
#include <unistd.h>

namespace {

using namespace memweir;

void put(const UniqueFd& file, std::string_view bytes, off_t offset)
{
    if (pwrite(file.get(), bytes.data(), bytes.size(), offset) < 0) {
        std::abort();
    }
}

void decode(app::Decoder& decoder, std::string_view batch)
{
    for (const app::Record& record : decoder.decode(batch)) {
        static_cast<void>(std::string(record.kind()) + record.name() + record.text());
        // A mutated format has another id, so try the arguments on each other as well.
        if (!record.values.empty()) {
            app::format_log(record.values.back().items, record.values, record.long_size);
        }
    }
}

// A quarter of the bytes goes to the start of each block, after a header that is right.
void read_ring(std::string_view bytes)
{
    const std::uint32_t header[] = {MEMWEIR_RING_MAGIC, MEMWEIR_RING_VERSION, 1, 8, 1, 4};
    UniqueFd file(memfd_create("ring", 0));
    put(file, {reinterpret_cast<const char*>(header), sizeof(header)}, 0);
    put(file, bytes, sizeof(header));
    const std::size_t part = bytes.size() / 4;
    off_t end = sizeof(memweir_header);
    for (std::size_t block = 0; block < 4; ++block, end += sizeof(memweir_block)) {
        put(file, bytes.substr(block * part, part), end);
    }
    if (ftruncate(file.get(), end) != 0) {
        std::abort();
    }
    app::RingFile rings(std::move(file), "input");
    static_cast<void>(rings.objects());
    app::Decoder decoder;
    for (int pass = 0; pass < 2; ++pass) {
        rings.read([&](app::SliceHeader slice, std::string_view records) {
            decode(
                decoder,
                std::string(reinterpret_cast<const char*>(&slice), sizeof(slice)).append(records));
        });
    }
}

void read_elf(std::string_view bytes)
{
    const UniqueFd file(memfd_create("elf", 0));
    put(file, bytes, 0);
    app::parse_sites(app::read_binary(file.get(), "input").sites.value_or(""));
}

// Each part has two bytes of length before it.
void read_stream(std::string_view bytes)
{
    app::Decoder decoder;
    for (std::uint16_t size = 0; app::take(bytes, size);) {
        const std::string part(bytes.substr(0, size));
        bytes.remove_prefix(part.size());
        decoder.take_note(part);
        decode(decoder, part);
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    std::string_view bytes(reinterpret_cast<const char*>(data), size);
    char kind = 0;
    try {
        app::take(bytes, kind);
        (kind == 'R' ? read_ring : kind == 'E' ? read_elf : read_stream)(bytes);
    } catch (const Error&) {
    }
    return 0;
}
