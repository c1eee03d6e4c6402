// The shim that sits in front of Go's signal handlers.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "native.h"

enum { WRITE_FAULT = 2, FETCH_FAULT = 16, PAGE_FAULT = 14, X87_FAULT = 16, SAVED_REGISTERS = REG_EFL + 1, XSAVE_SIZE_OFFSET = 480, PLAIN_FLAGS = 0x202 };

struct trap { int32_t signal, code; uint64_t address, error; };
struct kernel_action { void (*handler)(int, siginfo_t *, void *); uint64_t flags, restorer, mask; };

static struct layout layout;
static void (*go_handlers[NSIG])(int, siginfo_t *, void *);

static uint64_t *word(char *context, uint64_t offset) { return (uint64_t *)(context + offset); }

static int is_guest(uint64_t address) { return address >= guest_bottom && address < guest_top; }

static int is_fault(int signal, siginfo_t *info) {
    return info->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGTRAP ||
                                 signal == SIGSYS);
}

// Returns the context of the guest thread that the signal stopped, if it stopped one.
static char *guest_context(int fault, uint64_t sp) {
    char *context;
    __asm__ volatile("rdgsbase %0" : "=r"(context));
    if (is_guest(sp)) return context;
    if (!fault || !context) return 0;
    // A guest with a wild stack pointer. GS can outlive its context, so see first that it is still mapped.
    return !pages_touch((uint64_t)context, 1) && *word(context, layout.os_thread) == (uint64_t)pthread_self() ? context : 0;
}

// Saves the guest whole, and makes the signal look like a return from the gate.
static void leave_guest(char *context, int signal, siginfo_t *info, mcontext_t *machine) {
    greg_t *registers = machine->gregs;
    *(struct trap *)(context + layout.trap) = (struct trap){signal, info->si_code, (uint64_t)info->si_addr, registers[REG_ERR]};
    memcpy(context + layout.registers, registers, SAVED_REGISTERS * sizeof *registers);
    uint32_t size = *(uint32_t *)((char *)machine->fpregs + XSAVE_SIZE_OFFSET);
    memcpy(context + layout.xsave, machine->fpregs, size < layout.xsave_size ? size : layout.xsave_size);
    *word(context, layout.os_thread) = 0;
    registers[REG_RSP] = *word(context, layout.host_sp);
    registers[REG_RBP] = *word(context, layout.host_bp);
    registers[REG_RIP] = layout.stopped;
    registers[REG_EFL] = PLAIN_FLAGS;
}

// An x87 exception is raised by the next x87 instruction, which may be the gate's change of control word. Masking it lets
// that go on. Its flag stays, so it is pending again once the guest has its own control word back.
static void defer_x87_exception(mcontext_t *machine) {
    enum { ALL_MASKS = 0x3f, PENDING = 0x8080 };
    machine->fpregs->cwd |= ALL_MASKS;
    machine->fpregs->swd &= ~PENDING;
}

static void shim(int signal, siginfo_t *info, void *user) {
    mcontext_t *machine = &((ucontext_t *)user)->uc_mcontext;
    uint64_t address = (uint64_t)info->si_addr;
    int fault = is_fault(signal, info), saved_errno = errno;
    greg_t error = machine->gregs[REG_ERR];
    int watched = fault && signal == SIGSEGV && machine->gregs[REG_TRAPNO] == PAGE_FAULT && !(error & FETCH_FAULT) &&
                  address != (uint64_t)machine->gregs[REG_RIP] && is_guest(address) &&
                  pages_fault(address, error & WRITE_FAULT, is_guest(machine->gregs[REG_RSP]));
    char *context = watched ? 0 : guest_context(fault, machine->gregs[REG_RSP]);
    errno = saved_errno;
    if (context) leave_guest(context, signal, info, machine);
    else if (fault && signal == SIGFPE && machine->gregs[REG_TRAPNO] == X87_FAULT) return defer_x87_exception(machine);
    if (!watched && !(context && fault)) go_handlers[signal](signal, info, user);
}

void shim_install(struct layout l) {
    layout = l;
    // The raw call keeps Go's flags and restorer, and reaches the signals that glibc hides.
    for (int signal = 1; signal < NSIG; signal++) {
        struct kernel_action action;
        if (syscall(SYS_rt_sigaction, signal, 0, &action, sizeof action.mask) || (uintptr_t)action.handler <= (uintptr_t)SIG_IGN ||
            action.handler == shim)
            continue;
        go_handlers[signal] = action.handler;
        action.handler = shim;
        syscall(SYS_rt_sigaction, signal, &action, 0, sizeof action.mask);
    }
}

// SIGURG is Go's own preemption signal, which it ignores when it did not ask for one.
void shim_kick(uint64_t os_thread) { pthread_kill((pthread_t)os_thread, SIGURG); }

uint64_t thread_word(void) {
    static __thread uint64_t word __attribute__((tls_model("initial-exec")));
    uint64_t base;
    __asm__("mov %%fs:0, %0" : "=r"(base));
    return (uint64_t)&word - base;
}
