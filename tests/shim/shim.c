/* Sits between a program and the real loader, to record calls and to act out a driver's faults.
   SHIM_TRACE     a file that gets a line for each check, build, binary load, binary request and launch
   SHIM_TEXT      "id=text" replaces a device's string property
   SHIM_ZERO      "id" makes a device's numeric property zero
   SHIM_LIMIT     what each kernel reports as its largest work-group, whatever it takes
   SHIM_FAULT     refuse (binaries), "refuse kernel", "refuse argument" or "refuse launch" (of binaries),
                  crash or hang (in a build), reject (builds on "basic"), or "no names" (of arguments, and no build that asks) */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

static void trace(const char *line) {
    FILE *file = getenv("SHIM_TRACE") ? fopen(getenv("SHIM_TRACE"), "a") : NULL;
    if (file) fprintf(file, "%s\n", line), fclose(file);
}

static void *last_binary, *its_kernel;

static int has_fault(const char *name) { return getenv("SHIM_FAULT") && !strcmp(getenv("SHIM_FAULT"), name); }

static const char *replacement(const char *variable, unsigned id) {
    char *rest, *value = getenv(variable);
    return value && strtoul(value, &rest, 0) == id ? rest : NULL;
}

int clGetDeviceInfo(void *device, unsigned id, size_t size, void *out, size_t *size_out) {
    const char *text = replacement("SHIM_TEXT", id);
    if (text) {
        if (size_out) *size_out = strlen(text);
        if (out) snprintf(out, size, "%s", text + 1);
        return 0;
    }
    int status = REAL(clGetDeviceInfo)(device, id, size, out, size_out);
    if (out && replacement("SHIM_ZERO", id)) memset(out, 0, size);
    return status;
}

void *clCreateProgramWithBinary(void *context, unsigned count, void *devices, void *sizes, void *binaries, int *each, int *status) {
    trace("load binary");
    if (has_fault("refuse")) return *status = -42, NULL;
    return last_binary = REAL(clCreateProgramWithBinary)(context, count, devices, sizes, binaries, each, status);
}

void *clCreateProgramWithSource(void *context, unsigned count, void *texts, void *sizes, int *status) {
    last_binary = its_kernel = NULL;
    return REAL(clCreateProgramWithSource)(context, count, texts, sizes, status);
}

void *clCreateKernel(void *program, const char *name, int *status) {
    if (program == last_binary && has_fault("refuse kernel")) return *status = -6, NULL;
    void *kernel = REAL(clCreateKernel)(program, name, status);
    return program == last_binary ? its_kernel = kernel : kernel;
}

int clGetKernelWorkGroupInfo(void *kernel, void *device, unsigned id, size_t size, void *out, size_t *size_out) {
    int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, id, size, out, size_out);
    if (out && id == 0x11B0 && getenv("SHIM_LIMIT")) *(size_t *)out = strtoul(getenv("SHIM_LIMIT"), NULL, 0);
    return status;
}

int clGetKernelArgInfo(void *kernel, unsigned index, unsigned id, size_t size, void *out, size_t *size_out) {
    return has_fault("no names") ? -19 : REAL(clGetKernelArgInfo)(kernel, index, id, size, out, size_out);
}

int clSetKernelArg(void *kernel, unsigned index, size_t size, void *value) {
    static int (*real)(void *, unsigned, size_t, void *);
    if (kernel == its_kernel && has_fault("refuse argument")) return -48;
    return (real ? real : (real = REAL(clSetKernelArg)))(kernel, index, size, value);
}

static int is_rejected(void **devices) {
    char name[256] = "";
    clGetDeviceInfo(devices[0], 0x102B, sizeof name, name, NULL);
    return has_fault("reject") && !strncmp(name, "basic", 5);
}

int clCompileProgram(void *program, unsigned count, void **devices, const char *options, unsigned header_count, void *headers, void *names, void *notify, void *data) {
    trace("compile");
    return is_rejected(devices) ? -15 : REAL(clCompileProgram)(program, count, devices, options, header_count, headers, names, notify, data);
}

int clBuildProgram(void *program, unsigned count, void **devices, const char *options, void *notify, void *data) {
    trace("build");
    if (has_fault("crash")) abort();
    if (has_fault("hang")) sleep(600);
    if (is_rejected(devices) || (has_fault("no names") && strstr(options, "-cl-kernel-arg-info"))) return -11;
    return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

int clGetProgramInfo(void *program, unsigned id, size_t size, void *out, size_t *size_out) {
    if (id == 0x1166) trace("get binary");
    return REAL(clGetProgramInfo)(program, id, size, out, size_out);
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, void *offset, void *global, void *local, unsigned count, void *after, void *event) {
    trace(event ? "launch with event" : "launch");
    if (kernel == its_kernel && has_fault("refuse launch")) return -45;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count, after, event);
}
