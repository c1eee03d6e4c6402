// Two threads hand over through kernel semaphores, with libkernel's threads and mutexes beside them.
#include "check.h"
int sceKernelCreateSema(u64 *, const char *, u32, int, int, void *), sceKernelDeleteSema(u64);
int sceKernelWaitSema(u64, int, u32 *), sceKernelSignalSema(u64, int), sceKernelPollSema(u64, int);
int scePthreadMutexLock(void **), scePthreadMutexUnlock(void **), fflush(void *);
enum { ROUNDS = 200, TIMED_OUT = 0x8002003c, BUSY = 0x80020010 };
static u64 ping, pong;
static void *mutex;
static int count;

static void *partner(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        sceKernelWaitSema(ping, 1, 0);
        scePthreadMutexLock(&mutex);
        count++;
        scePthreadMutexUnlock(&mutex);
        sceKernelSignalSema(pong, 1);
    }
    return 0;
}

int main(int argc, char **argv) {
    void *thread;
    u32 microseconds = 1000;
    RETURNS(sceKernelCreateSema(&ping, "ping", 1, 0, 1, 0), 0);
    RETURNS(sceKernelCreateSema(&pong, "pong", 1, 0, 1, 0), 0);
    if (argc > 1) {
        printf("waiting\n");
        fflush(0);
        sceKernelWaitSema(ping, 1, 0);
    }
    RETURNS(sceKernelPollSema(ping, 1), BUSY);
    RETURNS(sceKernelWaitSema(ping, 1, &microseconds), TIMED_OUT);
    RETURNS(scePthreadCreate(&thread, 0, partner, 0, "partner"), 0);
    int wrong = 0;
    for (int i = 1; i <= ROUNDS; i++) wrong |= sceKernelSignalSema(ping, 1) | sceKernelWaitSema(pong, 1, 0) | (count != i);
    CHECK(wrong, 0);
    RETURNS(scePthreadJoin(thread, 0), 0);
    RETURNS(sceKernelDeleteSema(ping), 0);
    return verdict();
}
