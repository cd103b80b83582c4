// Times NVIDIA's NPP with resident inputs, and prints `case,microseconds`. peers.py builds and runs it.
#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <npp.h>
#include <random>
#include <string>
#include <vector>

constexpr int PITCH = 4096, ROWS = 2304;

struct DeviceBytes {
    Npp8u *data;
    explicit DeviceBytes(size_t count) { cudaMalloc(&data, count); }
    ~DeviceBytes() { cudaFree(data); }
};

static float mean_microseconds(const std::function<NppStatus()> &work, int repeats) {
    std::array<cudaEvent_t, 2> marks;
    for (auto &mark : marks) cudaEventCreate(&mark);
    cudaEventRecord(marks[0]);
    for (int run = 0; run < repeats; run++) work();
    cudaEventRecord(marks[1]);
    cudaEventSynchronize(marks[1]);
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, marks[0], marks[1]);
    return 1000 * milliseconds / repeats;
}

static void time_case(const std::string &name, const std::function<NppStatus()> &work) {
    if (work() < 0 || cudaDeviceSynchronize() != cudaSuccess) {
        fprintf(stderr, "NPP failed on %s\n", name.c_str());
        return;
    }
    const int repeats = mean_microseconds(work, 1) < 2000 ? 20 : 1;
    std::array<float, 3> times;
    for (auto &time : times) time = mean_microseconds(work, repeats);
    std::sort(times.begin(), times.end());
    printf("%s,%.1f\n", name.c_str(), times[1]);
}

int main() {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    NppStreamContext stream{};
    stream.nMultiProcessorCount = device.multiProcessorCount;
    stream.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    stream.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    stream.nSharedMemPerBlock = device.sharedMemPerBlock;
    stream.nCudaDevAttrComputeCapabilityMajor = device.major;
    stream.nCudaDevAttrComputeCapabilityMinor = device.minor;

    std::vector<Npp8u> noise(PITCH * ROWS);
    std::generate(noise.begin(), noise.end(), std::mt19937(1));
    const DeviceBytes image(noise.size()), result(4 * noise.size());
    cudaMemcpy(image.data, noise.data(), noise.size(), cudaMemcpyHostToDevice);
    // NPP's filters read beyond the edge, so their image starts inside the buffer.
    const Npp8u *inner = image.data + 64 * PITCH + 128;
    auto *scores = reinterpret_cast<Npp32f *>(result.data);
    const NppiSize full_hd{1920, 1080}, ultra_hd{3840, 2160};

    for (const auto &scene : {std::pair{"1080p", full_hd}, std::pair{"4k", ultra_hd}}) {
        for (const int side : {16, 32, 64, 256}) {
            const NppiSize size = scene.second, cut{side, side};
            const auto name = std::string("match-") + scene.first + "-t" + std::to_string(side);
            size_t plain_bytes, advanced_bytes;
            nppiValidNormLevelGetBufferHostSize_8u32f_C1R_Ctx(size, &plain_bytes, stream);
            nppiCrossCorrValid_NormLevel_GetAdvancedScratchBufferSize(size, cut, sizeof(Npp32f), 1, &advanced_bytes);
            const DeviceBytes plain(plain_bytes), advanced(advanced_bytes);
            time_case(name, [&] {
                return nppiCrossCorrValid_NormLevel_8u32f_C1R_Ctx(
                    image.data, PITCH, size, inner, PITCH, cut, scores, 4 * PITCH, plain.data, stream);
            });
            time_case(name, [&] {
                return nppiCrossCorrValid_NormLevelAdvanced_8u32f_C1R_Ctx(
                    image.data, PITCH, size, inner, PITCH, cut, scores, 4 * PITCH, plain.data, advanced.data, stream);
            });
        }
    }
    for (const int side : {3, 5, 9, 15, 31}) {
        const NppiSize box{side, side};
        const NppiPoint middle{side / 2, side / 2};
        Npp32u bytes;
        nppiFilterMedianGetBufferSize_8u_C1R_Ctx(ultra_hd, box, &bytes, stream);
        const DeviceBytes scratch(bytes);
        time_case("median-4k-" + std::to_string(side), [&] {
            return nppiFilterMedian_8u_C1R_Ctx(
                inner, PITCH, result.data, PITCH, ultra_hd, box, middle, scratch.data, stream);
        });
        time_case("min-4k-" + std::to_string(side), [&] {
            return nppiFilterMin_8u_C1R_Ctx(inner, PITCH, result.data, PITCH, ultra_hd, box, middle, stream);
        });
    }
}
