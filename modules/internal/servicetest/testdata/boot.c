// Starts as a retail title does, with only the services that it imports, and talks to itself over the loopback.
#include "check.h"

int sceRtcGetCurrentTick(u64 *), sceAppContentTemporaryDataMount2(int, char *), sceNpGetState(int, int *);
int sceMsgDialogInitialize(void), sceMsgDialogOpen(void *), sceMsgDialogUpdateStatus(void), sceMsgDialogGetResult(int *);
int sceNetSocket(const char *, int, int, int), sceNetBind(int, void *, u32), sceNetListen(int, int), sceNetAccept(int, void *, u32 *);
int *sceNetErrnoLoc(void), socket(int, int, int), connect(int, void *, u32), close(int);
int64_t read(int, void *, size_t), write(int, const void *, size_t);
int sceNpUniversalDataSystemCreateContext(int *, int, u32, u64), sceNpUniversalDataSystemCreateHandle(int *);
int sceNpUniversalDataSystemRegisterContext(int, int, u64), sceNpUniversalDataSystemPostEvent(int, int, void *, u64);
int sceNpUniversalDataSystemCreateEvent(const char *, void *, void **, void **);
int sceNpUniversalDataSystemEventPropertyObjectSetInt32(void *, const char *, int);

enum { USER = 0x10000000, ROUNDS = 500 };

static int listener;

static void *add_one(void *unused) {
    CHECK(*sceNetErrnoLoc(), 0);
    int fd = sceNetAccept(listener, 0, 0), n;
    while (read(fd, &n, sizeof n) == sizeof n) n++, write(fd, &n, sizeof n);
    return 0;
}

static void talk(void) {
    u8 address[16] = {16, 2, 0, 80, 127, 0, 0, 1};
    void *thread;
    RETURNS(sceNetListen(999, 1), 0x80410109);
    CHECK(*sceNetErrnoLoc(), 9);
    listener = sceNetSocket("", 2, 1, 0);
    RETURNS(sceNetBind(listener, address, 16), 0);
    RETURNS(sceNetListen(listener, 1), 0);
    scePthreadCreate(&thread, 0, add_one, 0, "server");
    int fd = socket(2, 1, 0), n = 0;
    RETURNS(connect(fd, address, 16), 0);
    for (int i = 0; i < ROUNDS; i++) write(fd, &n, sizeof n), read(fd, &n, sizeof n);
    CHECK(n, ROUNDS);
    close(fd);
    scePthreadJoin(thread, 0);
}

static void ask(void) {
    u64 yes_or_no[6] = {1, (u64)"Go on?"}, param[17] = {[7] = 1, [8] = (u64)yes_or_no};
    int result[11];
    RETURNS(sceMsgDialogInitialize(), 0);
    RETURNS(sceMsgDialogOpen(param), 0);
    CHECK(sceMsgDialogUpdateStatus(), 3);
    RETURNS(sceMsgDialogGetResult(result), 0);
    CHECK(result[2], 1);
}

static void unlock(void) {
    int context, handle;
    void *event, *properties;
    sceNpUniversalDataSystemCreateContext(&context, USER, 0, 0);
    sceNpUniversalDataSystemCreateHandle(&handle);
    sceNpUniversalDataSystemRegisterContext(context, handle, 0);
    sceNpUniversalDataSystemCreateEvent("_UnlockTrophy", 0, &event, &properties);
    sceNpUniversalDataSystemEventPropertyObjectSetInt32(properties, "_trophy_id", 1);
    RETURNS(sceNpUniversalDataSystemPostEvent(context, handle, event, 0), 0);
}

int main(void) {
    u64 tick;
    char point[16];
    int state;
    RETURNS(sceRtcGetCurrentTick(&tick), 0);
    CHECK(tick > 63082281600000000, 1); // 2000
    RETURNS(sceAppContentTemporaryDataMount2(1, point), 0);
    CHECK(strcmp(point, "/temp0"), 0);
    RETURNS(sceNpGetState(USER, &state), 0);
    CHECK(state, 1);
    talk();
    ask();
    unlock();
    return verdict();
}
