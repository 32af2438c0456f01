// The value of each cudnnBackendKnobType_t that is set.
using Knobs = std::map<int, int64_t>;
{%- if let Some(index) = graph.index %}

// Engines are numbered anew in each version of cuDNN.
const int64_t ENGINE = {{ index }};
const Knobs KNOBS = {{ graph.knobs }};
{%- endif %}

using Descriptor = cudnnBackendDescriptor_t;

Descriptor create(cudnnBackendDescriptorType_t type) {
    Descriptor descriptor;
    PLANNING(cudnnBackendCreateDescriptor(type, &descriptor));
    return descriptor;
}

#define SET(descriptor, attribute, type, count, values)                                          \
    require(cudnnBackendSetAttribute(descriptor, CUDNN_ATTR_##attribute, CUDNN_TYPE_##type, count, \
                                     values),                                                    \
            DECLINED, "setting " #attribute)

// The graph API counts sizes and strides in vectors. The alignment is in bytes.
Descriptor describe(Tensor t, int64_t id, cudnnDataType_t type, int64_t alignment{% if steps.is_some() %}, bool is_virtual = false{% endif %}) {
    t.size[1] /= t.vector;
    for (int64_t& stride : t.stride) stride /= t.vector;
    Descriptor tensor = create(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    SET(tensor, TENSOR_DATA_TYPE, DATA_TYPE, 1, &type);
    SET(tensor, TENSOR_DIMENSIONS, INT64, RANK, t.size);
    SET(tensor, TENSOR_STRIDES, INT64, RANK, t.stride);
    SET(tensor, TENSOR_UNIQUE_ID, INT64, 1, &id);
    SET(tensor, TENSOR_BYTE_ALIGNMENT, INT64, 1, &alignment);
{%- if steps.is_some() %}
    if (is_virtual) SET(tensor, TENSOR_IS_VIRTUAL, BOOLEAN, 1, &is_virtual);
{%- endif %}
    if (t.vector > 1) {
        const int64_t channels = 1;
        SET(tensor, TENSOR_VECTOR_COUNT, INT64, 1, &t.vector);
        SET(tensor, TENSOR_VECTORIZED_DIMENSION, INT64, 1, &channels);
    }
    PLANNING(cudnnBackendFinalize(tensor));
    return tensor;
}

{% if steps.is_some() -%}
// to = mode(alpha1 * from, alpha2 * operand)
Descriptor pointwise(cudnnPointwiseMode_t mode, std::map<cudnnBackendAttributeName_t, double> parameters, {{ conv.scalar_type }} alpha1,
                     Descriptor from, {{ conv.scalar_type }} alpha2, Descriptor operand, Descriptor to) {
    const cudnnDataType_t precision = {{ conv.scalar_code }};
    Descriptor function = create(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    SET(function, POINTWISE_MODE, POINTWISE_MODE, 1, &mode);
    SET(function, POINTWISE_MATH_PREC, DATA_TYPE, 1, &precision);
    for (const auto& [name, value] : parameters) PLANNING(cudnnBackendSetAttribute(function, name, CUDNN_TYPE_DOUBLE, 1, &value));
    PLANNING(cudnnBackendFinalize(function));
    Descriptor operation = create(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    SET(operation, OPERATION_POINTWISE_PW_DESCRIPTOR, BACKEND_DESCRIPTOR, 1, &function);
    SET(operation, OPERATION_POINTWISE_XDESC, BACKEND_DESCRIPTOR, 1, &from);
    if (operand) SET(operation, OPERATION_POINTWISE_BDESC, BACKEND_DESCRIPTOR, 1, &operand);
    SET(operation, OPERATION_POINTWISE_YDESC, BACKEND_DESCRIPTOR, 1, &to);
    SET(operation, OPERATION_POINTWISE_ALPHA1, {{ conv.scalar_type|upper }}, 1, &alpha1);
    SET(operation, OPERATION_POINTWISE_ALPHA2, {{ conv.scalar_type|upper }}, 1, &alpha2);
    PLANNING(cudnnBackendFinalize(operation));
    return operation;
}

{% endif -%}
Descriptor describe_graph(cudnnHandle_t handle) {
{%- for tensor in conv.tensors %}
    Descriptor {{ tensor.name }} = describe(P.{{ tensor.name }}, '{{ tensor.name }}', {{ tensor.of.element_type()|fmt("{:?}") }}, {{ tensor.of.alignment }});
{%- endfor %}
{%- if steps.is_some() %}
{%- for tensor in conv.tensors %}
{%- if tensor.name == conv.result %}
    // What the convolution and each step give. Only the last is in memory.
    std::vector<Descriptor> results;
    for (int n = 0; n < {{ graph.chain.operations.len() }}; n++)
        results.push_back(describe(P.{{ tensor.name }}, n + 1, n ? {{ conv.scalar_code }} : COMPUTE_TYPE, {{ tensor.of.alignment }}, true));
    results.push_back({{ tensor.name }});
    {{ tensor.name }} = results[0];
{%- endif %}
{%- endfor %}
    // Where z is added, that step applies ALPHA.
    const {{ conv.scalar_type }} own_alpha = {{ graph.chain.alpha|number }};
{%- endif %}

    const int64_t axes = AXES;
    Descriptor convolution = create(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    SET(convolution, CONVOLUTION_COMP_TYPE, DATA_TYPE, 1, &COMPUTE_TYPE);
    SET(convolution, CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, 1, &P.mode);
    SET(convolution, CONVOLUTION_SPATIAL_DIMS, INT64, 1, &axes);
    SET(convolution, CONVOLUTION_PRE_PADDINGS, INT64, AXES, P.pad);
    SET(convolution, CONVOLUTION_POST_PADDINGS, INT64, AXES, P.pad_end);
    SET(convolution, CONVOLUTION_DILATIONS, INT64, AXES, P.dilation);
    SET(convolution, CONVOLUTION_FILTER_STRIDES, INT64, AXES, P.stride);
    PLANNING(cudnnBackendFinalize(convolution));

    Descriptor operation = create(CUDNN_BACKEND_OPERATION_CONVOLUTION_{{ graph.operation }}_DESCRIPTOR);
{%- for tensor in conv.tensors %}
    SET(operation, OPERATION_CONVOLUTION_{{ graph.attributes }}_{{ graph.tensors[loop.index0] }}, BACKEND_DESCRIPTOR, 1, &{{ tensor.name }});
{%- endfor %}
    SET(operation, OPERATION_CONVOLUTION_{{ graph.attributes }}_CONV_DESC, BACKEND_DESCRIPTOR, 1, &convolution);
    SET(operation, OPERATION_CONVOLUTION_{{ graph.attributes }}_ALPHA, {{ conv.scalar_type|upper }}, 1, &{% if steps.is_some() %}own_alpha{% else %}ALPHA{% endif %});
    SET(operation, OPERATION_CONVOLUTION_{{ graph.attributes }}_BETA, {{ conv.scalar_type|upper }}, 1, &BETA);
    PLANNING(cudnnBackendFinalize(operation));

    std::vector<Descriptor> operations = {operation};
{%- for step in graph.chain.operations %}
    operations.push_back(pointwise({{ step.mode|fmt("{:?}") }}, { {%- for (name, value) in step.parameters %}{ {{- name|fmt("{:?}") }}, {{ value|number -}} }{% if !loop.last %}, {% endif %}{% endfor -%} }, {{ step.alphas[0]|number }}, results[{{ loop.index0 }}], {{ step.alphas[1]|number }},
                                   {% if let Some((name, of)) = step.operand %}describe({% if name.word() == "z" %}P.{{ conv.result }}{% else %}CHANNELS{% endif %}, '{{ name.word()[..1] }}', {{ of.element_type()|fmt("{:?}") }}, {{ of.alignment }}){% else %}nullptr{% endif %}, results[{{ loop.index }}]));
{%- endfor %}
    Descriptor graph = create(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    SET(graph, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, int64_t(operations.size()), operations.data());
    SET(graph, OPERATIONGRAPH_HANDLE, HANDLE, 1, &handle);
    PLANNING(cudnnBackendFinalize(graph));
    return graph;
}

bool has_note(Descriptor engine, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
              int note) {
    int notes[32];
    int64_t count = 0;
    PLANNING(cudnnBackendGetAttribute(engine, name, type, 32, &count, notes));
    return std::count(notes, notes + count, note) > 0;
}

#define NUMERICAL(note)                                                           \
    has_note(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, \
             CUDNN_NUMERICAL_NOTE_##note)

{% if graph.index.is_some() -%}
Descriptor configure(Descriptor engine) {
    std::vector<Descriptor> choices;
    for (const auto& [type, value] : KNOBS) {
        Descriptor choice = create(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR);
        SET(choice, KNOB_CHOICE_KNOB_TYPE, KNOB_TYPE, 1, &type);
        SET(choice, KNOB_CHOICE_KNOB_VALUE, INT64, 1, &value);
        PLANNING(cudnnBackendFinalize(choice));
        choices.push_back(choice);
    }
    Descriptor configuration = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    SET(configuration, ENGINECFG_ENGINE, BACKEND_DESCRIPTOR, 1, &engine);
    if (!choices.empty())
        SET(configuration, ENGINECFG_KNOB_CHOICES, BACKEND_DESCRIPTOR, int64_t(choices.size()), choices.data());
    PLANNING(cudnnBackendFinalize(configuration));
    return configuration;
}

{% endif -%}
{% if graph.asks_heuristics -%}
#define GET(descriptor, attribute, type, value)                                                         \
    require(cudnnBackendGetAttribute(descriptor, CUDNN_ATTR_##attribute, CUDNN_TYPE_##type, 1, &count, &value), \
            DECLINED, "getting " #attribute)

std::vector<Descriptor> parts(Descriptor whole, cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                              int64_t most) {
    std::vector<Descriptor> all(most);
    for (Descriptor& part : all) part = create(type);
    int64_t count = 0;
    if (most) PLANNING(cudnnBackendGetAttribute(whole, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, &count, all.data()));
    all.resize(std::min(count, most));
    return all;
}

// Asks each mode of the heuristics, and gives their configuration of the engine if they propose it.
Descriptor proposed(Descriptor graph) {
    const std::pair<cudnnBackendHeurMode_t, const char*> modes[] = {
        {CUDNN_HEUR_MODE_A, "A"}, {CUDNN_HEUR_MODE_FALLBACK, "FALLBACK"}, {CUDNN_HEUR_MODE_B, "B"}};
    Descriptor found = nullptr;
    for (const auto& [mode, name] : modes) {
        Descriptor heuristics = create(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
        SET(heuristics, ENGINEHEUR_OPERATION_GRAPH, BACKEND_DESCRIPTOR, 1, &graph);
        SET(heuristics, ENGINEHEUR_MODE, HEUR_MODE, 1, &mode);
        int64_t count = 0;
        cudnnStatus_t status = cudnnBackendFinalize(heuristics);
        if (status == CUDNN_STATUS_SUCCESS)
            status = cudnnBackendGetAttribute(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, nullptr);
        if (is_refusal(status)) continue;
        require(status, DECLINED, (std::string("CUDNN_HEUR_MODE_") + name).c_str());
        const auto list = parts(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, count);
        for (size_t rank = 0; rank < list.size(); rank++) {
            int64_t index = -1;
            for (Descriptor engine : parts(list[rank], CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1))
                GET(engine, ENGINE_GLOBAL_INDEX, INT64, index);
            Knobs knobs;
            for (Descriptor choice : parts(list[rank], CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, 24)) {
                int type;
                GET(choice, KNOB_CHOICE_KNOB_TYPE, KNOB_TYPE, type);
                GET(choice, KNOB_CHOICE_KNOB_VALUE, INT64, knobs[type]);
            }
{%- if graph.index.is_some() %}
            if (index != ENGINE || knobs != KNOBS) continue;
            std::printf("it is choice %zu of %zu in CUDNN_HEUR_MODE_%s\n", rank + 1, list.size(), name);
            if (!found) found = list[rank];
{%- endif %}
        }
    }
    return found;
}

{% endif -%}
struct Plan {
    cudnnHandle_t handle;
    Descriptor plan;
    size_t workspace_size = 0;
    bool deterministic;
    mutable bool transforms;  // FFT or Winograd
    bool sums_in_tf32;

    explicit Plan(cudnnHandle_t handle) : handle(handle) {
        Descriptor graph = describe_graph(handle);
{%- if graph.index.is_none() %}
        proposed(graph);
        finish(RIGHT, "the graph was built, and the heuristics answered");
{%- else %}
        Descriptor engine = create(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
        SET(engine, ENGINE_OPERATION_GRAPH, BACKEND_DESCRIPTOR, 1, &graph);
        SET(engine, ENGINE_GLOBAL_INDEX, INT64, 1, &ENGINE);
        PLANNING(cudnnBackendFinalize(engine));
        deterministic = !NUMERICAL(NONDETERMINISTIC);
        transforms = NUMERICAL(FFT) || NUMERICAL(WINOGRAD) || NUMERICAL(WINOGRAD_TILE_4x4) ||
                     NUMERICAL(WINOGRAD_TILE_6x6) || NUMERICAL(WINOGRAD_TILE_13x13);
        sums_in_tf32 = NUMERICAL(DOWN_CONVERT_INPUTS) && NUMERICAL(REDUCED_PRECISION_REDUCTION);
{%- if graph.only_fma %}
        if (NUMERICAL(TENSOR_CORE) || NUMERICAL(DOWN_CONVERT_INPUTS))
            finish(DECLINED, "the engine uses tensor cores or narrows its inputs");
{%- endif %}
{%- if graph.may_want_reordering %}
        if (has_note(engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                     CUDNN_BEHAVIOR_NOTE_REQUIRES_FILTER_INT8x32_REORDER))
            finish(DECLINED, "the engine needs a reordered filter");
{%- if steps.is_some() %}
        if (has_note(engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                     CUDNN_BEHAVIOR_NOTE_REQUIRES_BIAS_INT8x32_REORDER))
            finish(DECLINED, "the engine needs a reordered bias");
{%- endif %}
{%- endif %}

{%- if graph.asks_heuristics %}
        Descriptor configuration = proposed(graph);
        if (!configuration) configuration = configure(engine);
{%- else %}
        Descriptor configuration = configure(engine);
{%- endif %}
        plan = create(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
        SET(plan, EXECUTION_PLAN_ENGINE_CONFIG, BACKEND_DESCRIPTOR, 1, &configuration);
        SET(plan, EXECUTION_PLAN_HANDLE, HANDLE, 1, &handle);
        PLANNING(cudnnBackendFinalize(plan));
        int64_t count, size;
        PLANNING(cudnnBackendGetAttribute(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                          CUDNN_TYPE_INT64, 1, &count, &size));
        workspace_size = size;
{%- endif %}
    }

    void execute(void* x_data, void* w_data, void* y_data, {% if steps.is_some() %}[[maybe_unused]] const Steps& steps, {% endif %}void* workspace) const {
        void* const data[] = {x_data, w_data, y_data{% for step in graph.chain.operations %}{% if let Some((name, _)) = step.operand %}, steps.{{ name }}{% endif %}{% endfor %}};
        const int64_t ids[] = {'x', 'w', 'y'{% for step in graph.chain.operations %}{% if let Some((name, _)) = step.operand %}, '{{ name.word()[..1] }}'{% endif %}{% endfor %}};
        const int64_t count = sizeof ids / sizeof *ids;
        Descriptor pack = create(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
        SET(pack, VARIANT_PACK_DATA_POINTERS, VOID_PTR, count, data);
        SET(pack, VARIANT_PACK_UNIQUE_IDS, INT64, count, ids);
        SET(pack, VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &workspace);
        PLANNING(cudnnBackendFinalize(pack));
        require(cudnnBackendExecute(handle, plan, pack), FAULT,
                "cudnnBackendExecute, though the plan was accepted");
{%- if graph.lacks_notes %}
        static const bool is_winograd = cudaDeviceSynchronize() == cudaSuccess && launches_winograd(pack);
        transforms |= is_winograd;
{%- endif %}
        cudnnBackendDestroyDescriptor(pack);
    }
{%- if graph.lacks_notes %}

    // An engine may use Winograd's transform and have no note of it. Its kernels' names tell.
    bool launches_winograd(Descriptor pack) const {
        cudaStream_t stream;
        cudaGraph_t launches;
        std::FILE* const file = std::tmpfile();
        if (!file || cudaStreamCreate(&stream) != cudaSuccess) return false;
        cudnnSetStream(handle, stream);
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
        cudnnBackendExecute(handle, plan, pack);
        if (cudaStreamEndCapture(stream, &launches) == cudaSuccess)
            cudaGraphDebugDotPrint(launches, ("/proc/self/fd/" + std::to_string(fileno(file))).c_str(), 0);
        cudnnSetStream(handle, nullptr);
        cudaGetLastError();
        std::string names;
        for (int letter; (letter = std::fgetc(file)) != EOF;) names += letter | 0x20;
        return names.find("winograd") != std::string::npos;
    }
{%- endif %}
};
