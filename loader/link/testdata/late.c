// Loads, uses and unloads PRX files while another thread is running.
#include "check.h"
int sceKernelLoadStartModule(const char *, size_t, const void *, u32, void *, int *);
int sceKernelStopUnloadModule(int, size_t, const void *, u32, void *, int *), sceKernelDlsym(int, const char *, void *);
int sceKernelGetModuleList(int *, size_t, size_t *), dlclose(void *);
void *dlopen(const char *, int), *dlsym(void *, const char *);
char *dlerror(void);
void _sceKernelSetThreadAtexitCount(int (*)(int)), _sceKernelSetThreadAtexitReport(void (*)(int));
int distant_answer(void); // in a folder that is not searched at boot
enum { ENOENT = 0x80020002, ESRCH = 0x80020003, ENOEXEC = 0x80020008, EFAULT = 0x8002000e, EBUSY = 0x80020010 };

static int (*volatile count)(void), (*volatile fixed_count)(void);

static void *waiter(void *unused) {
    while (!fixed_count) sceKernelUsleep(100);
    CHECK(count(), 101);
    CHECK(count(), 102);
    CHECK(fixed_count(), 501);
    return 0;
}

static size_t loaded(void) {
    int handles[16];
    size_t n = 0;
    RETURNS(sceKernelGetModuleList(handles, 16, &n), 0);
    return n;
}

static void *symbol(int handle, const char *name) {
    void *address = 0;
    RETURNS(sceKernelDlsym(handle, name, &address), 0);
    return address;
}

static int reported;
static int one_pending(int handle) { return 1; }
static void report(int handle) { reported = handle; }

int main(void) {
    void *thread, *none;
    int result = -1;
    RETURNS(scePthreadCreate(&thread, 0, waiter, 0, "waiter"), 0);
    CHECK(loaded(), 1);

    int plugin = sceKernelLoadStartModule("/app0/SCE_MODULE/Plugin.prx", 4, "one", 0, 0, &result);
    CHECK(plugin > 0, 1);
    CHECK(result, 4);
    CHECK(loaded(), 3);
    int fixed = sceKernelLoadStartModule("fixed.prx", 0, 0, 0, 0, 0);
    count = symbol(plugin, "plugin_count");
    fixed_count = symbol(fixed, "fixed_count");
    RETURNS(scePthreadJoin(thread, 0), 0);
    CHECK(count(), 101);
    CHECK(fixed_count(), 501);
    CHECK(*(int *)symbol(plugin, "plugin_calls"), 101);
    RETURNS(scePthreadCreate(&thread, 0, waiter, 0, "newer"), 0);
    RETURNS(scePthreadJoin(thread, 0), 0);

    // A second load only counts; the last unload stops it and what only it needed.
    CHECK(sceKernelLoadStartModule("/app0/sce_module/plugin.prx", 0, 0, 0, 0, &result), plugin);
    RETURNS(sceKernelStopUnloadModule(plugin, 0, 0, 0, 0, 0), 0);
    CHECK(count(), 102);
    RETURNS(sceKernelStopUnloadModule(plugin, 4, "two", 0, 0, &result), 0);
    CHECK(result, 9);
    RETURNS(sceKernelStopUnloadModule(fixed, 0, 0, 0, 0, 0), 0);
    CHECK(loaded(), 1);
    RETURNS(sceKernelDlsym(plugin, "plugin_count", &none), ESRCH);
    RETURNS(sceKernelStopUnloadModule(plugin, 0, 0, 0, 0, 0), ESRCH);

    // Loaded again, they start afresh.
    void *handle = dlopen("sce_module/fixed.prx", 2);
    CHECK(((int (*)(void))dlsym(handle, "fixed_count"))(), 501);
    CHECK(dlerror(), 0);
    CHECK(dlsym(handle, "absent"), 0);
    CHECK(strcmp(dlerror(), "Undefined symbol \"absent\""), 0);
    CHECK(dlerror(), 0);
    CHECK(dlsym((void *)-2, "fixed_count"), dlsym(handle, "fixed_count"));
    RETURNS(dlclose(handle), 0);
    RETURNS(dlclose(handle), -1);
    plugin = sceKernelLoadStartModule("plugin.prx", 6, "three", 0, 0, 0);
    CHECK(((int (*)(void))symbol(plugin, "plugin_count"))(), 101);
    RETURNS(sceKernelDlsym(plugin, "absent", &none), ESRCH);

    _sceKernelSetThreadAtexitCount(one_pending);
    _sceKernelSetThreadAtexitReport(report);
    RETURNS(sceKernelStopUnloadModule(plugin, 0, 0, 0, 0, 0), EBUSY);
    CHECK(reported, plugin);

    CHECK(sceKernelLoadStartModule("/app0/Media/Modules/distant.prx", 0, 0, 0, 0, 0) > 0, 1);
    CHECK(distant_answer(), 42);

    int system = sceKernelLoadStartModule("/system/common/lib/libkernel.sprx", 0, 0, 0, 0, 0);
    CHECK(symbol(system, "sceKernelUsleep"), sceKernelUsleep);
    RETURNS(sceKernelDlsym(system, "absent", &none), ESRCH);

    RETURNS(sceKernelLoadStartModule("/app0/absent.prx", 0, 0, 0, 0, 0), ENOENT);
    RETURNS(sceKernelLoadStartModule("/app0/sce_sys/param.json", 0, 0, 0, 0, 0), ENOEXEC);
    RETURNS(sceKernelLoadStartModule(0, 0, 0, 0, 0, 0), EFAULT);
    return verdict();
}
