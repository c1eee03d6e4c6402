// Raw system calls with FreeBSD's numbers, in the image and in generated code, and INT 0x41.
#include "check.h"
int getpid(void), *__error(void);
void *mmap(void *, size_t, int, int, int, long);

static int carry;
static long raw(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall" : "+a"(number), "=@ccc"(carry) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
}

int main(int argc, char **argv) {
    if (argc > 1) return raw(59, 0, 0, 0, 0, 0, 0);
    CHECK(raw(20, 0, 0, 0, 0, 0, 0), getpid());
    CHECK(raw(4, 1, (long)"raw\n", 4, 0, 0, 0), 4);
    CHECK(carry, 0);

    *__error() = 77;
    CHECK(raw(5, (long)"/app0/absent", 0, 0, 0, 0, 0), 2);
    CHECK(carry, 1);
    CHECK(*__error(), 77);
    u32 magic = 0;
    long fd = raw(5, (long)"/app0/eboot.bin", 0, 0, 0, 0, 0), now[2] = {0};
    CHECK(raw(3, fd, (long)&magic, 4, 0, 0, 0), 4);
    CHECK(magic, 0xeef51454);
    CHECK(raw(6, fd, 0, 0, 0, 0, 0), 0);
    CHECK(raw(232, 0, (long)now, 0, 0, 0, 0), 0);
    CHECK(now[0] > 1600000000, 1);

    void *code = (void *)raw(477, 0, 0x4000, 7, 0x1002, -1, 0);
    CHECK(carry, 0);
    memcpy(code, "\xb8\x14\0\0\0\x0f\x05\xc3", 8); // to Linux, 20 is writev
    CHECK(((long (*)(void))code)(), getpid());

    __asm__ volatile("int $0x41");
    return verdict();
}
