// Changes to guest mappings. They are in C because the signal shim shares their lock: a goroutine
// that held it could be stopped for a collection that waits on the faulting thread.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "native.h"

#define NO_ACCESS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

const uint64_t guest_bottom = 1ul << 32;
#ifdef CALIBAN_RACE
uint64_t guest_top = 0xC0ul << 32; // the race detector keeps Go's heap from here up
#else
uint64_t guest_top = 1ul << 40;
#endif
int reserve_errno;

// This runs before the Go runtime, whose heap would otherwise sometimes land in the guest's range.
__attribute__((constructor)) static void reserve(void) {
    if (mmap((void *)guest_bottom, guest_top - guest_bottom, PROT_NONE, NO_ACCESS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        reserve_errno = errno;
}

static int file;
static uint32_t *entries, *stamps, *ticks;
static struct mailbox *mailbox;
static char busy;

static void lock(void) {
    while (__atomic_test_and_set(&busy, __ATOMIC_ACQUIRE)) sched_yield();
}

static int unlock(int failed) {
    int error = failed ? errno : 0;
    __atomic_clear(&busy, __ATOMIC_RELEASE);
    return error;
}

static uint64_t page_of(uint64_t address) { return address >> PAGE_SHIFT_BITS; }

static int host_protection(uint32_t entry) {
    if (entry & PAGE_HELD) return PROT_NONE;
    return (entry & PAGE_READ ? PROT_READ : 0) | (entry & PAGE_EXECUTE ? PROT_EXEC : 0) |
           ((entry & (PAGE_WRITE | PAGE_WATCHED)) == PAGE_WRITE ? PROT_WRITE : 0);
}

static int protect(uint64_t first, uint64_t end, uint32_t entry) {
    return mprotect((void *)(first << PAGE_SHIFT_BITS), (end - first) << PAGE_SHIFT_BITS, host_protection(entry));
}

static void stamp(uint64_t first, uint64_t end) {
    uint32_t now = __atomic_add_fetch(ticks, 1, __ATOMIC_SEQ_CST);
    for (uint64_t page = first; page < end; page++) stamps[entries[page] >> PAGE_FLAG_BITS] = now;
    __atomic_add_fetch(ticks, 1, __ATOMIC_SEQ_CST); // for a watcher that looked in between
}

int pages_attach(int f, uint32_t *e, uint32_t *s, uint32_t *c, struct mailbox *m) {
    lock();
    file = f, entries = e, stamps = s, ticks = c, mailbox = m;
    return unlock(mmap((void *)guest_bottom, guest_top - guest_bottom, PROT_NONE, NO_ACCESS | MAP_FIXED, -1, 0) == MAP_FAILED);
}

int pages_map(uint64_t address, uint64_t size, uint64_t backing, uint32_t flags) {
    lock();
    if (mmap((void *)address, size, host_protection(flags), MAP_SHARED | MAP_FIXED, file, backing) == MAP_FAILED) return unlock(1);
    for (uint64_t i = 0; i < page_of(size); i++) entries[page_of(address) + i] = (page_of(backing) + i) << PAGE_FLAG_BITS | flags;
    stamp(page_of(address), page_of(address + size)); // a new alias is unwatched, so watchers must look again
    return unlock(0);
}

int pages_unmap(uint64_t address, uint64_t size) {
    lock();
    if (mmap((void *)address, size, PROT_NONE, NO_ACCESS | MAP_FIXED, -1, 0) == MAP_FAILED) return unlock(1);
    for (uint64_t page = page_of(address); page < page_of(address + size); page++) entries[page] = 0;
    __atomic_add_fetch(ticks, 1, __ATOMIC_SEQ_CST);
    return unlock(0);
}

int pages_protect(uint64_t address, uint64_t size, uint32_t flags) {
    uint64_t first = page_of(address), end = page_of(address + size);
    lock();
    stamp(first, end);
    for (uint64_t next; first < end; first = next) {
        uint32_t held = entries[first] & PAGE_HELD;
        for (next = first + 1; next < end && (entries[next] & PAGE_HELD) == held; next++) {}
        if (protect(first, next, flags | held)) return unlock(1);
        for (uint64_t page = first; page < next; page++) entries[page] = entries[page] >> PAGE_FLAG_BITS << PAGE_FLAG_BITS | flags | held;
    }
    return unlock(0);
}

static uint32_t flags_of(uint64_t page) { return entries[page] & ((1 << PAGE_FLAG_BITS) - 1); }

// Flips the watch on the writable pages whose watch is in state "from", a run of like pages at a time.
static int flip(uint64_t first, uint64_t end, uint32_t from) {
    for (uint64_t next; first < end; first = next) {
        uint32_t flags = flags_of(first);
        for (next = first + 1; next < end && flags_of(next) == flags; next++) {}
        if ((flags & (PAGE_WRITE | PAGE_WATCHED)) != (PAGE_WRITE | from)) continue;
        if (from) stamp(first, next);
        if (protect(first, next, flags ^ PAGE_WATCHED)) return 1;
        for (uint64_t page = first; page < next; page++) entries[page] ^= PAGE_WATCHED;
    }
    return 0;
}

int pages_watch(uint64_t address, uint64_t size) {
    uint64_t first = page_of(address), end = page_of(address + size - 1) + 1;
    lock();
    int failed = flip(first, end, 0);
    if (failed) stamp(first, end); // what cannot be watched always counts as written
    return unlock(failed);
}

// Lets writes through to watched pages and records them. It fails unless the first page is writable.
int pages_touch(uint64_t address, uint64_t size) {
    uint64_t first = page_of(address), end = page_of(address + size - 1) + 1;
    lock();
    errno = EFAULT;
    if (!entries || !(entries[first] & PAGE_WRITE)) return unlock(1);
    if (!flip(first, end, PAGE_WATCHED)) return unlock(0);
    // The kernel is out of mappings. Releasing the whole watched run needs no new one.
    while (entries[first - 1] & PAGE_WATCHED) first--;
    while (end < page_of(guest_top) && entries[end] & PAGE_WATCHED) end++;
    return unlock(flip(first, end, PAGE_WATCHED));
}

// Flips the hold on the mapped pages whose hold is in state "from".
static int flip_hold(uint64_t first, uint64_t end, uint32_t from) {
    for (uint64_t next; first < end; first = next) {
        uint32_t flags = flags_of(first), mapped = entries[first] != 0;
        for (next = first + 1; next < end && flags_of(next) == flags && (entries[next] != 0) == mapped; next++) {}
        if (!mapped || (flags & PAGE_HELD) != from) continue;
        if (protect(first, next, flags ^ PAGE_HELD)) return 1;
        for (uint64_t page = first; page < next; page++) entries[page] ^= PAGE_HELD;
    }
    return 0;
}

int pages_hold(uint64_t address, uint64_t size) {
    lock();
    return unlock(flip_hold(page_of(address), page_of(address + size), 0));
}

void pages_release(uint64_t address, uint64_t size) {
    lock();
    unlock(flip_hold(page_of(address), page_of(address + size - 1) + 1, PAGE_HELD));
    __atomic_add_fetch(&mailbox->releases, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &mailbox->releases, FUTEX_WAKE, INT_MAX);
}

void mailbox_post(struct mailbox *m, uint64_t address) {
    __atomic_store_n(&m->wanted_page, page_of(address), __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &m->wanted_page, FUTEX_WAKE, 1);
}

// Asks for a page, and waits a moment for any to be released. Another request may replace this one, so the caller tries again.
void mailbox_ask(struct mailbox *m, uint64_t address) {
    uint32_t releases = __atomic_load_n(&m->releases, __ATOMIC_SEQ_CST);
    mailbox_post(m, address);
    syscall(SYS_futex, &m->releases, FUTEX_WAIT, releases, &(struct timespec){.tv_nsec = 1000000});
}

uint64_t mailbox_take(struct mailbox *m) {
    uint32_t page;
    while (!(page = __atomic_exchange_n(&m->wanted_page, 0, __ATOMIC_SEQ_CST))) syscall(SYS_futex, &m->wanted_page, FUTEX_WAIT, 0, 0);
    return (uint64_t)page << PAGE_SHIFT_BITS;
}

// Tells whether an access that has faulted should be tried again: its page was only watched or held.
//
// A held page takes Go code to release, so this must not wait for it: a collection may be waiting for this
// thread. It faults again instead, and can be preempted in between. The runtime's own code cannot be, but
// gets here only with a slice from before the hold. Rather than hang, it takes the page as it is in the end.
int pages_fault(uint64_t address, int write, int preemptible) {
    enum { PATIENCE = 20000 };
    static uint32_t fruitless;
    lock();
    uint32_t flags = entries ? flags_of(page_of(address)) : 0;
    unlock(0);
    if (!(flags & (write ? PAGE_WRITE : PAGE_READ))) return 0;
    if (!(flags & PAGE_HELD)) return !write || !pages_touch(address, 1);
    uint32_t releases = mailbox->releases;
    mailbox_ask(mailbox, address);
    if (releases != mailbox->releases) fruitless = 0;
    else if (!preemptible && ++fruitless > PATIENCE) fruitless = 0, pages_release(address, 1);
    return 1;
}
