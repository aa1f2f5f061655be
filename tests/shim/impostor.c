/* The shim, passing the real driver off as a GPU's.
   POSE_<id>       a text, or # and a number, that answers the query with that id, in four hexadecimal digits
   POSE_MESA_<id>  another answer for rusticl
   POSE_SOURCE     a text that is built in place of any binary */
#define clGetDeviceInfo shim_device_info
#define clCreateProgramWithBinary shim_with_binary
#define clBuildProgram shim_build
#include "shim.c"
#undef clGetDeviceInfo
#undef clCreateProgramWithBinary
#undef clBuildProgram

int clGetPlatformInfo(void *platform, unsigned id, size_t size, void *out, size_t *size_out);

static int pose(void *platform, unsigned id, size_t size, void *out, size_t *size_out) {
    char name[256] = "";
    REAL(clGetPlatformInfo)(platform, 0x0902, sizeof name, name, NULL);
    int is_mesa = !strcmp(name, "rusticl");
    sprintf(name, "POSE_MESA_%04X", id);
    if (!is_mesa || !getenv(name)) sprintf(name, "POSE_%04X", id);
    char *text = getenv(name);
    if (!text) return 0;
    unsigned long long number = strtoull(text + 1, NULL, 0);
    size_t length = *text != '#' ? strlen(text) + 1 : id == 0x1000 ? 8 : 4;
    if (size_out) *size_out = length;
    if (out) memcpy(out, *text == '#' ? (void *)&number : text, size < length ? size : length);
    return 1;
}

int clGetPlatformInfo(void *platform, unsigned id, size_t size, void *out, size_t *size_out) {
    return pose(platform, id, size, out, size_out) ? 0 : REAL(clGetPlatformInfo)(platform, id, size, out, size_out);
}

int clGetDeviceInfo(void *device, unsigned id, size_t size, void *out, size_t *size_out) {
    void *platform = NULL;
    shim_device_info(device, 0x1031, sizeof platform, &platform, NULL);
    return pose(platform, id, size, out, size_out) ? 0 : shim_device_info(device, id, size, out, size_out);
}

void *clCreateProgramWithBinary(void *context, unsigned count, void *devices, void *sizes, char **binaries, int *each, int *status) {
    const char *source = getenv("POSE_SOURCE");
    trace(memcmp(*binaries, "\177ELF", 4) ? "load text" : "load ELF");
    if (each) *each = 0;
    return REAL(clCreateProgramWithSource)(context, 1, &source, NULL, status);
}

int clBuildProgram(void *program, unsigned count, void **devices, const char *options, void *notify, void *data) {
    trace(options ? options : "");
    return shim_build(program, count, devices, "-cl-std=CL1.2 -cl-kernel-arg-info", notify, data);
}
