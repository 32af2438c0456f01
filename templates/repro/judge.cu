// The time to take, unless the argument gives another. A large case is then checked in part.
double seconds = 45;
bool is_partial = false;

double now() {
    static const auto start = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Where the result was seen to be wrong, as row-major indices. These are compared first.
const std::vector<int64_t> SUSPECTS = {{ self::list(suspects) }};

// One execution's result, held against the reference.
struct Comparison {
    Counts<u64> counts;
    // Lines of text for the first misses, by index, and for the largest error.
    std::map<int64_t, std::string> misses;
    std::string worst;

    void add(const Comparison& part) {
        const Counts<u64>& more = part.counts;
        if (more.largest_error > counts.largest_error) counts.largest_error = more.largest_error, worst = part.worst;
        counts.largest_reference = std::max(counts.largest_reference, more.largest_reference);
        counts.compared += more.compared, counts.misses += more.misses, counts.non_finite += more.non_finite;
        counts.fractional += more.fractional, counts.blind += more.blind, counts.sharp += more.sharp;
        misses.insert(part.misses.begin(), part.misses.end());
        while (misses.size() > 8) misses.erase(std::prev(misses.end()));
    }
};

// What an execution's result shows without a reference.
struct Result {
    u64 digest;
    int64_t a_non_finite;  // the index of a NaN or an infinity, or -1
};

struct Bench {
    const Plan& plan;
    Buffer<{{ conv.first }}_t> {{ conv.first }}{P.{{ conv.first }}};
    Buffer<{{ conv.second }}_t> {{ conv.second }}{P.{{ conv.second }}};
    Buffer<{{ conv.result }}_t> result{P.{{ conv.result }}};
{%- if let Some(steps) = steps %}
{%- for (name, place) in steps.buffers() %}
    {% if place == 2 %}Buffer<{{ conv.result }}_t> z{P.{{ conv.result }}};{% else %}Buffer<channel_t> {{ name }}{CHANNELS};{% endif %}
{%- endfor %}
{%- endif %}
    // The result's buffer after the latest execution.
    unsigned char *const after = on_heap(result.size), *workspace = nullptr;
    std::vector<double> sums;
    // Whether dense data has run, and whether it has left the case undecided.
    bool ran_dense = false, doubt = false;
    // How long the latest set of data took, if there was one.
    double round_seconds = -1;

    explicit Bench(const Plan& plan) : plan(plan) {
        if (plan.workspace_size >> 63) finish(FAULT, "the workspace size has overflowed");
        require(cudaMalloc(reinterpret_cast<void**>(&workspace), plan.workspace_size + 2 * BAND));
    }

    void fill_operands(const Series& series, unsigned char around) {
        {{ conv.first }}.fill(around, series.patterns[0]), {{ conv.first }}.upload();
        {{ conv.second }}.fill(around, series.patterns[1]), {{ conv.second }}.upload();
{%- if let Some(steps) = steps %}
{%- for (name, place) in steps.buffers() %}
        {{ name }}.fill(around, series.patterns[{{ place }}]), {{ name }}.upload();
{%- endfor %}
{%- endif %}
    }

    void fill_result(const Series& series, unsigned char unread) {
        if ({% if let Some(StepsText { residual_in: Some("result"), .. }) = steps %}RESIDUAL{% else %}BETA{% endif %} != 0) result.fill(GUARD, series.patterns[2]);
        else result.write(GUARD, [&]({{ conv.result }}_t& element, int64_t) { std::memset(static_cast<void*>(&element), unread, sizeof element); });
    }

    void fill(const Series& series) { fill_operands(series, POISON), fill_result(series, POISON); }

    void require_guard(size_t first, size_t end) const {
        for (size_t at = first; at < end; at++)
            if (after[at] != GUARD)
                finish(FAULT, "out-of-bounds write outside {{ conv.result }}'s elements, " +
                                  std::to_string(int64_t(at - result.start)) + " bytes from its first");
    }

    // Executes once, and checks that only the result's elements and the workspace changed.
    Result execute(unsigned char in_workspace = POISON) {
        result.upload();
        unsigned char* const inner = workspace + BAND;
        require(cudaMemset(workspace, GUARD, plan.workspace_size + 2 * BAND));
        require(cudaMemset(inner, in_workspace, plan.workspace_size));
        require(cudaDeviceSynchronize());
{%- if let Some(steps) = steps %}
        const Steps steps = { {%- if steps.scale %}scale.on_device(){% else %}nullptr{% endif %}, {% if let Some(z) = steps.z_in %}{{ z }}.on_device(){% else %}nullptr{% endif %}, {% if steps.bias %}bias.on_device(){% else %}nullptr{% endif -%} };
{%- endif %}
        plan.execute({% for tensor in conv.tensors %}{% if tensor.name == conv.result %}result{% else %}{{ tensor.name }}{% endif %}.on_device(), {% endfor %}{% if steps.is_some() %}steps, {% endif %}plan.workspace_size ? inner : nullptr);
        const cudaError_t error = cudaDeviceSynchronize();
        if (error == cudaErrorECCUncorrectable) require(error);
        if (error != cudaSuccess)
            finish(FAULT, std::string("a kernel crashed: ") + cudaGetErrorString(error));

        std::vector<unsigned char> guard(BAND, GUARD), band(BAND);
        download(band.data(), workspace, BAND);
        if (band != guard) finish(FAULT, "out-of-bounds write before the workspace");
        download(band.data(), inner + plan.workspace_size, BAND);
        if (band != guard) finish(FAULT, "out-of-bounds write after the workspace");
        if (!{{ conv.first }}.is_unchanged()) finish(FAULT, "out-of-bounds write in or near {{ conv.first }}");
        if (!{{ conv.second }}.is_unchanged()) finish(FAULT, "out-of-bounds write in or near {{ conv.second }}");
{%- if let Some(steps) = steps %}
{%- for (name, _) in steps.buffers() %}
        if (!{{ name }}.is_unchanged()) finish(FAULT, "out-of-bounds write in or near {{ name }}");
{%- endfor %}
{%- endif %}

        in_parallel(result.size, 16 * BLOCK, [&](int64_t first, int64_t end) { download(after + first, result.device + first, end - first); });
        require_guard(0, result.start), require_guard(result.size - BAND, result.size);
        std::atomic<u64> digest{0};
        std::atomic<int64_t> a_non_finite{-1};
        in_parallel(elements(result.tensor), BLOCK, [&](int64_t first, int64_t end) {
            u64 sum = 0;
            int64_t found = -1;
            // A block starts an element early, to see the gap after it.
            size_t gap = result.size;
            result.each(std::max<int64_t>(first - 1, 0), end, [&](int64_t index, size_t at) {
                u64 bits = 0;
                std::memcpy(&bits, after + at, sizeof({{ conv.result }}_t));
                sum += mix(bits, index);
                if (!std::isfinite(result.value(after + at))) found = index;
                require_guard(gap, at), gap = at + sizeof({{ conv.result }}_t);
            });
            digest += sum;
            if (found >= 0) a_non_finite = found;
        });
        return {digest, a_non_finite};
    }

    // Leaves in `sums` the pieces of each of these elements.
    void sum_pieces(int64_t first, int64_t count) {
        sums.resize(count * PIECES);
{%- if large %}
#ifdef __CUDACC__
        double* device;
        require(cudaMalloc(&device, sums.size() * sizeof(double)));
        reference_kernel<<<unsigned((sums.size() + 63) / 64), 64>>>(P, {{ conv.first }}.on_device(), {{ conv.second }}.on_device(), first, PIECES,
                                                                   sums.size(), device);
        require(cudaGetLastError());
        require(cudaMemcpy(sums.data(), device, sums.size() * sizeof(double), cudaMemcpyDeviceToHost));
        require(cudaFree(device));
#else
{%- endif %}
        in_parallel(sums.size(), BLOCK / std::min(terms(P), PIECE), [&](int64_t i, int64_t end) {
            for (; i < end; i++) sums[i] = reference(P, {{ conv.first }}.on_host(), {{ conv.second }}.on_host(), first + i / PIECES, i % PIECES);
        });
{%- if large %}
#endif
{%- endif %}
    }

    std::string show(int64_t index, double actual, double expected) const {
        int64_t at[RANK];
        coordinates(result.tensor, index, at);
        std::string text = "\n  {{ conv.result }}";
        for (int64_t coordinate : at) text += "[" + std::to_string(coordinate) + "]";
        char numbers[80];
        std::snprintf(numbers, sizeof numbers, " = %.9g, expected %.9g", actual, expected);
        return text + numbers;
    }

    void compare_batch(const Series& series, int64_t first, int64_t count, Comparison& whole) {
        sum_pieces(first, count);
        std::mutex lock;
        in_parallel(count, BLOCK / 8, [&](int64_t i, int64_t end) {
            Comparison found = {};
            for (; i < end; i++) {
                const double sum = std::accumulate(sums.begin() + i * PIECES, sums.begin() + (i + 1) * PIECES, 0.0);
                const double actual = result.value(after + result.place(first + i)), so_far = found.counts.largest_error;
                double expected;
{%- if let Some(steps) = steps %}
                Terms parts = {sum, 1, 0, 0};
{%- if steps.channels.is_some() %}
                const int64_t channel = (first + i) / elements(result.tensor, 2) % result.tensor.size[1];
{%- endif %}
{%- if steps.scale %}
                parts.scale = scale.element(channel);
{%- endif %}
{%- if let Some(z) = steps.residual_in %}
                parts.z = {{ z }}.element(first + i);
{%- endif %}
{%- if steps.bias %}
                parts.bias = bias.element(channel);
{%- endif %}
                const bool miss = series.is_extreme() ? measure_extreme(series.tolerance, first + i, sum, actual, found.counts, expected)
                                                      : measure_fused(series.tolerance, parts, actual, found.counts, expected);
{%- else %}
                const double prior = BETA == 0 ? 0 : result.element(first + i);
                const bool miss = series.is_extreme() ? measure_extreme(series.tolerance, first + i, sum, actual, found.counts, expected)
                                                      : measure(series.tolerance, sum, prior, actual, found.counts, expected);
{%- endif %}
                if (miss && ++found.counts.misses <= 8) found.misses[first + i] = show(first + i, actual, expected);
                if (found.counts.largest_error > so_far) found.worst = show(first + i, actual, expected);
            }
            const std::lock_guard<std::mutex> held(lock);
            whole.add(found);
        });
    }

    // Compares batches of elements until a fault is plain or a quarter of the time is spent: the
    // suspects' first, then the last, then the others in an order that spreads them evenly.
    Comparison compare(const Series& series, const Limits& limits, const Result& seen) {
        const int64_t total = elements(result.tensor);
        const int64_t batch = std::clamp<int64_t>(BATCH_PRODUCTS / terms(P), 1, 16 * BLOCK), batches = (total - 1) / batch + 1;
        std::vector<int64_t> order;
        if (seen.a_non_finite >= 0) order.push_back(seen.a_non_finite / batch);
        for (int64_t suspect : SUSPECTS) order.push_back(std::min(suspect, total - 1) / batch);
        order.push_back(batches - 1);
        const size_t always = order.size();
        int64_t step = batches * 618 / 1000;
        while (std::gcd(step, batches) != 1) step++;
        for (int64_t n = 0, next = 0; n < batches; n++, next = (next + step) % batches) order.push_back(next);

        const double deadline = std::min(now() + seconds / 4, seconds);
        std::vector<bool> done(batches);
        Comparison found = {};
        for (size_t n = 0; n < order.size(); n++) {
            if (done[order[n]]) continue;
            if (n >= always && now() > deadline) {
                std::printf("compared %llu of %lld elements\n", found.counts.compared, static_cast<long long>(total));
                is_partial = true;
                break;
            }
            done[order[n]] = true;
            compare_batch(series, order[n] * batch, std::min(batch, total - order[n] * batch), found);
            if (series.is_extreme() ? found.counts.misses > 0
                                    : found.counts.non_finite || (!series.is_real() && verdict_of(limits, found.counts) == WRONG)) break;
        }
        return found;
    }

    // A NaN may be an overflow, but not one that goes when zeros replace the poison somewhere.
    const char* source_of_nan(const Series& series) {
        if (plan.workspace_size && execute(0).a_non_finite < 0)
            return "uninitialised workspace: the result depends on what the workspace held before the call";
        fill_result(series, 0);
        if (execute(0).a_non_finite < 0) return "uninitialised output: it is left unwritten, or read though beta is 0";
        fill_operands(series, 0);
        if (execute(0).a_non_finite < 0) return "out-of-bounds read: the result depends on memory outside the input tensors";
        fill(series);
        return nullptr;
    }

    Verdict judge(const Series& series, const Limits& limits, const Result& seen) {
        const Comparison found = compare(series, limits, seen);
        const Counts<u64>& counts = found.counts;
        const Verdict verdict = series.is_extreme() ? (counts.misses ? WRONG : EXACT)
                                : series.is_real()  ? (counts.non_finite ? WRONG : EXACT)
                                                    : verdict_of(limits, counts);
        const char* const source = counts.non_finite && !series.is_extreme() ? source_of_nan(series) : nullptr;
        if (verdict == WRONG || source) {
            std::string text = std::string(source ? source : "wrong result") + "\n" + std::to_string(counts.misses) + " of " +
                               std::to_string(counts.compared) + " compared elements are wrong, first";
            for (const auto& miss : found.misses) text += miss.second;
            finish(FAULT, text);
        }
        if (series.is_real()) {
            const double error = error_of(limits, counts);
            const double bound = plan.transforms || plan.sums_in_tf32 ? series.wider_bound : series.bound;
            std::printf("the largest error is %.3g units, the bound %.3g\n", error, bound);
            if (error > bound) finish(FAULT, "loss of precision, most of all at" + found.worst);
        }
        return verdict;
    }

    // Whether there is time for more. The first set of data always runs.
    bool has_time() {
        const bool has = round_seconds < 0 || now() + round_seconds < seconds;
        is_partial |= !has;
        return has;
    }

    // Runs a round, or a part of one that has been quartered `depth` times.
    Verdict run_round(const Series& series, size_t depth) {
        if (!has_time()) return UNSURE;
        const double start = now();
        fill(series);
        const Result first = execute();
        Verdict verdict = judge(series, series.limits[depth], first);
        round_seconds = now() - start;
        for (int run = 1; run < REPEAT && has_time(); run++) {
            const Result again = execute();
            if (again.digest == first.digest) continue;
            verdict = std::max(verdict, judge(series, series.limits[depth], again));
            if (plan.deterministic) finish(FAULT, "non-determinism: a deterministic engine gives two different results");
        }
        // A true fault is still there in a quarter of the non-zeros, while rounding errors shrink.
        // In the end a result has one product, which no rounding can move by half.
        if (verdict == UNSURE && depth + 1 < series.limits.size()) {
            for (int quarter = 0; quarter < 4; quarter++) {
                Series finer = series;
                Walk& walk = finer.patterns[1].walk;
                walk.part += quarter * walk.parts, walk.parts *= 4;
                run_round(finer, depth + 1);
            }
        }
        return verdict;
    }

    void run(Series series) {
        if ((series.settles_doubt && ran_dense && !doubt) || (series.spares_transforms && plan.transforms) || !has_time()) return;
        std::printf("running on %s\n", series.name.c_str());
        ran_dense |= series.leaves_doubt;
        for (const Series::Round& round : series.rounds) {
            series.begin(round);
            if (run_round(series, 0) != EXACT) doubt |= series.leaves_doubt;
        }
    }
{%- if tests_narrowing %}

    // This factor is lost when an operand is rounded to f16 or TF32, but not in f32.
    void test_narrowing(Series series) {
        if (!has_time()) return;
        series.begin(series.rounds[0]);
        fill(series);
        const Result plain = execute();
        if (compare(series, series.limits[0], plain).counts.sharp < {{ NarrowingTest::LEAST_SHARP }}) return;
        for (int n : {0, 1}) series.patterns[n].integers.scale *= {{ NarrowingTest::FACTOR }};
        fill(series);
        if (execute().digest == plain.digest) finish(FAULT, "loss of precision: it takes f32 operands at f16's precision");
    }
{%- endif %}
};

int main(int count, char** arguments) {
    if (count > 1 && std::sscanf(arguments[1], "%lf", &seconds) != 1) finish(CANNOT_RUN, "the argument is a number of seconds");
    now();
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    cudaDeviceProp gpu;
    require(cudaGetDeviceProperties(&gpu, 0));
    std::printf("cuDNN %zu on %s\n", cudnnGetVersion(), gpu.name);
    cudnnHandle_t handle;
    require(cudnnCreate(&handle), CANNOT_RUN, "cudnnCreate");
    const Plan plan(handle);
    Bench bench(plan);
{%- for series in all_series %}
    bench.run({{ series.function() }}());
{%- endfor %}
{%- if tests_narrowing %}
    bench.test_narrowing(dense());
{%- endif %}
    if (is_partial) finish(INCOMPLETE, "no fault in what the time allowed; give more seconds as the argument");
    finish(RIGHT, "no error that rounding does not explain, and no out-of-bounds write");
}
