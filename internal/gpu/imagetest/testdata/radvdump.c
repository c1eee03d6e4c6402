// Builds one pipeline with the layout of common.glsl, and prints the driver's packets and assembly.
// usage: radvdump VERT.spv FRAG.spv TESC.spv TESE.spv GEOM.spv DUAL_SOURCE VKTOPOLOGY VKFORMAT...
// An empty name leaves its stage out.
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>
#define OK(x) do { VkResult r = (x); if (r < 0) { fprintf(stderr, "%s: %d\n", #x, r); exit(1); } } while (0)
#define S(x) .sType = VK_STRUCTURE_TYPE_##x
#define PROC(n) PFN_##n n = (PFN_##n)vkGetDeviceProcAddr(dev, #n)

// Vulkan has no way to ask for the registers that RADV chose. Its pipelines hold them as two
// command buffers, which this finds by their capacities.
static void print_packets(VkPipeline pipeline) {
  struct buffer { uint32_t words, capacity, *start; } *b = (struct buffer *)pipeline;
  for (int at = 0; b->capacity != 64; at++) {
    if (at == 100) exit(puts("this is not Mesa 22.3's pipeline"));
    b = (struct buffer *)((char *)b + 8);
  }
  for (int i = 0; i < 2; i++, b = (struct buffer *)((char *)(b + 1) + 8))
    for (uint32_t w = 0; w < b->words; w++) printf("%u ", b->start[w]);
  puts("");
}

int main(int argc, char **argv) {
  VkInstance inst; VkPhysicalDevice gpu; VkDevice dev; uint32_t n = 1;
  OK(vkCreateInstance(&(VkInstanceCreateInfo){S(INSTANCE_CREATE_INFO),
    .pApplicationInfo = &(VkApplicationInfo){S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3}}, 0, &inst));
  OK(vkEnumeratePhysicalDevices(inst, &n, &gpu));
  VkPhysicalDeviceVulkan13Features v13 = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .dynamicRendering = 1};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR exe = {S(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR), &v13, 1};
  OK(vkCreateDevice(gpu, &(VkDeviceCreateInfo){S(DEVICE_CREATE_INFO), &exe, .queueCreateInfoCount = 1,
    .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}},
    .enabledExtensionCount = 1, .ppEnabledExtensionNames = (const char *[]){"VK_KHR_pipeline_executable_properties"},
    .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.vertexPipelineStoresAndAtomics = 1}}, 0, &dev));
  VkPipelineShaderStageCreateInfo stages[5], *stage = stages;
  VkShaderStageFlagBits kinds[] = {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT,
    VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, VK_SHADER_STAGE_GEOMETRY_BIT};
  for (int i = 0; i < 5; i++) {
    if (!*argv[i + 1]) continue;
    static uint32_t words[1 << 18];
    FILE *f = fopen(argv[i + 1], "rb");
    if (!f) return perror(argv[i + 1]), 1;
    size_t size = fread(words, 1, sizeof words, f);
    *stage = (VkPipelineShaderStageCreateInfo){S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = kinds[i], .pName = "main"};
    OK(vkCreateShaderModule(dev, &(VkShaderModuleCreateInfo){S(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = words}, 0, &stage++->module));
  }
  argc -= 3, argv += 3;
  int targets = argc - 5, dual = atoi(argv[3]);
  VkFormat formats[8]; VkPipelineColorBlendAttachmentState blends[8];
  for (int i = 0; i < targets; i++) {
    formats[i] = atoi(argv[5 + i]);
    blends[i] = (VkPipelineColorBlendAttachmentState){.blendEnable = dual, .srcColorBlendFactor = dual * VK_BLEND_FACTOR_SRC1_COLOR, .colorWriteMask = 15};
  }
  VkDescriptorSetLayout set; VkPipelineLayout layout; VkPipeline pipe;
  OK(vkCreateDescriptorSetLayout(dev, &(VkDescriptorSetLayoutCreateInfo){S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 5,
    .pBindings = (VkDescriptorSetLayoutBinding[]){{0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}, {2, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_SHADER_STAGE_ALL},
      {3, VK_DESCRIPTOR_TYPE_SAMPLER, 1, VK_SHADER_STAGE_ALL}, {4, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_ALL}}}, 0, &set));
  OK(vkCreatePipelineLayout(dev, &(VkPipelineLayoutCreateInfo){S(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set}, 0, &layout));
  OK(vkCreateGraphicsPipelines(dev, 0, 1, &(VkGraphicsPipelineCreateInfo){S(GRAPHICS_PIPELINE_CREATE_INFO),
    &(VkPipelineRenderingCreateInfo){S(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = targets, .pColorAttachmentFormats = formats},
    .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
    .stageCount = stage - stages, .pStages = stages, .layout = layout,
    .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){S(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
      .vertexBindingDescriptionCount = 1, .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){0, 48},
      .vertexAttributeDescriptionCount = 3, .pVertexAttributeDescriptions = (VkVertexInputAttributeDescription[]){
        {0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0}, {1, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 16}, {2, 0, VK_FORMAT_R8G8B8A8_UNORM, 32}}},
    .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){S(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = atoi(argv[4])},
    .pTessellationState = &(VkPipelineTessellationStateCreateInfo){S(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = 4},
    .pViewportState = &(VkPipelineViewportStateCreateInfo){S(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .scissorCount = 1,
      .pViewports = &(VkViewport){0, 0, 64, 64, 0, 1}, .pScissors = &(VkRect2D){{0, 0}, {64, 64}}},
    .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){S(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
    .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){S(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = 4},
    .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){S(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = targets, .pAttachments = blends}}, 0, &pipe));
  print_packets(pipe);
  PROC(vkGetPipelineExecutablePropertiesKHR); PROC(vkGetPipelineExecutableInternalRepresentationsKHR);
  VkPipelineExecutablePropertiesKHR list[8];
  for (int i = 0; i < 8; i++) list[i] = (VkPipelineExecutablePropertiesKHR){S(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
  n = 8;
  OK(vkGetPipelineExecutablePropertiesKHR(dev, &(VkPipelineInfoKHR){S(PIPELINE_INFO_KHR), .pipeline = pipe}, &n, list));
  for (uint32_t e = 0; e < n; e++) {
    VkPipelineExecutableInternalRepresentationKHR ir[4]; uint32_t count = 4;
    for (int i = 0; i < 4; i++) ir[i] = (VkPipelineExecutableInternalRepresentationKHR){S(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR), .dataSize = 1 << 22, .pData = calloc(1, 1 << 22)};
    OK(vkGetPipelineExecutableInternalRepresentationsKHR(dev, &(VkPipelineExecutableInfoKHR){S(PIPELINE_EXECUTABLE_INFO_KHR), .pipeline = pipe, .executableIndex = e}, &count, ir));
    for (uint32_t i = 0; i < count; i++)
      if (ir[i].name[0] == 'A' && ir[i].name[1] == 's') printf("== %s, wave%u\n%s\n", list[e].name, list[e].subgroupSize, (char *)ir[i].pData);
  }
}
