// The oracle's C++, callable from Rust with Rust's own structures.

#include "../../src/oracle/oracle.h"
#include "../../templates/repro/verdict.cu"

extern "C" double value(const Pattern* pattern, u64 index) { return channel_value_of(*pattern, index); }

extern "C" bool measured(const Tolerance* tolerance, const double* element, Counts<u64>* counts, double* expected) {
    return measure(*tolerance, element[0], element[1], element[2], *counts, *expected);
}

extern "C" bool measured_fused(const Tolerance* tolerance, const Terms* terms, double actual, Counts<u64>* counts,
                               double* expected) {
    return measure_fused(*tolerance, *terms, actual, *counts, *expected);
}

extern "C" int judged(const Limits* limits, const Counts<u64>* counts, double* error) {
    *error = error_of(*limits, *counts);
    return verdict_of(*limits, *counts);
}

extern "C" bool measured_extreme(const Tolerance* tolerance, u64 index, const double* element, Counts<u64>* counts,
                                 double* expected) {
    return measure_extreme(*tolerance, index, element[0], element[1], *counts, *expected);
}
