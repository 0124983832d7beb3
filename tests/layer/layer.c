/* An OpenCL layer in front of a real driver: it logs what the driver is given, and injects faults.
 *
 * LAYER_LOG          a file that gets one line for each call of interest
 * LAYER_COPY         a file that gets the last binary given to the driver
 * LAYER_FAULTS       words from the `fault(...)` calls below, apart by commas
 * LAYER_ONLY         faults hit only platforms whose name contains this
 * LAYER_PLATFORM     the platform name to report
 * LAYER_DRIVER       the driver version to report
 * LAYER_BUILD_ERROR  the code with which every source that says REFUSED fails
 * LAYER_CAPABILITY   the compute capability to report: 86 for sm_86
 * LAYER_DEVICE_ID    the number to report as CL_DEVICE_ID_INTEL
 * LAYER_EXCLUSIVE    a file to lock for each context, so that there is one at a time
 * LAYER_DEVICE       the device name to report
 */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch ours;
static atomic_long programs, kernels, contexts, binaries_seen;
/* Programs are created and built on one thread. */
static _Thread_local cl_program last_binary;
static _Thread_local int last_says_refused;

static void note(const char *format, ...) {
    const char *path = getenv("LAYER_LOG");
    if (!path) return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    strcat(line, "\n");
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0666);
    if (file < 0 || write(file, line, strlen(line)) < 0) abort();
    close(file);
}

static int fault_on(cl_platform_id platform, const char *word) {
    const char *faults = getenv("LAYER_FAULTS"), *only = getenv("LAYER_ONLY");
    if (!faults || !strstr(faults, word)) return 0;
    char name[256] = "";
    next->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    return !only || strstr(name, only);
}

static cl_platform_id platform_of(cl_device_id device) {
    cl_platform_id platform;
    next->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return platform;
}

static int fault(cl_context context, const char *word) {
    if (!getenv("LAYER_FAULTS")) return 0;
    cl_device_id devices[8];
    next->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
    return fault_on(platform_of(devices[0]), word);
}

static cl_context context_of(cl_program program) {
    cl_context context;
    next->clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    return context;
}

static void *refuse(cl_int *status, cl_int code) {
    if (status) *status = code;
    return NULL;
}

static void crash(void) {
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

/* Answers a string query, with `padding` more NULs than it needs. */
static cl_int answer(const char *text, size_t padding, size_t size, void *value, size_t *size_out) {
    size_t needed = strlen(text) + 1 + padding;
    if (size_out) *size_out = needed;
    if (value && size < needed) return CL_INVALID_VALUE;
    if (value) strncpy(value, text, needed);
    return CL_SUCCESS;
}

static cl_int number(cl_uint n, void *value, size_t *size_out) {
    if (size_out) *size_out = sizeof n;
    if (value) memcpy(value, &n, sizeof n);
    return CL_SUCCESS;
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint count, cl_device_id *devices, cl_uint *count_out) {
    if (fault_on(platform, "crash-list")) crash();
    if (fault_on(platform, "hang-list")) sleep(600);
    return next->clGetDeviceIDs(platform, type, count, devices, count_out);
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_out) {
    if (name == CL_PLATFORM_NAME && getenv("LAYER_PLATFORM")) return answer(getenv("LAYER_PLATFORM"), 0, size, value, size_out);
    return next->clGetPlatformInfo(platform, name, size, value, size_out);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_out) {
    const char *text = name == CL_DRIVER_VERSION ? getenv("LAYER_DRIVER") : name == CL_DEVICE_NAME ? getenv("LAYER_DEVICE") : NULL;
    if (name == CL_DEVICE_VERSION && fault_on(platform_of(device), "opencl-1.1")) text = "OpenCL 1.1 layer";
    if (text) return answer(text, 0, size, value, size_out);
    const char *capability = getenv("LAYER_CAPABILITY"), *id = getenv("LAYER_DEVICE_ID");
    if (name == 0x4000 && capability) return number(atoi(capability) / 10, value, size_out);
    if (name == 0x4001 && capability) return number(atoi(capability) % 10, value, size_out);
    if (name == 0x4251 && id) return number(atoi(id), value, size_out);
    if (name == CL_DEVICE_NAME && fault_on(platform_of(device), "pad")) {
        char real[512];
        next->clGetDeviceInfo(device, name, sizeof real, real, NULL);
        return answer(real, 40, size, value, size_out);
    }
    return next->clGetDeviceInfo(device, name, size, value, size_out);
}

static cl_int build_info(cl_program program, cl_device_id device, cl_program_build_info name, size_t size, void *value, size_t *size_out) {
    if (name == CL_PROGRAM_BUILD_LOG && fault(context_of(program), "reject-all"))
        return answer("fatal error: cannot open file 'gfx1010.bc'", 0, size, value, size_out);
    if (name == CL_PROGRAM_BUILD_LOG && last_says_refused && getenv("LAYER_BUILD_ERROR"))
        return answer("k uses too much local memory", 0, size, value, size_out);
    if (name != CL_PROGRAM_BUILD_LOG || !fault(context_of(program), "pad"))
        return next->clGetProgramBuildInfo(program, device, name, size, value, size_out);
    static char real[1 << 16];
    next->clGetProgramBuildInfo(program, device, name, sizeof real, real, NULL);
    return answer(real, 40, size, value, size_out);
}

static cl_program counted(cl_program program, int is_binary) {
    programs += program != NULL;
    binaries_seen += is_binary;
    last_binary = is_binary ? program : NULL;
    return program;
}

static cl_program from_source(cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status) {
    note("source");
    last_says_refused = strstr(texts[0], "REFUSED") != NULL;
    return counted(next->clCreateProgramWithSource(context, count, texts, lengths, status), 0);
}

/* The high byte of the format version in PoCL's binaries. */
enum { POCL_VERSION_BYTE = 19 };

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,
                              const unsigned char **binaries, cl_int *statuses, cl_int *status) {
    for (cl_uint i = 0; i < count; i++) note("binary %zu", lengths[i]);
    FILE *copy = getenv("LAYER_COPY") ? fopen(getenv("LAYER_COPY"), "w") : NULL;
    if (copy && (fwrite(binaries[0], lengths[0], 1, copy) != 1 || fclose(copy))) abort();
    if (fault(context, "refuse-create")) return refuse(status, CL_INVALID_VALUE);
    if (fault(context, "crash-load")) crash();
    int is_elf = !memcmp(binaries[0], "\177ELF", 4);
    if (is_elf && fault(context, "refuse-elf")) return refuse(status, CL_INVALID_BINARY);
    const unsigned char *rewritten;
    if (!is_elf && count == 1 && fault(context, "newer-ptx")) {
        /* The real driver gets PTX that claims a version from its future. */
        char *text = strndup((const char *)binaries[0], lengths[0]);
        memcpy(strstr(text, ".version "), ".version 9.9", 12);
        rewritten = (unsigned char *)text;
        binaries = &rewritten;
    }
    if (!is_elf && count == 1 && fault(context, "oldest-ptx")) {
        /* The PTX that the oldest architecture's machine code is made from. */
        char *text = strndup((const char *)binaries[0], lengths[0]);
        memcpy(strstr(text, ".target sm_90"), ".target sm_50", 13);
        rewritten = (unsigned char *)text;
        binaries = &rewritten;
    }
    const unsigned char *restored[8];
    if (count <= 8 && fault(context, "other-format")) {
        for (cl_uint i = 0; i < count; i++) {
            unsigned char *bytes = memcpy(malloc(lengths[i]), binaries[i], lengths[i]);
            bytes[POCL_VERSION_BYTE] = 0;
            restored[i] = bytes;
        }
        binaries = restored;
    }
    return counted(next->clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status), 1);
}

static cl_program from_il(cl_context context, const void *il, size_t length, cl_int *status) {
    note("il %s", (size_t)il % 4 ? "misaligned" : "aligned");
    if (fault(context, "refuse-il")) return refuse(status, CL_INVALID_VALUE);
    return counted(next->clCreateProgramWithIL(context, il, length, status), 1);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void(CL_CALLBACK *notify)(cl_program, void *), void *data) {
    cl_context context = context_of(program);
    note("build %s", options ? options : "");
    if (fault(context, "chatter")) printf("cargo:rustc-cfg=from_the_driver\nno newline");
    if (fault(context, "last-words")) fputs("the cause\n#1 a frame\nthe last line\n", stderr);
    if (fault(context, "crash-build")) crash();
    if (fault(context, "reject-all")) return CL_BUILD_PROGRAM_FAILURE;
    if (last_says_refused && getenv("LAYER_BUILD_ERROR")) return atoi(getenv("LAYER_BUILD_ERROR"));
    if (options && strstr(options, "arg-info") && fault(context, "opencl-1.1")) return CL_INVALID_BUILD_OPTIONS;
    if (fault(context, "hang-build")) sleep(600);
    if (program == last_binary && fault(context, "refuse-build")) return CL_BUILD_PROGRAM_FAILURE;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    cl_int status = next->clBuildProgram(program, count, devices, options, notify, data);
    clock_gettime(CLOCK_MONOTONIC, &end);
    if (program != last_binary) note("took %f", (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec) / 1e9);
    return status;
}

static cl_int program_info(cl_program program, cl_program_info name, size_t size, void *value, size_t *size_out) {
    int is_of_1_2 = name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES;
    if (is_of_1_2 && fault(context_of(program), "opencl-1.1")) return CL_INVALID_VALUE;
    if (name == CL_PROGRAM_BINARY_SIZES && fault(context_of(program), "crash-export")) crash();
    if (name == CL_PROGRAM_BINARIES) {
        note("export");
        if (fault(context_of(program), "refuse-export")) return CL_OUT_OF_RESOURCES;
    }
    cl_int status = next->clGetProgramInfo(program, name, size, value, size_out);
    if (name == CL_PROGRAM_BINARIES && value && status == CL_SUCCESS && fault(context_of(program), "other-format")) {
        unsigned char **binaries = value;
        for (size_t i = 0; i < size / sizeof *binaries; i++)
            if (binaries[i]) binaries[i][POCL_VERSION_BYTE] = 1;
    }
    return status;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
    note("kernel %s", name);
    if (program == last_binary && binaries_seen == 1 && fault(context_of(program), "first-kernel")) return refuse(status, CL_OUT_OF_RESOURCES);
    if (program == last_binary && fault(context_of(program), "refuse-kernel")) return refuse(status, CL_OUT_OF_RESOURCES);
    cl_kernel kernel = next->clCreateKernel(program, name, status);
    kernels += kernel != NULL;
    return kernel;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data, cl_int *status) {
    if (getenv("LAYER_EXCLUSIVE") && flock(open(getenv("LAYER_EXCLUSIVE"), O_RDONLY | O_CREAT, 0666), LOCK_EX | LOCK_NB)) {
        note("no context");
        return refuse(status, CL_INVALID_DEVICE);
    }
    cl_context context = next->clCreateContext(properties, count, devices, notify, data, status);
    contexts += context != NULL;
    return context;
}

#define COUNT(Type, type, counter)                                                        \
    static cl_int retain_##type(cl_##type it) { counter++; return next->clRetain##Type(it); } \
    static cl_int release_##type(cl_##type it) { counter--; return next->clRelease##Type(it); }
COUNT(Program, program, programs)
COUNT(Kernel, kernel, kernels)
COUNT(Context, context, contexts)

__attribute__((destructor)) static void report(void) {
    if (next) note("alive programs=%ld kernels=%ld contexts=%ld", (long)programs, (long)kernels, (long)contexts);
}

CL_API_ENTRY cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out) {
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof(cl_layer_api_version))) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size_out) *size_out = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

CL_API_ENTRY cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out, const cl_icd_dispatch **table) {
    if (count < sizeof ours / sizeof(void *)) return CL_INVALID_VALUE;
    next = target;
    ours.clGetPlatformInfo = platform_info;
    ours.clGetDeviceIDs = device_ids;
    ours.clGetDeviceInfo = device_info;
    ours.clGetProgramBuildInfo = build_info;
    ours.clCreateProgramWithSource = from_source;
    ours.clCreateProgramWithBinary = from_binary;
    ours.clCreateProgramWithIL = from_il;
    ours.clBuildProgram = build;
    ours.clGetProgramInfo = program_info;
    ours.clCreateKernel = create_kernel;
    ours.clCreateContext = create_context;
    ours.clRetainProgram = retain_program;
    ours.clReleaseProgram = release_program;
    ours.clRetainKernel = retain_kernel;
    ours.clReleaseKernel = release_kernel;
    ours.clRetainContext = retain_context;
    ours.clReleaseContext = release_context;
    *table = &ours;
    *count_out = sizeof ours / sizeof(void *);
    return CL_SUCCESS;
}
