// Rounds of one kind of data, and how far a right result may lie from the reference on it.
struct Series {
    std::string name;
    // Whether it can leave a doubt, and whether it is there only to settle one.
    bool leaves_doubt, settles_doubt;
    // Whether a transform may turn its infinities into NaN, which a ReLU may then drop.
    bool spares_transforms;
    // {{ conv.first }}, {{ conv.second }}, and what {{ conv.result }} holds at the start{% if steps.is_some() %} or z, the scale and the bias{% endif %}. Each round has its own keys and start of the walk.
    static constexpr int PATTERNS = {{ all_series[0].rounds[0].len() }};
    Pattern patterns[PATTERNS];
    struct Round { u64 keys[PATTERNS], start; };
    std::vector<Round> rounds;
    Tolerance tolerance;
    // For a round, and on thin data for its quarters, their quarters and so on.
    std::vector<Limits> limits;
    // The largest error on real data, in a plain engine and in one that rounds more.
    double bound, wider_bound;

    bool is_real() const { return patterns[0].kind == Pattern::REAL; }
    bool is_extreme() const { return patterns[0].kind == Pattern::POINTS; }

    void begin(const Round& round) {
        for (int n = 0; n < PATTERNS; n++) patterns[n].key = round.keys[n];
        if (patterns[1].kind == Pattern::THIN) patterns[1].walk.start = round.start;
    }
};
{% for series in all_series %}
{%- if series.is_recorded %}
// The data on which the fault was seen.
{%- endif %}
Series {{ series.function() }}() {
    Series s = {};
{%- match series.data %}
{%- when Data::Dense { .. } %}
    s.name = "small integers";
    s.leaves_doubt = true;
{%- when Data::Thin { .. } %}
    s.name = "sparse integers";
    // So few products in each result that no order of summation rounds.
    s.settles_doubt = {{ !series.is_recorded }};
{%- when Data::Extreme { .. } %}
    s.name = "NaN, infinities and overflow";
    s.spares_transforms = {{ series.spares_transforms }};
{%- when Data::Wide %}
    s.name = "integers that use all bits, or saturate";
{%- when Data::Real { .. } %}
    s.name = "real numbers";
    s.bound = {{ series.bounds[0]|number }}, s.wider_bound = {{ series.bounds[1]|number }};
{%- endmatch %}
{%- if series.side == Side::Negated %}
    s.name += ", negated to show what the activation hid";
{%- else if series.side == Side::Clipped %}
    s.name += ", large enough to be clipped";
{%- endif %}
{%- for pattern in series.rounds[0] %}
{%- if let Some(pattern) = pattern %}
    s.patterns[{{ loop.index0 }}].kind = Pattern::
{%- match pattern.values %}
{%- when Values::Integers { amplitude, scale } -%}
    INTEGERS, s.patterns[{{ loop.index0 }}].integers = { {{- amplitude }}, {{ scale|number -}} };
{%- when Values::Distinct { amplitude, scale } -%}
    DISTINCT, s.patterns[{{ loop.index0 }}].integers = { {{- amplitude }}, {{ scale|number -}} };
{%- when Values::Real { low, width } -%}
    REAL, s.patterns[{{ loop.index0 }}].real = { {{- low|number }}, {{ width|number -}} };
{%- when Values::Points { at, values, elsewhere } -%}
    POINTS, s.patterns[{{ loop.index0 }}].points = { { {%- for index in at %}{{ index }}u, {% endfor -%} }, { {%- for value in values %}{{ value|number }}, {% endfor -%} }, {{ elsewhere|number -}} };
{%- when Values::Thin(walk) -%}
    THIN;
    s.patterns[{{ loop.index0 }}].walk = { {{- self::list(walk.shape) }}, {{ walk.lane_axis }}, {{ walk.lanes }}, {{ self::list(walk.first) }}, {{ self::list(walk.count) }}, {{ walk.longest }}, {{ walk.window }}, {{ walk.start }}, {{ walk.parts }}, {{ walk.part -}} };
{%- endmatch %}
{%- endif %}
{%- endfor %}
    s.rounds = {
{%- for round in series.rounds %}
        { { {%- for pattern in round %}{% if let Some(pattern) = pattern %}{{ pattern.key|fmt("{:#018x}") }}u{% else %}0{% endif %}{% if !loop.last %}, {% endif %}{% endfor -%} }, {% if let Some(Pattern { values: Values::Thin(walk), .. }) = round[1] %}{{ walk.start }}{% else %}0{% endif %} },
{%- endfor %}
    };
    Tolerance& t = s.tolerance;
    t.alpha = {{ series.tolerance.alpha|number }}, t.beta = {{ series.tolerance.beta|number }}, t.lowest = {{ series.tolerance.lowest|number }}, t.highest = {{ series.tolerance.highest|number }};
    t.relative = {{ series.tolerance.relative|number }}, t.absolute = {{ series.tolerance.absolute|number }};
    t.unit = {{ series.tolerance.unit|number }}, t.resolution = {{ series.tolerance.resolution|number }}, t.allowance = {{ series.tolerance.allowance|number }}, t.least_miss = {{ series.tolerance.least_miss|number }};
{%- if steps.is_some() %}
{%- let epilogue = series.tolerance.epilogue %}
    t.epilogue = {Epilogue::Function({{ epilogue.function }}), {{ epilogue.slope|number }}, {{ epilogue.relative|number }}, {{ epilogue.approximation|number }}};
{%- endif %}
{%- if series.tolerance.propagation.applies() %}
    t.propagation = { {{- series.tolerance.propagation.largest|number }}, {{ self::list(series.tolerance.propagation.clean) -}} };
{%- endif %}
    s.limits = {
{%- for limits in series.limits %}
        { {{- limits.alpha|number }}, {{ limits.spread|number }}, {{ limits.prior_reach|number }}, {{ limits.gross|number }}, {{ limits.any_miss }}, {{ limits.non_finite }}, {{ limits.whole_misses -}} },
{%- endfor %}
    };
    return s;
}
{% endfor %}
template <class T>
void store(T& element, double value) { element = T(value); }
void store(__half& element, double value) { element = __float2half(float(value)); }
void store(__nv_bfloat16& element, double value) { element = __float2bfloat16(float(value)); }
void store(int8_t& element, double value) {
    element = int8_t(std::min(std::max(std::nearbyint(value), -128.0), 127.0));
}
void store(int32_t& element, double value) { element = int32_t(std::nearbyint(value)); }
