// Calls that must fail cleanly, in a program that leaves SIGPIPE fatal and ignores SIGCHLD.

#define _POSIX_C_SOURCE 200809L
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <vkwarm.h>

#define WORKS(call) assert((call) == VKWARM_STATUS_OK)
#define FAILS(call, status, text) \
    assert((call) == VKWARM_STATUS_##status && strstr(vkwarm_last_error(), text))

static VkDevice create_device(uint32_t layers) {
    const char *name = vkwarm_layer_name();
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .enabledLayerCount = layers, .ppEnabledLayerNames = &name};
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo wish = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    assert(vkCreateInstance(&info, NULL, &instance) == VK_SUCCESS);
    assert(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) >= 0);
    assert(vkCreateDevice(physical, &wish, NULL, &device) == VK_SUCCESS);
    return device;
}

static void kill_only_child(void) {
    char path[64];
    int child;
    snprintf(path, sizeof path, "/proc/self/task/%d/children", (int)getpid());
    FILE *list = fopen(path, "r");
    assert(list && fscanf(list, "%d", &child) == 1 && kill(child, SIGKILL) == 0);
    fclose(list);
}

int main(void) {
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_IGN);
    VkwarmLayer *layer;
    FAILS(vkwarm_layer_find(NULL, NULL), ARGUMENT, "null");
    FAILS(vkwarm_layer_find("home", &layer), NOT_FOUND, "\"home\"");
    assert(!layer);
    FAILS(vkwarm_layer_enable(NULL), ARGUMENT, "null");
    WORKS(vkwarm_layer_find(NULL, &layer));
    WORKS(vkwarm_layer_enable(layer));

    VkDevice bare = create_device(0), device = create_device(1);
    PFN_vkGetDeviceProcAddr get = vkGetDeviceProcAddr;
    VkwarmSession *session, *second;
    FAILS(vkwarm_session_open(layer, bare, get, NULL, &session), NO_LAYER, "VkInstanceCreateInfo");
    FAILS(vkwarm_session_open(layer, VK_NULL_HANDLE, get, NULL, &session), ARGUMENT, "device");
    FAILS(vkwarm_session_open(layer, device, NULL, NULL, &session), ARGUMENT, "null");
    WORKS(vkwarm_session_open(layer, device, get, NULL, &session));
    FAILS(vkwarm_session_open(layer, device, get, NULL, &second), DEVICE_IN_USE, "switch");
    FAILS(vkwarm_session_switch(session, &(VkwarmTitle){.name = "\xff"}), ARGUMENT, "UTF-8");
    FAILS(vkwarm_session_switch(session, &(VkwarmTitle){.name = ""}), ARGUMENT, "1 to 1024");
    FAILS(vkwarm_hand_over_graphics(session, 1, NULL, NULL), ARGUMENT, "null");
    WORKS(vkwarm_hand_over_ray_tracing(session, 0, NULL, NULL));
    FAILS(vkwarm_compile(session, 7, 0), ARGUMENT, "pace");
    FAILS(vkwarm_progress(session, NULL), ARGUMENT, "null");
    FAILS(vkwarm_cancel(NULL), ARGUMENT, "null");

    VkwarmProgress progress;
    kill_only_child();
    while (vkwarm_progress(session, &progress) == VKWARM_STATUS_OK)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    FAILS(vkwarm_wait(session, VKWARM_FOREVER, NULL), STOPPED, "not running");
    FAILS(vkwarm_pause(session), STOPPED, "not running");
    WORKS(vkwarm_session_switch(session, NULL));
    WORKS(vkwarm_compile(session, VKWARM_PACE_BACKGROUND, 1));
    WORKS(vkwarm_wait(session, VKWARM_FOREVER, &progress));
    assert(progress.state == VKWARM_STATE_DONE && progress.total == 0);

    vkwarm_session_close(session);
    vkwarm_session_close(NULL);
    vkwarm_layer_free(layer);
    puts("all refused");
}
