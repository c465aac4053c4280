// A game that compiles its pipelines behind a loading screen, and runs as well without vkwarm.
//
//   cargo build --workspace
//   cc -Iclient/include client/examples/loading_screen.c -o loading_screen
//      -Ltarget/debug -Wl,-rpath,"$PWD/target/debug" -lvkwarm_client -lvulkan
//   ./loading_screen tests/program/shaders/light.comp.spv
//
// Each value of the shader's specialisation constant gives another pipeline.

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <vkwarm.h>

enum { PIPELINES = 16, MAX_WORDS = 1 << 16 };

typedef struct {
    VkInstance instance;
    VkDevice device;
    VkShaderModule module;
    VkDescriptorSetLayout set;
    VkPipelineLayout layout;
} Gpu;

// No failure of vkwarm is a reason to stop.
static bool works(VkwarmStatus status) {
    if (status != VKWARM_STATUS_OK) fprintf(stderr, "without vkwarm: %s\n", vkwarm_last_error());
    return status == VKWARM_STATUS_OK;
}

static void must(VkResult result) {
    if (result < 0) {
        fprintf(stderr, "Vulkan error %d\n", result);
        exit(1);
    }
}

static void create_device(Gpu *gpu, bool with_layer) {
    const char *layers[] = {vkwarm_layer_name()};
    VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
        .enabledLayerCount = with_layer, .ppEnabledLayerNames = layers};
    must(vkCreateInstance(&instance, NULL, &gpu->instance));

    VkPhysicalDevice physical;
    uint32_t count = 1;
    must(vkEnumeratePhysicalDevices(gpu->instance, &count, &physical));
    must(count ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    must(vkCreateDevice(physical, &device, NULL, &gpu->device));
}

static void load_shader(Gpu *gpu, FILE *file) {
    static uint32_t code[MAX_WORDS];
    size_t words = fread(code, sizeof *code, MAX_WORDS, file);
    VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = words * sizeof *code, .pCode = code};
    must(vkCreateShaderModule(gpu->device, &module, NULL, &gpu->module));

    VkDescriptorSetLayoutBinding buffer = {
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .descriptorCount = 1, .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1, .pBindings = &buffer};
    must(vkCreateDescriptorSetLayout(gpu->device, &set, NULL, &gpu->set));
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1, .pSetLayouts = &gpu->set};
    must(vkCreatePipelineLayout(gpu->device, &layout, NULL, &gpu->layout));
}

static const VkComputePipelineCreateInfo *describe_pipelines(const Gpu *gpu) {
    static const VkSpecializationMapEntry entry = {.size = sizeof(uint32_t)};
    static uint32_t numbers[PIPELINES];
    static VkSpecializationInfo constants[PIPELINES];
    static VkComputePipelineCreateInfo infos[PIPELINES];
    for (uint32_t i = 0; i < PIPELINES; i++) {
        numbers[i] = i;
        constants[i] = (VkSpecializationInfo){1, &entry, sizeof(uint32_t), &numbers[i]};
        infos[i] = (VkComputePipelineCreateInfo){
            .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = gpu->layout,
            .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = gpu->module,
                      .pName = "main", .pSpecializationInfo = &constants[i]}};
    }
    return infos;
}

static void show_loading_screen(VkwarmSession *session, const VkComputePipelineCreateInfo *infos) {
    if (!works(vkwarm_hand_over_compute(session, PIPELINES, infos, NULL))) return;
    if (!works(vkwarm_compile(session, VKWARM_PACE_LOADING, 0))) return;
    VkwarmProgress progress;
    do {
        if (!works(vkwarm_wait(session, 100, &progress))) return;
        printf("loading %" PRIu64 "/%" PRIu64 "\n", progress.done, progress.total);
    } while (progress.state == VKWARM_STATE_COMPILING);
}

static void play(const Gpu *gpu, const VkComputePipelineCreateInfo *infos) {
    VkPipeline made[PIPELINES];
    must(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, PIPELINES, infos, NULL, made));
    for (int i = 0; i < PIPELINES; i++) vkDestroyPipeline(gpu->device, made[i], NULL);
    printf("played with %d pipelines\n", PIPELINES);
}

int main(int argc, char **argv) {
    // This comes first, while there is only one thread.
    VkwarmLayer *layer;
    bool with_layer = works(vkwarm_layer_find(NULL, &layer)) && works(vkwarm_layer_enable(layer));

    FILE *shader = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!shader) {
        fprintf(stderr, "usage: loading_screen SHADER.spv\n");
        return 2;
    }
    Gpu gpu;
    create_device(&gpu, with_layer);
    VkwarmSession *session = NULL;
    VkwarmTitle title = {.name = "racer", .tag = "1.4"};
    if (with_layer)
        works(vkwarm_session_open(layer, gpu.device, vkGetDeviceProcAddr, &title, &session));
    vkwarm_layer_free(layer);

    load_shader(&gpu, shader);
    fclose(shader);
    const VkComputePipelineCreateInfo *infos = describe_pipelines(&gpu);
    if (session) show_loading_screen(session, infos);
    play(&gpu, infos);

    VkwarmCounts counts;
    if (session && works(vkwarm_counts(session, &counts)))
        printf("%" PRIu64 " hits, %" PRIu64 " misses\n", counts.hits, counts.misses);
    vkwarm_session_close(session);

    vkDestroyPipelineLayout(gpu.device, gpu.layout, NULL);
    vkDestroyDescriptorSetLayout(gpu.device, gpu.set, NULL);
    vkDestroyShaderModule(gpu.device, gpu.module, NULL);
    vkDestroyDevice(gpu.device, NULL);
    vkDestroyInstance(gpu.instance, NULL);
    return 0;
}
