// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/collector.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/format/sites.h"
#include "trace/record/ring_file.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memweir::app {
namespace {

constexpr Bytes batch_size = MiB;
constexpr std::string_view nul("\0", 1);

// Opens nothing but a regular file: opening a device may do things.  `status` is that file's.
UniqueFd open_regular(int folder, const std::string& path, int flags, struct stat& status)
{
    const UniqueFd place(openat(folder, path.c_str(), O_PATH | O_CLOEXEC | flags));
    if (!place || fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return UniqueFd();
    }
    const std::string link = "/proc/self/fd/" + std::to_string(place.get());
    return UniqueFd(open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

// The path comes from the ring, so we read only what the ring's owner could.
std::optional<std::string> sites_at(const std::string& path, const std::string& build_id,
                                    uid_t owner)
{
    struct stat status = {};
    const UniqueFd fd = open_regular(AT_FDCWD, path, 0, status);
    if (!fd || (owner != geteuid() && owner != status.st_uid && (status.st_mode & S_IROTH) == 0)) {
        return std::nullopt;
    }
    try {
        Binary binary = read_binary(fd.get(), path);
        return binary.build_id == build_id ? std::move(binary.sites) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt; // the decoder says what it lacks
    }
}

} // namespace

struct Collector::Process {
    Process(UniqueFd fd, const std::string& name) : rings(std::move(fd), name) {}

    RingFile rings;
    uid_t owner = 0;
    std::uint32_t number = 0;
    std::optional<std::size_t> objects_sent;
};

std::string ring_folder()
{
    const char* chosen = std::getenv("MEMWEIR_TRACE_DIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : MEMWEIR_RING_DIR;
}

Collector::Collector(const std::string& folder_or_file, std::string root)
    : path_(folder_or_file), root_(std::move(root))
{
    if (is_regular_file(path_)) {
        add(path_, open_file(path_, O_RDONLY));
        return;
    }
    folder_ = open_file(path_, O_RDONLY | O_DIRECTORY);
    // Tells programs to leave their rings when they exit.  They lock it for a moment to find out.
    for (int tries = 0; flock(folder_.get(), LOCK_SH | LOCK_NB) != 0; ++tries) {
        if (tries == 100) {
            warnings_.push_back(printable(path_) + " is locked: short programs may be missed");
            break;
        }
        usleep(1000);
    }
}

Collector::~Collector() = default;

void Collector::add(const std::string& name, UniqueFd fd)
{
    struct stat status = {};
    fstat(fd.get(), &status);
    // Reading the holes of a file in tmpfs would fill them, at our expense.  A user's copy may have
    // some.
    if ((folder_ || !root_.empty()) && status.st_blocks * 512 < status.st_size) {
        throw Error(printable(name) + " is damaged: it has holes");
    }
    auto process = std::make_unique<Process>(std::move(fd), name);
    process->owner = status.st_uid;
    process->number = ++count_;
    processes_[name] = std::move(process);
}

void Collector::scan()
{
    const std::vector<std::string> names = list_directory(path_);
    std::size_t open_files = 0;
    for (auto entry = processes_.begin(); entry != processes_.end();) {
        open_files += entry->second ? 1 : 0;
        const bool gone =
            !entry->second && !std::binary_search(names.begin(), names.end(), entry->first);
        entry = gone ? processes_.erase(entry) : std::next(entry);
    }
    for (const std::string& name : names) {
        if (!name.starts_with(MEMWEIR_RING_PREFIX) || processes_.contains(name)) {
            continue;
        }
        struct stat status = {};
        UniqueFd fd = open_regular(folder_.get(), name, O_NOFOLLOW, status);
        if (!fd || !RingFile::is_ready(fd.get())) {
            continue;
        }
        processes_[name] = nullptr;
        try {
            if (open_files >= most_files) {
                throw Error(printable(name) + " is left out: 256 programs are being read");
            }
            add(name, std::move(fd));
            ++open_files;
        } catch (const Error& error) {
            warnings_.emplace_back(error.what());
        }
    }
}

void Collector::describe(Process& process, Receiver& receiver)
{
    const std::vector<memweir_object> objects = process.rings.objects();
    if (process.objects_sent && objects.size() <= *process.objects_sent) {
        return;
    }
    process.objects_sent = objects.size();
    std::vector<std::string> note{"process", std::to_string(process.number),
                                  std::to_string(process.rings.pid()),
                                  std::to_string(process.rings.long_size())};
    for (const memweir_object& object : objects) {
        const std::string build_id =
            to_hex({reinterpret_cast<const char*>(object.build_id),
                    std::min<std::size_t>(object.build_id_size, sizeof(object.build_id))});
        const std::string path(bounded(object.path));
        const std::string& key = build_id.empty() ? path : build_id;
        if (!sites_sent_.contains(key)) {
            if (const auto sites = sites_at(root_ + path, build_id, process.owner)) {
                receiver.take_note(join({"sites", key, *sites}, nul));
                sites_sent_.insert(key);
            }
        }
        note.insert(note.end(), {build_id, path});
    }
    receiver.take_note(join(note, nul));
}

// Without a receiver, the events are dropped.
void Collector::drain(const std::string& name, Process& process, Receiver* receiver)
{
    std::string batch;
    const auto send = [&] {
        // Only now: a library is listed before its first event is written.
        describe(process, *receiver);
        receiver->take_batch(std::exchange(batch, {}));
    };
    const bool was_damaged = process.rings.damaged();
    process.rings.read([&](SliceHeader header, std::string_view records) {
        if (receiver != nullptr) {
            header.process = process.number;
            batch.append(reinterpret_cast<const char*>(&header), sizeof(header)).append(records);
            if (batch.size() >= batch_size) {
                send();
            }
        }
    });
    if (!batch.empty()) {
        send();
    }
    if (!was_damaged && process.rings.damaged()) {
        warnings_.push_back(printable(name) + " is damaged: some of its events are missing");
    }
}

void Collector::skip_history()
{
    scan();
    for (auto& [name, process] : processes_) {
        if (process) {
            drain(name, *process, nullptr);
        }
    }
}

void Collector::poll(Receiver& receiver)
{
    if (folder_) {
        scan();
    }
    for (auto& [name, process] : processes_) {
        if (!process) {
            continue;
        }
        const bool runs = process->rings.writer_runs();
        drain(name, *process, &receiver);
        if (runs) {
            continue;
        }
        if (remove_after_crash || (folder_ && process->rings.exited())) {
            unlinkat(folder_ ? folder_.get() : AT_FDCWD, name.c_str(), 0);
        }
        process.reset();
    }
}

bool Collector::any_runs() const
{
    return std::any_of(processes_.begin(), processes_.end(),
                       [](const auto& entry) { return entry.second != nullptr; });
}

} // namespace memweir::app
