#include <vulkan/vulkan_core.h>

// Opens the Vulkan loader and finds the entry points that it exports. Returns NULL, or why not.
const char *caliban_vk_load(void);

// Finds the remaining entry points, those of extensions, once there is an instance.
void caliban_vk_load_extensions(VkInstance instance);

// Passes a validation message to the messageLog whose cgo handle user points to.
VkBool32 caliban_vk_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                            const VkDebugUtilsMessengerCallbackDataEXT *data, void *user);
