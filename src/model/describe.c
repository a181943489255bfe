#include "model/describe.h"

#include "base/escape.h"
#include "model/agent_keys.h"

#include <inttypes.h>

/* `size` is that of the C struct behind each object in rocprofiler-sdk. */
enum { AGENT_SIZE = 312, CODE_OBJECT_SIZE = 88, KERNEL_SYMBOL_SIZE = 88 };

void describe_string(struct buffer *out, const struct trace *trace, string_id id)
{
    const struct string *string = trace_string(trace, id);
    escape_json(out, string->text, string->length);
}

void describe_text_member(struct buffer *out, const struct trace *trace, const char *key, string_id value)
{
    buffer_printf(out, ",\"%s\":", key);
    describe_string(out, trace, value);
}

/* `keys` are written as in model/agent_keys.h. */
static void put_zero_members(struct buffer *out, const char *keys)
{
    for (int length; *keys; keys += length + (keys[length] == ' ')) {
        length = (int)strcspn(keys, " ");
        buffer_printf(out, "\"%.*s\":0%s", (int)strcspn(keys, ": "), keys, keys[length] ? "," : "");
    }
}

static void put_zero_object(struct buffer *out, const char *key, const char *keys)
{
    buffer_printf(out, ",\"%s\":{", key);
    put_zero_members(out, keys);
    buffer_put_char(out, '}');
}

/* AMD's tools load an agent key by key, and stop at one that is missing. */
static void put_unknown_properties(struct buffer *out)
{
    put_zero_members(out, "cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base "
                          "simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size "
                          "num_xcc cu_count array_count num_shader_banks simd_arrays_per_engine cu_per_simd_array "
                          "simd_per_cu max_slots_scratch_cu gfx_target_version vendor_id location_id domain "
                          "drm_render_minor num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine "
                          "num_cp_queues max_engine_clk_ccompute max_engine_clk_fcompute cu_per_engine "
                          "max_waves_per_cu family_id workgroup_max_size grid_max_size local_mem_size hive_id gpu_id");
    put_zero_object(out, "sdma_fw_version", AGENT_SDMA_FIRMWARE_BITS);
    put_zero_object(out, "fw_version", AGENT_FIRMWARE_BITS);
    put_zero_object(out, "capability", AGENT_CAPABILITY_BITS);
    put_zero_object(out, "workgroup_max_dim", "x y z");
    put_zero_object(out, "grid_max_dim", "x y z");
    put_zero_object(out, "runtime_visibility", "hsa hip rccl rocdecode");
    buffer_put_text(out, ",\"uuid\":{\"bytes\":{");
    for (int i = 0; i < 16; i++)
        buffer_printf(out, "%s\"value%d\":0", i ? "," : "", i);
    buffer_put_text(out, "}},\"mem_banks\":[],\"caches\":[],\"io_links\":[]");
}

void describe_agent(struct buffer *out, const struct trace *trace, const struct agent *agent)
{
    if (agent->properties) {
        buffer_put_text(out, trace_text(trace, agent->properties));
        return;
    }
    buffer_printf(out,
                  "{\"size\":%d,\"id\":{\"handle\":%" PRIu64 "},\"type\":%d,\"device_id\":%" PRIu64 ",\"node_id\":%u,"
                  "\"logical_node_id\":%u,\"logical_node_type_id\":%u,\"gpu_index\":%" PRId64 ",",
                  AGENT_SIZE, agent->handle, (int)agent->type, agent->device_id, agent->absolute_index,
                  agent->logical_index, agent->type_index, agent->type == AGENT_GPU ? (int64_t)agent->type_index : -1);
    put_unknown_properties(out);
    describe_text_member(out, trace, "name", agent->name);
    describe_text_member(out, trace, "vendor_name", agent->vendor_name);
    describe_text_member(out, trace, "product_name", agent->product_name);
    describe_text_member(out, trace, "model_name", agent->model_name);
    buffer_put_char(out, '}');
}

void describe_code_object(struct buffer *out, const struct trace *trace, const struct process *process,
                          const struct code_object *object)
{
    static const struct code_object blank = {.agent = NO_INDEX};
    object = object ? object : &blank;
    buffer_printf(out, "{\"size\":%d,\"code_object_id\":%" PRIu64 ",\"agent_id\":{\"handle\":%" PRIu64 "}",
                  object == &blank ? 0 : CODE_OBJECT_SIZE, object->id,
                  object->agent == NO_INDEX ? 0 : process_agent(process, object->agent)->handle);
    describe_text_member(out, trace, "uri", object->uri);
    buffer_printf(out,
                  ",\"load_base\":%" PRIu64 ",\"load_size\":%" PRIu64 ",\"load_delta\":%" PRId64 ",\"storage_type\":%d",
                  object->load_base, object->load_size, object->load_delta, (int)object->storage);
    if (object->storage == STORAGE_FILE)
        buffer_put_text(out, ",\"storage_file\":0");
    if (object->storage == STORAGE_MEMORY)
        buffer_printf(out, ",\"memory_base\":%" PRIu64 ",\"memory_size\":%" PRIu64, object->memory_base,
                      object->memory_size);
    buffer_put_char(out, '}');
}

void describe_kernel_symbol(struct buffer *out, const struct trace *trace, const struct process *process,
                            const struct kernel_symbol *symbol)
{
    static const struct kernel_symbol blank = {.code_object = NO_INDEX};
    symbol = symbol ? symbol : &blank;
    const struct kernel_traits *traits = process_symbol_traits(process, symbol);
    buffer_printf(out, "{\"size\":%d,\"kernel_id\":%" PRIu64 ",\"code_object_id\":%" PRIu64,
                  symbol == &blank ? 0 : KERNEL_SYMBOL_SIZE, symbol->id,
                  symbol->code_object == NO_INDEX ? 0 : process_code_object(process, symbol->code_object)->id);
    describe_text_member(out, trace, "kernel_name", symbol->raw_name);
    buffer_printf(out,
                  ",\"kernel_object\":%" PRIu64 ",\"kernarg_segment_size\":%u,\"kernarg_segment_alignment\":%u,"
                  "\"group_segment_size\":%u,\"private_segment_size\":%u,\"sgpr_count\":%u,\"arch_vgpr_count\":%u,"
                  "\"accum_vgpr_count\":%u,\"kernel_code_entry_byte_offset\":%" PRId64
                  ",\"kernel_address\":{\"handle\":%" PRIu64 "}",
                  traits->kernel_object, traits->kernarg_bytes, traits->kernarg_alignment, traits->lds_bytes,
                  traits->scratch_bytes, traits->sgpr_count, traits->vgpr_count, traits->accum_vgpr_count,
                  traits->code_entry_offset, traits->kernel_address);
    describe_text_member(out, trace, "formatted_kernel_name", symbol->display_name);
    describe_text_member(out, trace, "demangled_kernel_name", symbol->demangled_name);
    describe_text_member(out, trace, "truncated_kernel_name", symbol->truncated_name);
    buffer_put_char(out, '}');
}
