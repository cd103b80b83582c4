/* A Vulkan driver that is SwiftShader, but says that it can present to no surface, as a card for computing does. */

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

static void *of_swiftshader(const char *name) {
    return dlsym(dlopen("/usr/lib/chromium/libvk_swiftshader.so", RTLD_NOW), name);
}

static int surface_support(void *device, uint32_t queue_family, void *surface, uint32_t *is_supported) {
    *is_supported = 0;
    return 0;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int (*)(uint32_t *))of_swiftshader(__func__))(version);
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    if (strcmp(name, "vkGetPhysicalDeviceSurfaceSupportKHR") == 0) {
        return surface_support;
    }
    return ((void *(*)(void *, const char *))of_swiftshader(__func__))(instance, name);
}
