// The mock's convolution, with the fault that the variable MOCK_FAULT names.
//
// It scatters every product to its result, where a reproducer's reference gathers them.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <cudnn.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

using Numbers = std::vector<int64_t>;

constexpr size_t WORKSPACE = 100;
inline cudaError_t sticky_error = cudaSuccess;

inline bool fault(const char* name) {
    const char* asked = std::getenv("MOCK_FAULT");
    return asked && !std::strcmp(asked, name);
}

// The status that a fault such as `planning=4000` gives to a stage.
inline cudnnStatus_t status_of(const std::string& stage) {
    const char* asked = std::getenv("MOCK_FAULT");
    int status = 0;
    if (asked) std::sscanf(asked, (stage + "=%d").c_str(), &status);
    return cudnnStatus_t(status);
}

// Sizes count channels, and strides count vectors.
struct View {
    cudnnDataType_t type;
    Numbers size, stride;
    int64_t vector = 1;
    char* data = nullptr;

    int64_t count(size_t from = 0) const { return from < size.size() ? size[from] * count(from + 1) : 1; }

    int64_t width() const {
        if (type == CUDNN_DATA_DOUBLE) return 8;
        if (type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_INT32) return 4;
        return type == CUDNN_DATA_HALF || type == CUDNN_DATA_BFLOAT16 ? 2 : 1;
    }

    char* at(int64_t index) const {
        int64_t place = 0;
        for (size_t axis = size.size(); axis--; index /= size[axis]) {
            const int64_t i = index % size[axis];
            place += axis == 1 ? i / vector * stride[1] * vector + i % vector : i * stride[axis] * vector;
        }
        return data + place * width();
    }

    double get(int64_t i) const {
        switch (type) {
            case CUDNN_DATA_DOUBLE: return *(double*)at(i);
            case CUDNN_DATA_FLOAT: return *(float*)at(i);
            case CUDNN_DATA_HALF: return __half2float(*(__half*)at(i));
            case CUDNN_DATA_BFLOAT16: return __bfloat162float(*(__nv_bfloat16*)at(i));
            case CUDNN_DATA_INT32: return *(int32_t*)at(i);
            default: return *(int8_t*)at(i);
        }
    }

    void set(int64_t i, double value) const {
        switch (type) {
            case CUDNN_DATA_DOUBLE: *(double*)at(i) = value; break;
            case CUDNN_DATA_FLOAT: *(float*)at(i) = float(value); break;
            case CUDNN_DATA_HALF: *(__half*)at(i) = __float2half(float(value)); break;
            case CUDNN_DATA_BFLOAT16: *(__nv_bfloat16*)at(i) = __float2bfloat16(float(value)); break;
            case CUDNN_DATA_INT32: *(int32_t*)at(i) = int32_t(std::nearbyint(value)); break;
            default: *(int8_t*)at(i) = int8_t(std::clamp(std::nearbyint(value), -128.0, 127.0));
        }
    }
};

struct Window {
    Numbers pad, stride, dilation;
    bool flipped;
};

// Calls `meet` with the row-major indices in x, w and y of every product.
template <class Meet>
void each_product(const View (&t)[3], const Window& window, Meet meet) {
    const View &x = t[0], &w = t[1], &y = t[2];
    const int64_t taps = w.count(2), outputs = w.size[0] / (x.size[1] / w.size[1]);
    for (int64_t out = 0; out < y.count(); out++) {
        const int64_t n = out / y.count(1), k = out / y.count(2) % y.size[1];
        for (int64_t tap = 0; tap < taps - fault("drop_last_tap"); tap++) {
            int64_t in = 0;
            bool inside = true;
            for (size_t a = 2; a < x.size.size(); a++) {
                const int64_t o = out / y.count(a + 1) % y.size[a], r = tap / w.count(a + 1) % w.size[a];
                const int64_t i = o * window.stride[a - 2] - window.pad[a - 2] + r * window.dilation[a - 2];
                inside &= i >= 0 && i < x.size[a];
                in = in * x.size[a] + i;
            }
            for (int64_t c = 0; inside && c < w.size[1]; c++) {
                const int64_t channel = n * x.size[1] + k / outputs * w.size[1] + c;
                const int64_t stored = window.flipped ? taps - 1 - tap : tap;
                const int64_t at[3] = {channel * x.count(2) + in, (k * w.size[1] + c) * taps + stored, out};
                meet(at);
            }
        }
    }
}

// A fused step, from an element's index and its value so far.
using Step = std::function<double(int64_t, double)>;

// The element of a step's operand that meets this element of the result.
inline double broadcast(const View& operand, const View& result, int64_t index) {
    return operand.get(operand.size == result.size ? index : index / result.count(2) % result.size[1]);
}

// `written` says which of x, w and y is the result.
inline cudnnStatus_t convolve(const View (&t)[3], int written, const Window& window,
                              const void* alpha, const void* beta, void* workspace, std::vector<Step> steps = {}) {
    static int executions = 0;
    // The fault `skips=1` leaves out the first step.
    if (status_of("skips")) steps.erase(steps.begin() + status_of("skips") - 1);
    if (fault("refuses")) return CUDNN_STATUS_NOT_SUPPORTED;
    if (status_of("execution")) return status_of("execution");
    if (fault("crashes")) sticky_error = cudaErrorIllegalAddress;
    const int first = written == 0 ? 2 : 0, second = written == 1 ? 2 : 1;
    const View& result = t[written];
    std::vector<double> values[3], sums(result.count()), terms(result.count());
    for (int operand : {first, second}) {
        for (int64_t i = 0; i < t[operand].count(); i++) {
            const double value = t[operand].get(i);
            if (std::getenv("MOCK_SHOW")) std::printf("operand %.17g\n", value);
            values[operand].push_back(fault("narrows") ? __half2float(__float2half(value)) : value);
        }
    }
    each_product(t, window, [&](const int64_t* at) {
        const double product = values[first][at[first]] * values[second][at[second]];
        sums[at[written]] += product, terms[at[written]] += product * product;
    });

    const auto scalar = [&](const void* p) { return result.width() == 8 ? *(double*)p : *(float*)p; };
    const int64_t last = result.count() - 1;
    if (fault("off_by_one")) sums[last] += 1;
    if (fault("reads_workspace")) sums[0] += *(float*)workspace;
    if (fault("reads_before_operand")) sums[0] += ((float*)t[first].data)[-1];
    if (fault("saturates_in_tf32"))
        for (double& sum : sums) sum = std::clamp(sum, -1e30, 1e30);
    if (fault("drops_nan")) std::replace_if(sums.begin(), sums.end(), [](double sum) { return sum != sum; }, 0.0);
    if (fault("errs_at_a_third")) sums[last / 3] += 1;
    // Only dense integers hold a 2.
    const bool is_dense = std::count(values[first].begin(), values[first].end(), 2.0);
    if (fault("reads_workspace_on_dense") && is_dense) sums[0] += *(float*)workspace;
    if (fault("nan_past_16_products") && terms[0] > 16 && terms[0] == std::floor(terms[0])) sums[0] = NAN;
    if (fault("varies") && executions++ % 2) sums[0] *= 1 + 3e-7;
    for (int64_t i = 0; i <= last - fault("unwritten"); i++) {
        // As large an error as a correct Winograd in half precision makes, and one product more.
        if (fault("rounds") || fault("rounds_and_errs")) sums[i] += 0.02 * std::sqrt(terms[i]) * std::sin(i);
        if (fault("rounds_and_errs") && i == last) sums[i] += 1;
        const bool blends = scalar(beta) != 0 && !fault("ignores_beta");
        double value = scalar(alpha) * sums[i] + (blends ? scalar(beta) * result.get(i) : 0);
        for (const Step& step : steps) value = step(i, value);
        result.set(i, value);
    }
    if (fault("before_result")) result.data[-1] = 0;
    if (fault("after_result")) result.at(last)[result.width()] = 0;
    if (fault("between_elements")) result.data[result.width()] = 0;
    if (fault("before_workspace")) ((char*)workspace)[-1] = 0;
    if (fault("after_workspace")) ((char*)workspace)[WORKSPACE] = 0;
    if (fault("changes_operand")) t[second].set(0, 9);
    return CUDNN_STATUS_SUCCESS;
}
