// As much of the CUDA runtime as a reproducer uses. Device memory is the host's.
#pragma once
#include <cstddef>
#include <cstdlib>
#include <fstream>

enum cudaError_t { cudaSuccess, cudaErrorIllegalAddress, cudaErrorECCUncorrectable };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
struct cudaDeviceProp { char name[256]; };

const char* cudaGetErrorString(cudaError_t);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int);
cudaError_t cudaMalloc(void**, size_t);
cudaError_t cudaMemcpy(void*, const void*, size_t, cudaMemcpyKind);
cudaError_t cudaMemset(void*, int, size_t);
cudaError_t cudaDeviceSynchronize();

// Every graph holds one kernel, which MOCK_KERNEL names.
typedef void *cudaStream_t, *cudaGraph_t;
enum { cudaStreamCaptureModeRelaxed };
inline bool is_capturing;
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaStreamCreate(cudaStream_t* stream) { return *stream = nullptr, cudaSuccess; }
inline cudaError_t cudaStreamBeginCapture(cudaStream_t, int) { return is_capturing = true, cudaSuccess; }
inline cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) {
    return is_capturing = false, *graph = nullptr, cudaSuccess;
}
inline cudaError_t cudaGraphDebugDotPrint(cudaGraph_t, const char* path, unsigned) {
    std::ofstream(path) << (std::getenv("MOCK_KERNEL") ? std::getenv("MOCK_KERNEL") : "gemm");
    return cudaSuccess;
}
