#include "plain.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INSTANCE_FUNCTIONS(X) \
	X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) X(CreateDevice) X(GetDeviceProcAddr) \
	X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceFeatures) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceFormatProperties)
#define OBJECT(X, name) X(Create##name) X(Destroy##name)
#define DEVICE_FUNCTIONS(X) \
	OBJECT(X, Buffer) OBJECT(X, Image) OBJECT(X, ImageView) OBJECT(X, Sampler) OBJECT(X, ShaderModule) OBJECT(X, QueryPool) \
	OBJECT(X, DescriptorSetLayout) OBJECT(X, PipelineLayout) OBJECT(X, DescriptorPool) OBJECT(X, CommandPool) \
	X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) X(QueueWaitIdle) X(GetQueryPoolResults) \
	X(AllocateMemory) X(FreeMemory) X(MapMemory) X(GetBufferMemoryRequirements) X(BindBufferMemory) X(GetImageMemoryRequirements) X(BindImageMemory) \
	X(CreateGraphicsPipelines) X(CreateComputePipelines) X(DestroyPipeline) X(AllocateDescriptorSets) X(UpdateDescriptorSets) X(ResetDescriptorPool) \
	X(AllocateCommandBuffers) X(ResetCommandPool) X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdResetQueryPool) X(CmdWriteTimestamp) \
	X(CmdPipelineBarrier) X(CmdCopyBuffer) X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) X(CmdResolveImage) \
	X(CmdClearColorImage) X(CmdClearDepthStencilImage) X(CmdBeginRendering) X(CmdEndRendering) \
	X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdBindIndexBuffer) X(CmdDraw) X(CmdDrawIndexed) X(CmdDispatch)

#define DECLARE(name) static PFN_vk##name vk##name;
INSTANCE_FUNCTIONS(DECLARE)
DEVICE_FUNCTIONS(DECLARE)

#define S(type) .sType = VK_STRUCTURE_TYPE_##type
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define OK(call) check(call, __func__)
// CREATE makes an object that lives until plain_close.
#define CREATE(name, handle, ...) (OK(vkCreate##name(device, __VA_ARGS__, NULL, &handle)), own((Destroy)vkDestroy##name, handle))

enum { MAX_SETS = 1 << 14 };
static const VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;

typedef void (*Destroy)(VkDevice, void *, const VkAllocationCallbacks *);
static struct owned {
	Destroy destroy;
	void *handle;
	struct owned *next;
} *owned;

static VkInstance instance;
static VkPhysicalDevice physical;
static VkPhysicalDeviceProperties properties;
static VkDevice device;
static VkQueue queue;
static VkCommandPool command_pool;
static VkCommandBuffer buffer;
static VkDescriptorPool lasting_sets, frame_sets;
static VkQueryPool timestamps;
static bool recording;

static void check(VkResult result, const char *where) {
	if (result < 0) {
		fprintf(stderr, "%s: VkResult %d\n", where, result);
		exit(1);
	}
}

static void own(Destroy destroy, void *handle) {
	struct owned *o = malloc(sizeof *o);
	*o = (struct owned){destroy, handle, owned};
	owned = o;
}

static bool offers(const char *extension) {
	static VkExtensionProperties list[1024];
	uint32_t count = COUNT(list);
	OK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, list));
	while (count--)
		if (!strcmp(list[count].extensionName, extension))
			return true;
	return false;
}

static void create_device(void) {
	VkPhysicalDeviceFeatures core;
	vkGetPhysicalDeviceFeatures(physical, &core);
	core.robustBufferAccess = false;
	struct { const char *name; void *features; } wanted[] = {
		{VK_EXT_SHADER_VIEWPORT_INDEX_LAYER_EXTENSION_NAME, NULL},
		{VK_EXT_DEPTH_CLIP_CONTROL_EXTENSION_NAME,
		 &(VkPhysicalDeviceDepthClipControlFeaturesEXT){S(PHYSICAL_DEVICE_DEPTH_CLIP_CONTROL_FEATURES_EXT), .depthClipControl = true}},
		{VK_EXT_PROVOKING_VERTEX_EXTENSION_NAME,
		 &(VkPhysicalDeviceProvokingVertexFeaturesEXT){S(PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT), .provokingVertexLast = true}},
		{VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME,
		 &(VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT){S(PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT), .fragmentShaderPixelInterlock = true}},
	};
	void *chain = &(VkPhysicalDeviceVulkan13Features){S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .dynamicRendering = true};
	const char *extensions[COUNT(wanted)];
	uint32_t count = 0;
	for (size_t i = 0; i < COUNT(wanted); i++) {
		if (!offers(wanted[i].name))
			continue;
		extensions[count++] = wanted[i].name;
		if (wanted[i].features) {
			((VkBaseOutStructure *)wanted[i].features)->pNext = chain;
			chain = wanted[i].features;
		}
	}
	OK(vkCreateDevice(physical, &(VkDeviceCreateInfo){S(DEVICE_CREATE_INFO), chain,
		.queueCreateInfoCount = 1,
		.pQueueCreateInfos = &(VkDeviceQueueCreateInfo){S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}},
		.enabledExtensionCount = count, .ppEnabledExtensionNames = extensions, .pEnabledFeatures = &core}, NULL, &device));
#define LOAD_DEVICE(name) vk##name = (PFN_vk##name)vkGetDeviceProcAddr(device, "vk" #name);
	DEVICE_FUNCTIONS(LOAD_DEVICE)
	vkGetDeviceQueue(device, 0, 0, &queue);
}

static void create_pools(void) {
	CREATE(CommandPool, command_pool, &(VkCommandPoolCreateInfo){S(COMMAND_POOL_CREATE_INFO)});
	OK(vkAllocateCommandBuffers(device,
		&(VkCommandBufferAllocateInfo){S(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = command_pool, .commandBufferCount = 1}, &buffer));
	CREATE(QueryPool, timestamps, &(VkQueryPoolCreateInfo){S(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2});
	VkDescriptorPoolSize sizes[] = {
		{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, MAX_SETS}, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2 * MAX_SETS},
		{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, MAX_SETS}, {VK_DESCRIPTOR_TYPE_SAMPLER, MAX_SETS}, {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, MAX_SETS},
		{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, MAX_SETS},
	};
	VkDescriptorPoolCreateInfo info = {S(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = MAX_SETS, .poolSizeCount = COUNT(sizes), .pPoolSizes = sizes};
	CREATE(DescriptorPool, lasting_sets, &info);
	CREATE(DescriptorPool, frame_sets, &info);
}

const char *plain_open(const char *name) {
	void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return "there is no Vulkan loader";
	PFN_vkGetInstanceProcAddr find = (PFN_vkGetInstanceProcAddr)dlsym(library, "vkGetInstanceProcAddr");
	OK(((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&(VkInstanceCreateInfo){S(INSTANCE_CREATE_INFO),
		.pApplicationInfo = &(VkApplicationInfo){S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3}}, NULL, &instance));
#define LOAD_INSTANCE(name) vk##name = (PFN_vk##name)find(instance, "vk" #name);
	INSTANCE_FUNCTIONS(LOAD_INSTANCE)

	VkPhysicalDevice list[16];
	uint32_t count = COUNT(list);
	OK(vkEnumeratePhysicalDevices(instance, &count, list));
	for (uint32_t i = 0; i < count; i++) {
		vkGetPhysicalDeviceProperties(physical = list[i], &properties);
		if (!strcmp(properties.deviceName, name) && properties.apiVersion >= VK_API_VERSION_1_3) {
			create_device();
			create_pools();
			return NULL;
		}
	}
	vkDestroyInstance(instance, NULL);
	return "there is no Vulkan 1.3 device of that name";
}

void plain_close(void) {
	OK(vkQueueWaitIdle(queue));
	for (struct owned *next; owned; owned = next) {
		owned->destroy(device, owned->handle, NULL);
		next = owned->next;
		free(owned);
	}
	vkDestroyDevice(device, NULL);
	vkDestroyInstance(instance, NULL);
	recording = false;
}

VkFormatFeatureFlags plain_format_features(VkFormat format) {
	VkFormatProperties p;
	vkGetPhysicalDeviceFormatProperties(physical, format, &p);
	return p.optimalTilingFeatures;
}

// commands returns the command buffer, after a full barrier.
static VkCommandBuffer commands(void) {
	if (!recording) {
		recording = true;
		OK(vkResetCommandPool(device, command_pool, 0));
		OK(vkResetDescriptorPool(device, frame_sets, 0));
		OK(vkBeginCommandBuffer(buffer, &(VkCommandBufferBeginInfo){S(COMMAND_BUFFER_BEGIN_INFO), .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT}));
		vkCmdResetQueryPool(buffer, timestamps, 0, 2);
		vkCmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, timestamps, 0);
	}
	VkMemoryBarrier all = {S(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT, .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
	vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL, 0, NULL);
	return buffer;
}

void plain_submit(void) {
	vkCmdWriteTimestamp(commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, 1);
	OK(vkEndCommandBuffer(buffer));
	OK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){S(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &buffer}, NULL));
	recording = false;
}

double plain_wait(void) {
	uint64_t ticks[2];
	OK(vkQueueWaitIdle(queue));
	OK(vkGetQueryPoolResults(device, timestamps, 0, 2, sizeof ticks, ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
	return (double)(ticks[1] - ticks[0]) * properties.limits.timestampPeriod;
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
	VkPhysicalDeviceMemoryProperties p;
	vkGetPhysicalDeviceMemoryProperties(physical, &p);
	uint32_t type = 0;
	while (!(needs.memoryTypeBits >> type & 1) || (p.memoryTypes[type].propertyFlags & flags) != flags)
		if (++type == p.memoryTypeCount)
			OK(VK_ERROR_FEATURE_NOT_PRESENT);
	VkDeviceMemory memory;
	OK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){S(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size, .memoryTypeIndex = type}, NULL, &memory));
	own((Destroy)vkFreeMemory, memory);
	return memory;
}

Buffer plain_buffer(VkDeviceSize size, bool local) {
	Buffer b = {0};
	CREATE(Buffer, b.handle, &(VkBufferCreateInfo){S(BUFFER_CREATE_INFO), .size = size,
		.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
		         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT});
	VkMemoryRequirements needs;
	vkGetBufferMemoryRequirements(device, b.handle, &needs);
	VkDeviceMemory memory = allocate(needs, local ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
	OK(vkBindBufferMemory(device, b.handle, memory, 0));
	if (!local)
		OK(vkMapMemory(device, memory, 0, size, 0, &b.bytes));
	return b;
}

VkImage plain_image(VkImageCreateInfo info, VkImageAspectFlags aspects) {
	VkImage image;
	CREATE(Image, image, &info);
	VkMemoryRequirements needs;
	vkGetImageMemoryRequirements(device, image, &needs);
	OK(vkBindImageMemory(device, image, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
	VkImageSubresourceRange all = {aspects, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};
	vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
		&(VkImageMemoryBarrier){S(IMAGE_MEMORY_BARRIER), .newLayout = layout, .image = image, .subresourceRange = all});
	// No copy can fill a multisampled image.
	if (info.samples > 1 && aspects == VK_IMAGE_ASPECT_COLOR_BIT)
		vkCmdClearColorImage(commands(), image, layout, &(VkClearColorValue){0}, 1, &all);
	else if (info.samples > 1)
		vkCmdClearDepthStencilImage(commands(), image, layout, &(VkClearDepthStencilValue){0}, 1, &all);
	return image;
}

VkImageView plain_view(VkImageViewCreateInfo info) {
	VkImageView view;
	CREATE(ImageView, view, &info);
	return view;
}

VkSampler plain_sampler(VkSamplerCreateInfo info) {
	VkSampler sampler;
	CREATE(Sampler, sampler, &info);
	return sampler;
}

VkShaderModule plain_module(const void *code, size_t size) {
	VkShaderModule module;
	CREATE(ShaderModule, module, &(VkShaderModuleCreateInfo){S(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code});
	return module;
}

Layout plain_layout(const Bindings *b) {
	VkDescriptorSetLayoutBinding list[MAX_BINDINGS];
	for (uint32_t i = 0; i < b->count; i++)
		list[i] = (VkDescriptorSetLayoutBinding){b->list[i].number, b->list[i].type, 1, VK_SHADER_STAGE_ALL, NULL};
	Layout l;
	CREATE(DescriptorSetLayout, l.set, &(VkDescriptorSetLayoutCreateInfo){S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = b->count, .pBindings = list});
	CREATE(PipelineLayout, l.pipeline, &(VkPipelineLayoutCreateInfo){S(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &l.set});
	return l;
}

static VkDescriptorSet write_set(VkDescriptorPool pool, Layout l, const Bindings *b) {
	VkDescriptorSet set;
	OK(vkAllocateDescriptorSets(device,
		&(VkDescriptorSetAllocateInfo){S(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &l.set}, &set));
	VkWriteDescriptorSet writes[MAX_BINDINGS];
	for (uint32_t i = 0; i < b->count; i++)
		writes[i] = (VkWriteDescriptorSet){S(WRITE_DESCRIPTOR_SET), .dstSet = set, .dstBinding = b->list[i].number, .descriptorCount = 1,
			.descriptorType = b->list[i].type, .pImageInfo = &b->list[i].image, .pBufferInfo = &b->list[i].buffer};
	vkUpdateDescriptorSets(device, b->count, writes, 0, NULL);
	return set;
}

VkDescriptorSet plain_set(Layout l, const Bindings *b) { return write_set(lasting_sets, l, b); }

static VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, VkShaderModule module) {
	return (VkPipelineShaderStageCreateInfo){S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = kind, .module = module, .pName = "main"};
}

VkPipeline plain_graphics(Layout l, const Modules *m, const State *s, const Targets *t) {
	VkShaderModule modules[] = {m->vertex, m->control, m->evaluation, m->geometry, s->discard ? NULL : m->fragment};
	VkPipelineShaderStageCreateInfo stages[5];
	uint32_t count = 0;
	for (int i = 0; i < 5; i++)
		if (modules[i])
			stages[count++] = stage(VK_SHADER_STAGE_VERTEX_BIT << i, modules[i]);
	uint32_t viewports = s->viewports[1].width ? 2 : 1;
	VkPipelineViewportDepthClipControlCreateInfoEXT minus_one = {S(PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT), .negativeOneToOne = true};
	VkPipelineRasterizationProvokingVertexStateCreateInfoEXT last = {
		S(PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT), .provokingVertexMode = VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT};
	const float *k = s->blend_constants;
	VkPipeline pipeline;
	OK(vkCreateGraphicsPipelines(device, NULL, 1, &(VkGraphicsPipelineCreateInfo){S(GRAPHICS_PIPELINE_CREATE_INFO),
		&(VkPipelineRenderingCreateInfo){S(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = t->count, .pColorAttachmentFormats = t->formats,
			.depthAttachmentFormat = t->depth_format, .stencilAttachmentFormat = t->stencil_format},
		.layout = l.pipeline, .stageCount = count, .pStages = stages,
		.pTessellationState = &(VkPipelineTessellationStateCreateInfo){S(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = 4},
		.pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){S(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
		.pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){S(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
			.topology = s->topology, .primitiveRestartEnable = s->restart},
		.pViewportState = &(VkPipelineViewportStateCreateInfo){S(PIPELINE_VIEWPORT_STATE_CREATE_INFO), s->minus_one_to_one ? &minus_one : NULL,
			.viewportCount = viewports, .pViewports = s->viewports, .scissorCount = viewports, .pScissors = s->scissors},
		.pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){S(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), s->provoking_last ? &last : NULL,
			.depthClampEnable = s->depth_clamp, .rasterizerDiscardEnable = s->discard, .polygonMode = s->fill, .cullMode = s->cull,
			.frontFace = s->clockwise ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE, .lineWidth = s->line_width,
			.depthBiasEnable = s->bias_constant || s->bias_slope,
			.depthBiasConstantFactor = s->bias_constant, .depthBiasClamp = s->bias_clamp, .depthBiasSlopeFactor = s->bias_slope},
		.pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){S(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
			.rasterizationSamples = t->samples, .pSampleMask = &s->sample_mask, .alphaToCoverageEnable = s->alpha_to_coverage},
		.pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){S(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
			.depthTestEnable = s->depth_test, .depthWriteEnable = s->depth_write, .depthCompareOp = s->depth_compare,
			.depthBoundsTestEnable = s->depth_bounds, .minDepthBounds = s->min_bounds, .maxDepthBounds = s->max_bounds,
			.stencilTestEnable = s->stencil_test, .front = s->front, .back = s->back},
		.pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){S(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
			.logicOpEnable = s->xor, .logicOp = VK_LOGIC_OP_XOR,
			.attachmentCount = t->count, .pAttachments = s->blend, .blendConstants = {k[0], k[1], k[2], k[3]}},
	}, NULL, &pipeline));
	own((Destroy)vkDestroyPipeline, pipeline);
	return pipeline;
}

VkPipeline plain_compute(Layout l, VkShaderModule module) {
	VkPipeline pipeline;
	OK(vkCreateComputePipelines(device, NULL, 1, &(VkComputePipelineCreateInfo){S(COMPUTE_PIPELINE_CREATE_INFO),
		.stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, module), .layout = l.pipeline}, NULL, &pipeline));
	own((Destroy)vkDestroyPipeline, pipeline);
	return pipeline;
}

void plain_copy_buffer(VkBuffer to, VkBuffer from, VkBufferCopy region) { vkCmdCopyBuffer(commands(), from, to, 1, &region); }

void plain_copy_image(VkImage image, VkBuffer staging, VkBufferImageCopy region, bool upload) {
	if (upload)
		vkCmdCopyBufferToImage(commands(), staging, image, layout, 1, &region);
	else
		vkCmdCopyImageToBuffer(commands(), image, layout, staging, 1, &region);
}

void plain_resolve(VkImage to, VkImage from, VkExtent3D extent) {
	VkImageSubresourceLayers first = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
	vkCmdResolveImage(commands(), from, layout, to, layout, 1, &(VkImageResolve){.srcSubresource = first, .dstSubresource = first, .extent = extent});
}

static VkRenderingAttachmentInfo attachment(VkImageView view) {
	return (VkRenderingAttachmentInfo){S(RENDERING_ATTACHMENT_INFO), .imageView = view, .imageLayout = layout};
}

static void begin_rendering(VkCommandBuffer b, const Targets *t) {
	VkRenderingAttachmentInfo colours[MAX_TARGETS], depth = attachment(t->depth_view);
	for (uint32_t i = 0; i < t->count; i++)
		colours[i] = attachment(t->views[i]);
	vkCmdBeginRendering(b, &(VkRenderingInfo){S(RENDERING_INFO), .renderArea.extent = {t->width, t->height}, .layerCount = t->layers,
		.colorAttachmentCount = t->count, .pColorAttachments = colours,
		.pDepthAttachment = t->depth_format ? &depth : NULL, .pStencilAttachment = t->stencil_format ? &depth : NULL});
}

void plain_pass(const Targets *t, const Call *calls, size_t count, const Bindings *fresh) {
	VkCommandBuffer b = commands();
	bool draws = !calls->groups[0];
	VkPipelineBindPoint point = draws ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
	if (draws)
		begin_rendering(b, t);
	VkPipeline pipeline = NULL;
	VkBuffer indices = NULL;
	for (const Call *c = calls; c < calls + count; c++) {
		if (c->pipeline != pipeline)
			vkCmdBindPipeline(b, point, pipeline = c->pipeline);
		if (c->indices && c->indices != indices)
			vkCmdBindIndexBuffer(b, indices = c->indices, 0, VK_INDEX_TYPE_UINT32);
		VkDescriptorSet set = fresh ? write_set(frame_sets, c->layout, fresh++) : c->set;
		vkCmdBindDescriptorSets(b, point, c->layout.pipeline, 0, 1, &set, 1, &c->constants);
		if (!draws)
			vkCmdDispatch(b, c->groups[0], c->groups[1], c->groups[2]);
		else if (c->indices)
			vkCmdDrawIndexed(b, c->count, c->instances, c->first, c->base_vertex, c->first_instance);
		else
			vkCmdDraw(b, c->count, c->instances, c->first, c->first_instance);
	}
	if (draws)
		vkCmdEndRendering(b);
}
