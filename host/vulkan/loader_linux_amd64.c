#include <dlfcn.h>
#include <stddef.h>

#include "loader.h"
#include "_cgo_export.h"

// cgo cannot call a function pointer, so each entry point is defined here, hidden,
// as a jump through one. The loader's functions serve every instance and device.
#define ENTRY(name)                                                                        \
	__attribute__((used, visibility("hidden"))) void *caliban_##name;                      \
	__asm__(".pushsection .text\n.globl " #name "\n.hidden " #name "\n.type " #name ",@function\n" \
	        #name ": jmp *caliban_" #name "(%rip)\n.popsection");
#include "entrypoints.h"
#undef ENTRY

const char *caliban_vk_load(void) {
	void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return dlerror();
#define ENTRY(name) caliban_##name = dlsym(library, #name);
#include "entrypoints.h"
#undef ENTRY
	return caliban_vkGetBufferDeviceAddress ? NULL : "the loader is older than Vulkan 1.2";
}

void caliban_vk_load_extensions(VkInstance instance) {
#define ENTRY(name)      \
	if (!caliban_##name) \
		caliban_##name = (void *)vkGetInstanceProcAddr(instance, #name);
#include "entrypoints.h"
#undef ENTRY
}

VkBool32 caliban_vk_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                            const VkDebugUtilsMessengerCallbackDataEXT *data, void *user) {
	calibanVulkanMessage(*(uintptr_t *)user, (char *)data->pMessage);
	return VK_FALSE;
}
