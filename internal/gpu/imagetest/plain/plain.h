// A plain Vulkan program's calls. There is one device at a time, and a call that fails ends the process.
#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <vulkan/vulkan_core.h>

enum { MAX_TARGETS = 4, MAX_VIEWPORTS = 2, MAX_BINDINGS = 8 };

typedef struct {
	VkBuffer handle;
	void *bytes; // NULL if it is local to the device
} Buffer;

// State has the layout of Go's type of that name.
typedef struct {
	VkPrimitiveTopology topology;
	VkPolygonMode fill;
	VkCullModeFlags cull;
	bool restart, clockwise, discard, depth_clamp, minus_one_to_one, provoking_last;
	bool depth_test, depth_write, depth_bounds, stencil_test, alpha_to_coverage, xor;
	float line_width, bias_constant, bias_clamp, bias_slope, min_bounds, max_bounds;
	VkCompareOp depth_compare;
	VkStencilOpState front, back;
	VkSampleMask sample_mask;
	VkPipelineColorBlendAttachmentState blend[MAX_TARGETS];
	float blend_constants[4];
	VkViewport viewports[MAX_VIEWPORTS];
	VkRect2D scissors[MAX_VIEWPORTS];
} State;

typedef struct {
	uint32_t count, width, height, layers, samples;
	VkFormat formats[MAX_TARGETS], depth_format, stencil_format;
	VkImageView views[MAX_TARGETS], depth_view;
} Targets;

typedef struct {
	VkDescriptorSetLayout set;
	VkPipelineLayout pipeline;
} Layout;

typedef struct {
	uint32_t number;
	VkDescriptorType type;
	VkDescriptorBufferInfo buffer;
	VkDescriptorImageInfo image;
} Binding;

typedef struct {
	uint32_t count;
	Binding list[MAX_BINDINGS];
} Bindings;

// Call is a draw, or a dispatch if it has groups. Its set has one uniform buffer, at a dynamic offset.
typedef struct {
	VkPipeline pipeline;
	Layout layout;
	VkDescriptorSet set;
	uint32_t constants, count, instances, first, first_instance, groups[3];
	int32_t base_vertex;
	VkBuffer indices;
} Call;

// plain_open returns NULL, or why it could not open the device of that name.
const char *plain_open(const char *name);
void plain_close(void);
VkFormatFeatureFlags plain_format_features(VkFormat format);

Buffer plain_buffer(VkDeviceSize size, bool local);
VkImage plain_image(VkImageCreateInfo info, VkImageAspectFlags aspects);
VkImageView plain_view(VkImageViewCreateInfo info);
VkSampler plain_sampler(VkSamplerCreateInfo info);
Layout plain_layout(const Bindings *bindings);
VkDescriptorSet plain_set(Layout layout, const Bindings *bindings);
VkShaderModule plain_module(const void *code, size_t size);
// The stages in the middle may be null.
typedef struct { VkShaderModule vertex, control, evaluation, geometry, fragment; } Modules;
VkPipeline plain_graphics(Layout layout, const Modules *modules, const State *s, const Targets *t);
VkPipeline plain_compute(Layout layout, VkShaderModule module);

// These record commands, which wait for all earlier ones.
void plain_copy_buffer(VkBuffer to, VkBuffer from, VkBufferCopy region);
void plain_copy_image(VkImage image, VkBuffer buffer, VkBufferImageCopy region, bool upload);
void plain_resolve(VkImage to, VkImage from, VkExtent3D extent);
// With fresh, which has an entry for each call, each call gets a newly written descriptor set.
void plain_pass(const Targets *t, const Call *calls, size_t count, const Bindings *fresh);

void plain_submit(void);
// plain_wait returns the submitted commands' time on the GPU, in nanoseconds.
double plain_wait(void);
