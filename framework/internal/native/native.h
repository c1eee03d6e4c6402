#include <stdint.h>

enum {
    PAGE_SHIFT_BITS = 14,
    // A page table entry: these flags, and above them the number of the backing page.
    PAGE_READ = 1, PAGE_WRITE = 2, PAGE_EXECUTE = 4, PAGE_WATCHED = 8, PAGE_HELD = 16, PAGE_FLAG_BITS = 5,
};

// The part of the address space that the guest owns.
extern const uint64_t guest_bottom;
extern uint64_t guest_top;
extern int reserve_errno;

// A mailbox carries requests for held pages, from any process. Both words are futexes.
struct mailbox { uint32_t wanted_page, releases; };

void mailbox_post(struct mailbox *, uint64_t address);
void mailbox_ask(struct mailbox *, uint64_t address);
uint64_t mailbox_take(struct mailbox *);

int pages_attach(int file, uint32_t *entries, uint32_t *stamps, uint32_t *clock, struct mailbox *);
int pages_map(uint64_t address, uint64_t size, uint64_t backing, uint32_t flags);
int pages_unmap(uint64_t address, uint64_t size);
int pages_protect(uint64_t address, uint64_t size, uint32_t flags);
int pages_watch(uint64_t address, uint64_t size);
int pages_touch(uint64_t address, uint64_t size);
int pages_hold(uint64_t address, uint64_t size);
void pages_release(uint64_t address, uint64_t size);
int pages_fault(uint64_t address, int write, int preemptible);

// Where the signal shim finds things: offsets within a thread's context, and one address.
struct layout { uint64_t host_sp, host_bp, os_thread, trap, registers, xsave, xsave_size, stopped; };

void shim_install(struct layout);
uint64_t thread_word(void);
void shim_kick(uint64_t os_thread);
