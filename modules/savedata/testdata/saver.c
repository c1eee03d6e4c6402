// Checks that its save is whole, prints its number, and then saves again and again until it is killed.
// It prints "step" after each call that may change the disk, and "saved N" when save N has been committed.
#include "check.h"

int sceSaveDataInitialize3(void *), sceSaveDataMount3(void *, void *), sceSaveDataUmount2(u32, const char *), sceSaveDataCommit(void *);
int sceSaveDataSetParam(const char *, u32, void *, size_t), sceSaveDataGetParam(const char *, u32, void *, size_t, size_t *);

enum { READ_ONLY = 1, READ_WRITE = 2, OR_CREATE = 0x20, USER_PARAM = 4, NOT_FOUND = 0x809f0008u, WORDS = 8192, FILES = 3 };

static const char *const paths[FILES] = {"/savedata0/a", "/savedata0/b", "/savedata0/c"};
static u32 data[WORDS + 1];

static void say(const char *what, u32 number) {
    char line[40];
    sceKernelWrite(1, line, snprintf(line, sizeof line, "%s %u\n", what, number));
}

static void require(int good, const char *what, u32 detail) {
    if (good) return;
    say(what, detail);
    exit(1);
}

static u32 mount(u32 mode) {
    u64 args[10] = {0x10000000, (u64)"slot", 96, 0, mode}, result[8];
    return sceSaveDataMount3(args, result);
}

static u32 load(void) {
    u32 number = 0, status = mount(READ_ONLY);
    if (status == NOT_FOUND) return 0;
    require(status == 0, "refused", status);
    sceSaveDataGetParam("/savedata0", USER_PARAM, &number, 4, 0);
    for (int f = 0; f < FILES; f++) {
        int fd = sceKernelOpen(paths[f], 0, 0);
        require(sceKernelRead(fd, data, sizeof data) == 4 * WORDS, "torn: the size of file", f);
        for (int i = 0; i < WORDS; i++) require(data[i] == number, "torn: the content of file", f);
        sceKernelClose(fd);
    }
    sceSaveDataUmount2(0, "/savedata0");
    return number;
}

static void write_all(u32 number) {
    for (int i = 0; i < WORDS; i++) data[i] = number;
    for (int f = 0; f < FILES; f++) {
        int fd = sceKernelOpen(paths[f], 0x601, 0666);
        sceKernelWrite(fd, data, 2 * WORDS);
        say("step", number);
        sceKernelWrite(fd, data, 2 * WORDS);
        sceKernelClose(fd);
    }
    sceSaveDataSetParam("/savedata0", USER_PARAM, &number, 4);
    say("step", number);
}

int main(void) {
    sceSaveDataInitialize3(0);
    u32 number = load();
    say("found", number);
    for (;;) {
        u64 transaction[5] = {0};
        u32 status = mount(READ_WRITE | OR_CREATE);
        require(status == 0, "refused", status);
        write_all(++number);
        require(sceSaveDataCommit(transaction) == 0, "commit failed", number);
        say("saved", number);
        // A test that leaves standard input open holds the title here, with the save mounted.
        sceKernelRead(0, data, 1);
        write_all(++number);
        require(sceSaveDataUmount2(0, "/savedata0") == 0, "unmount failed", number);
        say("saved", number);
    }
}
