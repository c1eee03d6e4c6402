// The process parameters, module information and tables that a title's own libc asks for.
#include "check.h"
u64 *sceKernelGetProcParam(void), *sceKernelGetSanitizerMallocReplaceExternal(void), *sceKernelGetSanitizerNewReplaceExternal(void);
int sceKernelGetModuleInfoFromAddr(void *, int, void *), sceKernelGetModuleInfoForUnwind(void *, int, void *);
int sceKernelGetModuleInfo(int, void *), sceKernelGetModuleInfoInternal(int, void *), sceKernelGetModuleList(int *, size_t, size_t *);
int sceKernelGetCompiledSdkVersion(u32 *), sceKernelIsAddressSanitizerEnabled(void), __elf_phdr_match_addr(void *, void *);
int sceSysmoduleGetModuleInfoForUnwind(void *, int, void *), helper_step(void);
extern u64 libc_param[];
enum { ESRCH = 0x80020003, ENOMEM = 0x8002000c, EFAULT = 0x8002000e, EINVAL = 0x80020016 };

static u8 info[0x200];
#define AT(type, offset) (*(type *)(info + (offset)))
static void *sized(u64 size) {
    memset(info, 0xee, sizeof info);
    AT(u64, 0) = size;
    return info;
}

int main(void) {
    u32 version;
    CHECK(sceKernelGetProcParam()[0], 0x60);
    CHECK(sceKernelGetProcParam()[7], libc_param);
    RETURNS(sceKernelGetCompiledSdkVersion(&version), 0);
    CHECK(version, 0x08050001);
    CHECK(sceKernelIsAddressSanitizerEnabled(), 0);
    CHECK(sceKernelGetSanitizerMallocReplaceExternal()[0], 0x70);
    CHECK(sceKernelGetSanitizerMallocReplaceExternal()[13], 0);
    CHECK(sceKernelGetSanitizerNewReplaceExternal()[0], 0x68);

    RETURNS(sceKernelGetModuleInfoForUnwind(main, 1, sized(0x130)), 0);
    CHECK(strcmp((char *)info + 8, "eboot.bin"), 0);
    u8 *header = AT(u8 *, 0x108);
    CHECK(AT(u8 *, 0x110), header + 4 + *(int *)(header + 4));
    CHECK((u64)main - AT(u64, 0x120) < AT(u64, 0x128), 1);
    CHECK(info[0x130], 0xee);
    RETURNS(sceSysmoduleGetModuleInfoForUnwind(main, 1, sized(0x130)), 0);
    CHECK(AT(u8 *, 0x108), header);
    RETURNS(sceKernelGetModuleInfoForUnwind(main, 1, sized(8)), EINVAL);
    RETURNS(sceKernelGetModuleInfoForUnwind(main, 3, sized(0x130)), EINVAL);
    RETURNS(sceKernelGetModuleInfoForUnwind(0, 1, sized(0x130)), ESRCH);
    RETURNS(sceKernelGetModuleInfoForUnwind(main, 1, 0), EFAULT);

    RETURNS(sceKernelGetModuleInfoFromAddr(helper_step, 2, sized(0x1a8)), 0);
    int handle = AT(int, 0x108);
    CHECK(AT(u32, 0x1a0), 4);
    CHECK(info[0x1a8], 0xee);
    CHECK(__elf_phdr_match_addr(info, helper_step), 1);
    CHECK(__elf_phdr_match_addr(info, main), 0);
    RETURNS(sceKernelGetModuleInfoInternal(handle, sized(0x1a8)), 0);
    CHECK(strcmp((char *)info + 8, "helper.prx"), 0);
    RETURNS(sceKernelGetModuleInfo(handle, sized(0x160)), 0);
    CHECK((u64)helper_step - AT(u64, 0x108) < AT(u32, 0x110), 1);
    CHECK(info[0x160], 0xee);
    RETURNS(sceKernelGetModuleInfo(99, sized(0x160)), ESRCH);

    int handles[2];
    size_t count;
    RETURNS(sceKernelGetModuleList(handles, 1, &count), ENOMEM);
    RETURNS(sceKernelGetModuleList(handles, 2, &count), 0);
    CHECK(handles[1], handle);
    return verdict();
}
