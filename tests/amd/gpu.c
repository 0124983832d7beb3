// One GPU that is not there, for AMD's real OpenCL driver. Preloaded, it answers in place of the HSA
// runtime. The driver then compiles, exports, loads, creates kernels and checks launches, and
// nothing is computed. AMD_STAND_IN names the GPU, such as gfx90a:sramecc+:xnack-.
#define _GNU_SOURCE
#include <elf.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DONE HSA_STATUS_SUCCESS
#define ANSWER(type, value) return *(type *)out = (value), DONE
// Defines a call that has nothing to do. The assembler's name keeps it apart from its declaration.
#define IDLE(name) int idle_##name(void) __asm__(#name); int idle_##name(void) { return DONE; }

static const hsa_agent_t HOST = {1}, GPU = {2};

static const char *isa(void) {
    static char name[128];
    snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s", getenv("AMD_STAND_IN"));
    return name;
}

IDLE(hsa_init)
IDLE(hsa_shut_down)
IDLE(hsa_system_get_major_extension_table)

hsa_status_t hsa_system_get_info(hsa_system_info_t question, void *out) {
    if (question == HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY) ANSWER(uint64_t, 1000000);
    return DONE;
}

hsa_status_t hsa_system_extension_supported(uint16_t extension, uint16_t major, uint16_t minor, bool *out) {
    ANSWER(bool, false);
}

hsa_status_t hsa_agent_extension_supported(uint16_t extension, hsa_agent_t agent, uint16_t major, uint16_t minor, bool *out) {
    ANSWER(bool, false);
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
    visit(HOST, data);
    return visit(GPU, data);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *), void *data) {
    return visit((hsa_isa_t){1}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t which, hsa_isa_info_t question, void *out) {
    if (question == HSA_ISA_INFO_NAME_LENGTH) ANSWER(uint32_t, strlen(isa()) + 1);
    strcpy(out, isa());
    return DONE;
}

// The properties that are one or more equal numbers, of `size` bytes each.
static const struct { int question, size, count; uint64_t value; } NUMBERS[] = {
    {HSA_AGENT_INFO_PROFILE, 4, 1, HSA_PROFILE_BASE},
    {HSA_AGENT_INFO_VERSION_MAJOR, 2, 1, 1},
    {HSA_AGENT_INFO_VERSION_MINOR, 2, 1, 1},
    {HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, 4, 1, 1024},
    {HSA_AGENT_INFO_WORKGROUP_MAX_DIM, 2, 3, 1024},
    {HSA_AGENT_INFO_CACHE_SIZE, 4, 4, 16384},
    {HSA_AGENT_INFO_QUEUE_MAX_SIZE, 4, 1, 4096},
    {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, 4, 1, 8},
    {HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, 4, 1, 4},
    {HSA_AMD_AGENT_INFO_NUM_SDMA_ENG, 4, 1, 1},
    {HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, 4, 1, 40},
    {HSA_AMD_AGENT_INFO_CACHELINE_SIZE, 4, 1, 128},
    {HSA_AMD_AGENT_INFO_MEMORY_WIDTH, 4, 1, 256},
    {HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, 4, 1, 2000},
    {HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, 4, 1, 2000},
    {HSA_AMD_AGENT_INFO_CHIP_ID, 4, 1, 0},
    {HSA_AMD_AGENT_INFO_BDFID, 4, 1, 0},
    {HSA_AMD_AGENT_INFO_DOMAIN, 4, 1, 0},
};

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t question, void *out) {
    static uint32_t flush_register;
    for (size_t row = 0; row < sizeof NUMBERS / sizeof *NUMBERS; row++)
        for (int at = 0; NUMBERS[row].question == (int)question && at < NUMBERS[row].count; at++)
            memcpy((char *)out + at * NUMBERS[row].size, &NUMBERS[row].value, NUMBERS[row].size);
    switch ((int)question) {
    case HSA_AGENT_INFO_DEVICE:
        ANSWER(hsa_device_type_t, agent.handle == GPU.handle ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE:
        ANSWER(uint32_t, strstr(isa(), "gfx1") ? 32 : 64);
    case HSA_AGENT_INFO_NAME:
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
    case HSA_AMD_AGENT_INFO_UUID:
        strcpy(out, "GPU-0123456789abcdef");
        return DONE;
    case HSA_AGENT_INFO_EXTENSIONS:
        memset(out, 0, 128);
        ANSWER(uint8_t, getenv("AMD_STAND_IN_LACKS_IMAGES") ? 0 : 1 << HSA_EXTENSION_IMAGES);
    case HSA_AMD_AGENT_INFO_HDP_FLUSH:
        ANSWER(hsa_amd_hdp_flush_t, ((hsa_amd_hdp_flush_t){&flush_register, &flush_register}));
    case HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS ... HSA_EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT:
        ANSWER(uint32_t, 2048);
    }
    return DONE;
}

// All memory is the host's. A pool's handle is its flags; the GPU's local memory has none.
enum { LOCAL = 8, KERNARG = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
       FINE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, COARSE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED };

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data) {
    visit((hsa_amd_memory_pool_t){COARSE}, data);
    if (agent.handle == GPU.handle) return visit((hsa_amd_memory_pool_t){LOCAL}, data);
    visit((hsa_amd_memory_pool_t){FINE}, data);
    return visit((hsa_amd_memory_pool_t){FINE | KERNARG}, data);
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t question, void *out) {
    bool is_local = pool.handle == LOCAL;
    if (question == HSA_AMD_MEMORY_POOL_INFO_SEGMENT) ANSWER(hsa_amd_segment_t, is_local ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
    if (question == HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS) ANSWER(uint32_t, pool.handle);
    if (question == HSA_AMD_MEMORY_POOL_INFO_SIZE) ANSWER(size_t, is_local ? 1 << 16 : 1 << 30);
    ANSWER(size_t, 4096); // The driver's other questions are about granules.
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool, hsa_amd_agent_memory_pool_info_t question, void *out) {
    ANSWER(uint32_t, question == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS ? HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT : 0);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void **out) {
    ANSWER(void *, valloc(size));
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host, size_t size, hsa_agent_t *agents, int count, hsa_amd_memory_pool_t pool, uint32_t flags, void **out) {
    ANSWER(void *, host);
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to, hsa_agent_t from, uint32_t *out) {
    ANSWER(uint32_t, 1);
}

IDLE(hsa_amd_memory_pool_free)
IDLE(hsa_amd_memory_unlock)
IDLE(hsa_amd_agents_allow_access)
IDLE(hsa_memory_copy)
IDLE(hsa_amd_memory_async_copy)
IDLE(hsa_amd_memory_async_copy_on_engine)

// Every signal always reads 0, which means that its command is over, and every queue is empty.
hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *agents, hsa_signal_t *out) {
    ANSWER(uint64_t, (uint64_t)calloc(1, 64));
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *agents, uint64_t flags, hsa_signal_t *out) {
    return hsa_signal_create(value, count, agents, out);
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) { return 0; }

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition, hsa_signal_value_t value, uint64_t timeout, hsa_wait_state_t state) {
    return 0;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type, void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data, uint32_t private_size, uint32_t group_size, hsa_queue_t **out) {
    hsa_queue_t *queue = calloc(1, 1024);
    *queue = (hsa_queue_t){.base_address = calloc(size, 64), .size = size};
    ANSWER(hsa_queue_t *, queue);
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t count) { return 0; }
uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue) { return 0; }
uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue) { return 0; }
uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) { return 0; }

IDLE(hsa_signal_destroy)
IDLE(hsa_signal_store_relaxed)
IDLE(hsa_signal_store_screlease)
IDLE(hsa_signal_silent_store_relaxed)
IDLE(hsa_signal_add_relaxed)
IDLE(hsa_signal_subtract_relaxed)
IDLE(hsa_queue_destroy)
IDLE(hsa_amd_queue_set_priority)
IDLE(hsa_amd_profiling_set_profiler_enabled)
IDLE(hsa_amd_profiling_async_copy_enable)

// A reader and an executable are each a copy of the file, behind its length.
typedef struct { size_t size; char bytes[]; } File;

hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size, hsa_code_object_reader_t *out) {
    File *file = malloc(sizeof *file + size);
    file->size = size;
    memcpy(file->bytes, bytes, size);
    ANSWER(uint64_t, (uint64_t)file);
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding, const char *options, hsa_executable_t *out) {
    ANSWER(uint64_t, (uint64_t)calloc(1, sizeof(File *)));
}

// Like the real loader, it refuses code for another GPU or for other settings.
hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent, hsa_code_object_reader_t reader, const char *options, hsa_loaded_code_object_t *loaded) {
    File *file = *(File **)executable.handle = (File *)reader.handle;
    return memmem(file->bytes, file->size, isa(), strlen(isa())) ? DONE : HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
}

// A symbol is the address of its bytes in the file.
hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *name, const hsa_agent_t *agent, hsa_executable_symbol_t *out) {
    const char *elf = (*(File **)executable.handle)->bytes;
    const Elf64_Shdr *sections = (const void *)(elf + ((const Elf64_Ehdr *)elf)->e_shoff), *table = sections;
    while (table->sh_type != SHT_DYNSYM) table++;
    const Elf64_Sym *symbols = (const void *)(elf + table->sh_offset);
    for (const Elf64_Sym *it = symbols; it < symbols + table->sh_size / sizeof *it; it++)
        if (!strcmp(elf + sections[table->sh_link].sh_offset + it->st_name, name))
            ANSWER(uint64_t, (uint64_t)elf + sections[it->st_shndx].sh_offset + it->st_value - sections[it->st_shndx].sh_addr);
    return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol, hsa_executable_symbol_info_t question, void *out) {
    if (question == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK) ANSWER(bool, false);
    if (question == HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE) ANSWER(uint32_t, 8);
    ANSWER(uint64_t, symbol.handle);
}

IDLE(hsa_code_object_reader_destroy)
IDLE(hsa_executable_freeze)
IDLE(hsa_executable_iterate_symbols)
IDLE(hsa_executable_destroy)
