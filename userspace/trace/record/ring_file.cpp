// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/ring_file.h"

#include "base/error.h"
#include "base/text.h"

#include <atomic>
#include <bit>
#include <csignal>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memweir::app {
namespace {

// While one lives, a file that is cut short under its mapping reads as zeroes.
class CutGuard {
public:
    CutGuard(const void* map, std::size_t size)
    {
        map_ = const_cast<void*>(map);
        size_ = size;
        cut_ = false;
        struct sigaction action = {};
        action.sa_sigaction = on_fault;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGBUS, &action, &before_);
    }
    ~CutGuard() { sigaction(SIGBUS, &before_, nullptr); }

    static bool was_cut() { return cut_; }

private:
    static void on_fault(int number, siginfo_t* fault, void* /*context*/)
    {
        const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(fault->si_addr) -
                                      reinterpret_cast<std::uintptr_t>(map_.load());
        cut_ = true;
        if (offset >= size_ || mmap(map_, size_, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                                    -1, 0) == MAP_FAILED) {
            std::signal(number, SIG_DFL);
        }
    }

    static inline std::atomic<void*> map_;
    static inline std::atomic<std::size_t> size_;
    static inline std::atomic<bool> cut_;
    struct sigaction before_ = {};
};

std::uint32_t load(const std::uint32_t& field)
{
    return __atomic_load_n(&field, __ATOMIC_ACQUIRE);
}

} // namespace

bool RingFile::is_ready(int fd)
{
    std::uint32_t magic = 0;
    return pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) && magic != 0;
}

RingFile::RingFile(UniqueFd fd, const std::string& name) : fd_(std::move(fd))
{
    struct stat status = {};
    if (fstat(fd_.get(), &status) != 0 ||
        pread(fd_.get(), &header_, sizeof(header_), 0) != sizeof(header_) ||
        header_.magic != MEMWEIR_RING_MAGIC) {
        throw Error(printable(name) + " is not a program's ring file",
                    "they are " MEMWEIR_RING_DIR "/" MEMWEIR_RING_PREFIX
                    "*; 'memweirctl trace dump' reads recordings");
    }
    if (header_.version != MEMWEIR_RING_VERSION) {
        throw Error(printable(name) + " has rings of version " + std::to_string(header_.version),
                    "use the memweirctl that came with the program's libmemweir-trace");
    }
    const std::uint64_t size = sizeof(memweir_header) + std::uint64_t{header_.rings} *
                                                            header_.blocks * sizeof(memweir_block);
    if (header_.rings > MEMWEIR_MAX_RINGS || !std::has_single_bit(header_.blocks) ||
        header_.blocks < MEMWEIR_MIN_BLOCKS || header_.blocks > MEMWEIR_MAX_BLOCKS ||
        size != static_cast<std::uint64_t>(status.st_size) || size > SIZE_MAX / 2) {
        throw Error(printable(name) + " is damaged: its header does not fit its size");
    }
    cursors_.resize(header_.rings);
    size_ = size;
    const void* map = mmap(nullptr, size_, PROT_READ, MAP_SHARED, fd_.get(), 0);
    if (map == MAP_FAILED) {
        throw SystemError("map " + printable(name), errno);
    }
    map_ = static_cast<const memweir_header*>(map);
}

RingFile::~RingFile()
{
    munmap(const_cast<memweir_header*>(map_), size_);
}

const memweir_block& RingFile::block(std::uint32_t ring, std::uint32_t sequence) const
{
    const auto* blocks = reinterpret_cast<const memweir_block*>(map_ + 1);
    return blocks[std::size_t{ring} * header_.blocks + sequence / 2 % header_.blocks];
}

// 0 if the ring is empty.
std::uint32_t RingFile::oldest_block(std::uint32_t ring) const
{
    std::uint32_t oldest = 0;
    // Only one block at a time is being begun.
    if (load(block(ring, 1).sequence) == 0 && load(block(ring, 3).sequence) == 0) {
        return 0;
    }
    for (std::uint32_t index = 0; index < header_.blocks; ++index) {
        const std::uint32_t sequence = load(block(ring, index * 2).sequence);
        if (sequence % (header_.blocks * 2) == index * 2 + 1 &&
            (oldest == 0 || static_cast<std::int32_t>(sequence - oldest) < 0)) {
            oldest = sequence;
        }
    }
    return oldest;
}

// False if the writer has overwritten it.
bool RingFile::read_block(std::uint32_t ring, const Emit& emit)
{
    Cursor& cursor = cursors_[ring];
    const memweir_block& shared = block(ring, cursor.sequence);
    if (load(shared.sequence) != cursor.sequence) {
        return false;
    }
    const std::uint32_t used = load(shared.used);
    const bool sane = used >= cursor.words && used <= MEMWEIR_BLOCK_WORDS;
    const std::size_t size = sane ? (used - cursor.words) * sizeof(std::uint64_t) : 0;
    char copy[sizeof(shared.word)];
    std::memcpy(copy, shared.word + cursor.words, size);
    SliceHeader header;
    header.tid = load(shared.tid);
    std::memcpy(header.thread_name, shared.thread_name, sizeof(header.thread_name));
    const std::uint64_t first_event =
        *static_cast<const volatile std::uint64_t*>(&shared.first_event);
    std::atomic_thread_fence(std::memory_order_acquire);
    if (load(shared.sequence) != cursor.sequence) {
        return false;
    }

    if (cursor.words == 0) {
        header.lost = first_event - std::min(first_event, cursor.events);
        cursor.events = first_event;
    }
    std::string_view rest(copy, size);
    while (!take_record(rest).empty()) {
        ++cursor.events;
    }
    damaged_ |= !sane || !rest.empty();
    cursor.words = sane ? used : cursor.words;
    header.bytes = size - rest.size();
    if (header.bytes != 0 || header.lost != 0) {
        emit(header, {copy, size - rest.size()});
    }
    return true;
}

void RingFile::read_ring(std::uint32_t ring, const Emit& emit)
{
    Cursor& cursor = cursors_[ring];
    // A writer may be faster than we are: leave after one lap, or a few fresh starts.
    for (std::uint32_t laps = 0, blocks = 0; laps < 4 && blocks <= header_.blocks;) {
        if (cursor.sequence == 0) {
            cursor = {oldest_block(ring), 0, cursor.events};
            if (cursor.sequence == 0) {
                return;
            }
        }
        // Asked first: once the next block is begun, this one has all its records.
        const std::uint32_t next = cursor.sequence + 2;
        const bool whole = load(block(ring, next).sequence) == next;
        if (!read_block(ring, emit)) {
            cursor.sequence = 0;
            ++laps;
        } else if (whole) {
            cursor = {next, 0, cursor.events};
            ++blocks;
        } else {
            return;
        }
    }
}

void RingFile::read(const Emit& emit)
{
    const CutGuard guard(map_, size_);
    for (std::uint32_t ring = 0; ring < header_.rings; ++ring) {
        read_ring(ring, emit);
    }
    const std::uint32_t dropped = load(map_->dropped);
    if (CutGuard::was_cut()) {
        damaged_ = true;
        dropped_ = 0;
    } else if (dropped != dropped_) {
        emit({.lost = dropped - dropped_}, {});
        dropped_ = dropped;
    }
}

std::vector<memweir_object> RingFile::objects() const
{
    std::uint32_t count = 0;
    if (pread(fd_.get(), &count, sizeof(count), offsetof(memweir_header, objects)) < 0) {
        return {};
    }
    std::vector<memweir_object> objects(std::min<std::uint32_t>(count, MEMWEIR_MAX_OBJECTS));
    const ssize_t size = pread(fd_.get(), objects.data(), objects.size() * sizeof(memweir_object),
                               offsetof(memweir_header, object));
    objects.resize(std::max<ssize_t>(size, 0) / sizeof(memweir_object));
    return objects;
}

bool RingFile::writer_runs() const
{
    return flock(fd_.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool RingFile::exited() const
{
    std::uint32_t flag = 0;
    return pread(fd_.get(), &flag, sizeof(flag), offsetof(memweir_header, exited)) > 0 && flag == 1;
}

} // namespace memweir::app
