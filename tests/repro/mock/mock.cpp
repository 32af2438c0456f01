// A CUDA runtime and a cuDNN on the host. It also builds against NVIDIA's own headers.

#include <map>

#include "convolve.h"

#define DONE(statements) { statements; return {}; }

const char* cudaGetErrorString(cudaError_t) { return "an illegal access"; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* p, int) DONE(std::strcpy(p->name, "a mock"))
cudaError_t cudaMalloc(void** p, size_t n) DONE(*p = std::aligned_alloc(256, (n + 255) / 256 * 256))
cudaError_t cudaMemcpy(void* to, const void* from, size_t n, cudaMemcpyKind) DONE(std::memcpy(to, from, n))
cudaError_t cudaMemset(void* to, int byte, size_t n) DONE(std::memset(to, byte, n))
cudaError_t cudaDeviceSynchronize() { return sticky_error; }

size_t cudnnGetVersion() { return 90000; }
const char* cudnnGetErrorString(cudnnStatus_t) { return "an error"; }
void cudnnGetLastErrorString(char* text, size_t) { *text = 0; }
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) DONE(*handle = nullptr)

static cudnnStatus_t planned() { return fault("declines") ? CUDNN_STATUS_NOT_SUPPORTED : status_of("planning"); }

// ---- The legacy API

struct cudnnTensorStruct : View {};
struct cudnnFilterStruct : View {};
struct cudnnConvolutionStruct : Window {};
using Tensor = cudnnTensorDescriptor_t;
using Filter = cudnnFilterDescriptor_t;
using Convolution = cudnnConvolutionDescriptor_t;

static View packed(cudnnDataType_t type, cudnnTensorFormat_t format, int rank, const int* size) {
    const int64_t vector = type == CUDNN_DATA_INT8x4 ? 4 : type == CUDNN_DATA_INT8x32 ? 32 : 1;
    View view{type, Numbers(size, size + rank), Numbers(rank), vector};
    const int64_t spatial_step = format == CUDNN_TENSOR_NHWC ? size[1] : 1;
    for (int axis = 2; axis < rank; axis++) view.stride[axis] = view.count(axis + 1) * spatial_step;
    view.stride[0] = view.count(1) / vector;
    view.stride[1] = format == CUDNN_TENSOR_NHWC ? 1 : view.count(2);
    return view;
}

static View with(View view, const void* data) { return view.data = (char*)data, view; }

cudnnStatus_t cudnnCreateTensorDescriptor(Tensor* t) DONE(*t = new cudnnTensorStruct)
cudnnStatus_t cudnnCreateFilterDescriptor(Filter* f) DONE(*f = new cudnnFilterStruct)
cudnnStatus_t cudnnCreateConvolutionDescriptor(Convolution* c) DONE(*c = new cudnnConvolutionStruct)
cudnnStatus_t cudnnSetConvolutionGroupCount(Convolution, int) DONE()
cudnnStatus_t cudnnSetConvolutionMathType(Convolution, cudnnMathType_t) DONE()

cudnnStatus_t cudnnSetTensorNdDescriptor(Tensor t, cudnnDataType_t type, int rank, const int* size, const int* stride)
    DONE((*t = {{type, Numbers(size, size + rank), Numbers(stride, stride + rank)}}))
cudnnStatus_t cudnnSetTensorNdDescriptorEx(Tensor t, cudnnTensorFormat_t format, cudnnDataType_t type, int rank, const int* size)
    DONE(*t = {packed(type, format, rank, size)})
cudnnStatus_t cudnnSetFilterNdDescriptor(Filter f, cudnnDataType_t type, cudnnTensorFormat_t format, int rank, const int* size)
    DONE(*f = {packed(type, format, rank, size)})
cudnnStatus_t cudnnSetConvolutionNdDescriptor(Convolution c, int n, const int* pad, const int* stride, const int* dilation,
                                              cudnnConvolutionMode_t mode, cudnnDataType_t)
    DONE((*c = {{Numbers(pad, pad + n), Numbers(stride, stride + n), Numbers(dilation, dilation + n), mode == CUDNN_CONVOLUTION}}))

// The parameters a, b and r are named for the tensors that they are in this direction.
#define DEFINE(Direction, Algo, Entry, A, a, B, b, R, r, written)                                      \
    cudnnStatus_t cudnnGetConvolution##Direction##Algorithm_v7(cudnnHandle_t, A, B, Convolution, R,   \
                                                               int, int*, Entry*) {                   \
        return status_of("heuristics");                                                               \
    }                                                                                                 \
    cudnnStatus_t cudnnGetConvolution##Direction##WorkspaceSize(cudnnHandle_t, A, B, Convolution, R,  \
                                                                Algo, size_t* size) {                 \
        return *size = WORKSPACE, planned();                                                          \
    }                                                                                                 \
    cudnnStatus_t cudnnConvolution##Direction(cudnnHandle_t, const void* alpha, A a, const void* a##_, \
                                              B b, const void* b##_, Convolution c, Algo,             \
                                              void* workspace, size_t, const void* beta, R r,         \
                                              void* r##_) {                                           \
        return convolve({with(*x, x_), with(*w, w_), with(*y, y_)}, written, *c, alpha, beta, workspace); \
    }
DEFINE(Forward, cudnnConvolutionFwdAlgo_t, cudnnConvolutionFwdAlgoPerf_t, Tensor, x, Filter, w, Tensor, y, 2)
DEFINE(BackwardData, cudnnConvolutionBwdDataAlgo_t, cudnnConvolutionBwdDataAlgoPerf_t, Filter, w, Tensor, y, Tensor, x, 0)
DEFINE(BackwardFilter, cudnnConvolutionBwdFilterAlgo_t, cudnnConvolutionBwdFilterAlgoPerf_t, Tensor, x, Tensor, y, Filter, w, 1)

struct cudnnActivationStruct { cudnnActivationMode_t mode; };
using Activation = cudnnActivationDescriptor_t;

cudnnStatus_t cudnnCreateActivationDescriptor(Activation* a) DONE(*a = new cudnnActivationStruct)
cudnnStatus_t cudnnSetActivationDescriptor(Activation a, cudnnActivationMode_t mode, cudnnNanPropagation_t, double) DONE(a->mode = mode)

static double scalar(const View& result, const void* p) { return result.width() == 8 ? *(double*)p : *(float*)p; }

cudnnStatus_t cudnnConvolutionBiasActivationForward(cudnnHandle_t, const void* alpha, Tensor x, const void* x_, Filter w,
                                                    const void* w_, Convolution c, cudnnConvolutionFwdAlgo_t,
                                                    void* workspace, size_t, const void* residual, Tensor z,
                                                    const void* z_, Tensor bias, const void* bias_, Activation a,
                                                    Tensor y, void* y_) {
    const double zero = 0, factor = scalar(*y, residual);
    return convolve({with(*x, x_), with(*w, w_), with(*y, y_)}, 2, *c, alpha, &zero, workspace,
                    {[&](int64_t i, double v) { return factor ? v + factor * with(*z, z_).get(i) : v; },
                     [&](int64_t i, double v) { return v + broadcast(with(*bias, bias_), *y, i); },
                     [&](int64_t, double v) { return a->mode == CUDNN_ACTIVATION_RELU && v < 0 ? 0 : v; }});
}

// ---- The graph API

// Every value is kept in the low bytes of a number.
struct Node {
    cudnnBackendDescriptorType_t kind;
    std::map<int, Numbers> values;

    int64_t number(int name) const { return values.at(name).at(0); }
    const Node& child(int name) const { return *(Node*)number(name); }
};

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind, void** node) DONE((*node = new Node{kind, {}}))
cudnnStatus_t cudnnBackendDestroyDescriptor(void* node) DONE(delete (Node*)node)

cudnnStatus_t cudnnBackendFinalize(void* node) {
    if (((Node*)node)->kind == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR) return status_of("heuristics");
    return ((Node*)node)->kind == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR ? planned() : CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(void* node, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                       int64_t count, const void* values) {
    const bool wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE || type == CUDNN_TYPE_VOID_PTR ||
                      type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
    Numbers& kept = ((Node*)node)->values[name] = Numbers(count);
    std::memcpy(kept.data(), values, wide ? 8 * count : type == CUDNN_TYPE_BOOLEAN ? 1 : 4);
    return CUDNN_STATUS_SUCCESS;
}

// Every mode proposes engine 7 with knob 2: mode B with the values 1 and 0, and the others with 0 alone.
static Numbers proposals(const Node& heuristics) {
    const auto made = [](cudnnBackendDescriptorType_t kind, std::map<int, Numbers> values) { return Numbers{int64_t(new Node{kind, values})}; };
    Numbers all;
    for (int64_t value = heuristics.number(CUDNN_ATTR_ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_B; value >= 0; value--) {
        const Numbers engine = made(CUDNN_BACKEND_ENGINE_DESCRIPTOR,
                                    {{CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {7}},
                                     {CUDNN_ATTR_ENGINE_OPERATION_GRAPH, {heuristics.number(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)}}});
        const Numbers knob = made(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR,
                                  {{CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, {2}}, {CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, {value}}});
        all.push_back(made(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                           {{CUDNN_ATTR_ENGINECFG_ENGINE, engine}, {CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, knob}})[0]);
    }
    return all;
}

static Numbers notes() {
    if (!fault("saturates_in_tf32")) return {};
    return {CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION};
}

cudnnStatus_t cudnnBackendGetAttribute(void* node, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                       int64_t most, int64_t* count, void* values) {
    const Numbers kept = name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE ? Numbers{WORKSPACE}
                         : name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE       ? notes()
                         : name == CUDNN_ATTR_ENGINEHEUR_RESULTS          ? proposals(*(Node*)node)
                                                                          : ((Node*)node)->values[name];
    *count = kept.size();
    for (int64_t i = 0; i < std::min(most, *count); i++) {
        if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) *((Node**)values)[i] = *(Node*)kept[i];
        else if (type == CUDNN_TYPE_INT64) ((int64_t*)values)[i] = kept[i];
        else ((int*)values)[i] = int(kept[i]);
    }
    return CUDNN_STATUS_SUCCESS;
}

static View view(const Node& tensor, const Node& pack) {
    View view{cudnnDataType_t(tensor.number(CUDNN_ATTR_TENSOR_DATA_TYPE)), tensor.values.at(CUDNN_ATTR_TENSOR_DIMENSIONS),
              tensor.values.at(CUDNN_ATTR_TENSOR_STRIDES)};
    if (tensor.values.count(CUDNN_ATTR_TENSOR_VECTOR_COUNT))
        view.size[1] *= view.vector = tensor.number(CUDNN_ATTR_TENSOR_VECTOR_COUNT);
    const Numbers& ids = pack.values.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const auto id = std::find(ids.begin(), ids.end(), tensor.number(CUDNN_ATTR_TENSOR_UNIQUE_ID));
    const int64_t address = pack.values.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(id - ids.begin());
    if (address % tensor.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)) sticky_error = cudaErrorIllegalAddress;
    return with(view, (void*)address);
}

static double pointwise(const Node& op, const Node& pack, const View& result, int64_t index, double value) {
    const Node& function = op.child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    const auto parameter = [&](int name, double otherwise) {
        if (function.values.count(name)) std::memcpy(&otherwise, function.values.at(name).data(), 8);
        return otherwise;
    };
    const double a = value * scalar(result, op.values.at(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1).data());
    double b = scalar(result, op.values.at(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2).data());
    if (b && op.values.count(CUDNN_ATTR_OPERATION_POINTWISE_BDESC))
        b *= broadcast(view(op.child(CUDNN_ATTR_OPERATION_POINTWISE_BDESC), pack), result, index);
    switch (function.number(CUDNN_ATTR_POINTWISE_MODE)) {
        case CUDNN_POINTWISE_ADD: return a + b;
        case CUDNN_POINTWISE_MUL: return a * b;
        case CUDNN_POINTWISE_RELU_FWD:
            return a < 0 ? a * parameter(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0)
                         : std::min(a, parameter(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, INFINITY));
        case CUDNN_POINTWISE_ELU_FWD: return a < 0 ? parameter(CUDNN_ATTR_POINTWISE_ELU_ALPHA, NAN) * std::expm1(a) : a;
        case CUDNN_POINTWISE_SIGMOID_FWD: return 1 / (1 + std::exp(-a));
        case CUDNN_POINTWISE_TANH_FWD: return std::tanh(a);
        case CUDNN_POINTWISE_GELU_FWD: return a * std::erfc(-a / std::sqrt(2.0)) / 2;
        default: return a / (1 + std::exp(-a * parameter(CUDNN_ATTR_POINTWISE_SWISH_BETA, NAN)));
    }
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t, void* plan, void* variant_pack) {
    if (is_capturing) return CUDNN_STATUS_SUCCESS;
    const Node &pack = *(Node*)variant_pack, &config = ((Node*)plan)->child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
    const Node& engine = config.child(CUDNN_ATTR_ENGINECFG_ENGINE);
    std::printf("engine(%d", int(engine.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)));
    if (config.values.count(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES))
        for (int64_t knob : config.values.at(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES))
            std::printf(",k%d=%d", int(((Node*)knob)->number(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE)),
                        int(((Node*)knob)->number(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE)));
    std::printf(")\n");

    const Numbers& ops = engine.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH).values.at(CUDNN_ATTR_OPERATIONGRAPH_OPS);
    const Node& op = *(Node*)ops[0];
    const auto run = [&](int written, int x, int w, int y, int convolution, int alpha, int beta) {
        const auto& c = op.child(convolution).values;
        const Window window{c.at(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS), c.at(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
                            c.at(CUDNN_ATTR_CONVOLUTION_DILATIONS),
                            c.at(CUDNN_ATTR_CONVOLUTION_CONV_MODE)[0] == CUDNN_CONVOLUTION};
        const Node* tensors[] = {&op.child(x), &op.child(w), &op.child(y)};
        std::vector<Step> steps;
        View result;
        for (size_t n = 1; n < ops.size(); n++) {
            const Node* step = (Node*)ops[n];
            const bool is_chained = &step->child(CUDNN_ATTR_OPERATION_POINTWISE_XDESC) == tensors[written];
            if (!is_chained || !tensors[written]->values.count(CUDNN_ATTR_TENSOR_IS_VIRTUAL)) return CUDNN_STATUS_BAD_PARAM;
            tensors[written] = &step->child(CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
            steps.push_back([&, step](int64_t i, double value) { return pointwise(*step, pack, result, i, value); });
        }
        result = view(*tensors[written], pack);
        return convolve({view(*tensors[0], pack), view(*tensors[1], pack), view(*tensors[2], pack)}, written, window,
                        op.values.at(alpha).data(), op.values.at(beta).data(),
                        (void*)pack.number(CUDNN_ATTR_VARIANT_PACK_WORKSPACE), steps);
    };
#define OF(D, name) CUDNN_ATTR_OPERATION_CONVOLUTION_##D##_##name
#define RUN(written, D, X, W, Y) run(written, OF(D, X), OF(D, W), OF(D, Y), OF(D, CONV_DESC), OF(D, ALPHA), OF(D, BETA))
    if (op.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR) return RUN(2, FORWARD, X, W, Y);
    if (op.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR) return RUN(0, BWD_DATA, DX, W, DY);
    return RUN(1, BWD_FILTER, X, DW, DY);
}
