const auto ALGORITHM = {{ legacy.algorithm }};

std::vector<int> ints(const int64_t* numbers, int count) {
    return std::vector<int>(numbers, numbers + count);
}

struct Plan {
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t w;
    cudnnConvolutionDescriptor_t convolution;
{%- if legacy.steps.is_some() %}
    cudnnTensorDescriptor_t bias;
    cudnnActivationDescriptor_t activation;
{%- endif %}
    size_t workspace_size = 0;
    bool deterministic = {{ legacy.deterministic }};
    bool transforms = {{ legacy.transforms }};  // FFT or Winograd
    bool sums_in_tf32 = false;

    explicit Plan(cudnnHandle_t handle) : handle(handle) {
{%- for tensor in conv.tensors %}
{%- if tensor.name == 'w' %}
        PLANNING(cudnnCreateFilterDescriptor(&w));
        PLANNING(cudnnSetFilterNdDescriptor(w, {{ tensor.of.legacy_type()|fmt("{:?}") }}, {{ tensor.of.format()|fmt("{:?}") }}, RANK,
                                            ints(P.w.size, RANK).data()));
{%- else %}
        PLANNING(cudnnCreateTensorDescriptor(&{{ tensor.name }}));
{%- if tensor.of.placement.vector_width == 1 %}
        PLANNING(cudnnSetTensorNdDescriptor({{ tensor.name }}, {{ tensor.of.legacy_type()|fmt("{:?}") }}, RANK, ints(P.{{ tensor.name }}.size, RANK).data(),
                                            ints(P.{{ tensor.name }}.stride, RANK).data()));
{%- else %}
        PLANNING(cudnnSetTensorNdDescriptorEx({{ tensor.name }}, {{ tensor.of.format()|fmt("{:?}") }}, {{ tensor.of.legacy_type()|fmt("{:?}") }}, RANK,
                                              ints(P.{{ tensor.name }}.size, RANK).data()));
{%- endif %}
{%- endif %}
{%- endfor %}
        PLANNING(cudnnCreateConvolutionDescriptor(&convolution));
        PLANNING(cudnnSetConvolutionNdDescriptor(
            convolution, AXES, ints(P.pad, AXES).data(), ints(P.stride, AXES).data(),
            ints(P.dilation, AXES).data(), P.mode, COMPUTE_TYPE));
        PLANNING(cudnnSetConvolutionGroupCount(convolution, int(P.groups)));
        PLANNING(cudnnSetConvolutionMathType(convolution, {{ legacy.math }}));
{%- if let Some(fused) = legacy.steps %}
        PLANNING(cudnnCreateTensorDescriptor(&bias));
        PLANNING(cudnnSetTensorNdDescriptor(bias, {{ fused.bias.legacy_type()|fmt("{:?}") }}, RANK, ints(CHANNELS.size, RANK).data(),
                                            ints(CHANNELS.stride, RANK).data()));
        PLANNING(cudnnCreateActivationDescriptor(&activation));
        PLANNING(cudnnSetActivationDescriptor(activation, {{ fused.activation|fmt("{:?}") }}, CUDNN_NOT_PROPAGATE_NAN, 0));
{%- endif %}
{%- if let Some(entry) = legacy.ranking %}
        cudnnConvolution{{ entry }}AlgoPerf_t ranked[16];
        int count = 0;
        PLANNING(cudnnGetConvolution{{ legacy.function }}Algorithm_v7(
            handle, {{ legacy.operands[0] }}, {{ legacy.operands[1] }}, convolution, {{ conv.result }}, 16, &count, ranked));
        finish(RIGHT, "the heuristics answered");
{%- endif %}
        PLANNING(cudnnGetConvolution{{ legacy.function }}WorkspaceSize(
            handle, {{ legacy.operands[0] }}, {{ legacy.operands[1] }}, convolution, {{ conv.result }}, ALGORITHM, &workspace_size));
    }

{% if legacy.steps.is_some() %}    void execute(void* x_data, void* w_data, void* y_data, const Steps& steps, void* workspace) const {
        // Only this call sees the fused steps, so it may still decline them.
        require(cudnnConvolutionBiasActivationForward(handle, &ALPHA, x, x_data, w, w_data, convolution, ALGORITHM,
                                                      workspace, workspace_size, &RESIDUAL, y, steps.z, bias,
                                                      steps.bias, activation, y, y_data),
                DECLINED, "cudnnConvolutionBiasActivationForward");
{%- else %}    void execute(void* x_data, void* w_data, void* y_data, void* workspace) const {
        const cudnnStatus_t status = cudnnConvolution{{ legacy.function }}(
            handle, &ALPHA, {{ legacy.operands[0] }}, {{ legacy.operands[0] }}_data, {{ legacy.operands[1] }}, {{ legacy.operands[1] }}_data, convolution, ALGORITHM, workspace,
            workspace_size, &BETA, {{ conv.result }}, {{ conv.result }}_data);
{%- if legacy.may_decline_late %}
        // Only this call sees the addresses, alpha and beta, so it may still decline them.
        require(status, DECLINED, "cudnnConvolution{{ legacy.function }}");
{%- else %}
        require(status, FAULT, "cudnnConvolution{{ legacy.function }}, though it gave a workspace size");
{%- endif %}
{%- endif %}
    }
};
