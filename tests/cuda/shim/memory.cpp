/* Device memory and pinned memory. */
#include <map>
#include <sys/mman.h>
#include <unistd.h>

#include "shim.h"

namespace {

constexpr size_t ALIGNMENT = 256;

/* Pages that fault lie on both sides, and the bytes end as near to the second as alignment lets. */
struct allocation {
    unsigned char *pages;
    size_t page_bytes, bytes;
};

std::map<const unsigned char *, allocation> allocations;
std::map<const unsigned char *, size_t> pinned;
size_t allocated;

size_t page() {
    return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

size_t round_up(size_t bytes, size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

void protect(const allocation &a, int access) {
    if (mprotect(a.pages, a.page_bytes, access) != 0)
        die("cannot protect device memory");
}

bool untouched(const unsigned char *from, const unsigned char *to) {
    return from == to || (*from == 0xff && memcmp(from, from + 1, to - from - 1) == 0);
}

} // namespace

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    if (call_fails())
        return cudaErrorUnknown;
    if (bytes > options.memory || allocated > options.memory - bytes)
        return cudaErrorMemoryAllocation;
    allocation a = {nullptr, round_up(bytes, page()), bytes};
    void *block =
        mmap(nullptr, a.page_bytes + 2 * page(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    a.pages = static_cast<unsigned char *>(block) + page();
    protect(a, PROT_READ | PROT_WRITE);
    memset(a.pages, 0xff, a.page_bytes);
    protect(a, PROT_NONE);
    unsigned char *start = a.pages + a.page_bytes - round_up(bytes, ALIGNMENT);
    allocations[start] = a;
    allocated += bytes;
    *memory = start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    drain();
    auto found = allocations.find(static_cast<unsigned char *>(memory));
    if (found == allocations.end())
        die("freed what is not device memory");
    munmap(found->second.pages - page(), found->second.page_bytes + 2 * page());
    allocated -= found->second.bytes;
    allocations.erase(found);
    return call_fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    if (call_fails())
        return cudaErrorUnknown;
    auto *block = new unsigned char[bytes];
    pinned[block] = bytes;
    *memory = block;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
    drain();
    if (pinned.erase(static_cast<unsigned char *>(memory)) == 0)
        die("freed what is not pinned memory");
    delete[] static_cast<unsigned char *>(memory);
    return call_fails() ? cudaErrorUnknown : cudaSuccess;
}

bool is_pinned(const void *memory) {
    const auto *byte = static_cast<const unsigned char *>(memory);
    auto found = pinned.upper_bound(byte);
    return found != pinned.begin() && (--found, byte < found->first + found->second);
}

void require_device_memory(const void *start, size_t bytes) {
    const auto *byte = static_cast<const unsigned char *>(start);
    auto found = allocations.upper_bound(byte);
    if (found == allocations.begin() ||
        (--found, byte + bytes > found->first + found->second.bytes))
        die("a copy or a matrix does not lie within one allocation of device memory");
}

void expose_device_memory() {
    for (const auto &[start, a] : allocations)
        protect(a, PROT_READ | PROT_WRITE);
}

void hide_device_memory() {
    for (const auto &[start, a] : allocations) {
        if (!untouched(a.pages, start) || !untouched(start + a.bytes, a.pages + a.page_bytes))
            die("a kernel wrote outside an allocation");
        protect(a, PROT_NONE);
    }
}
