# Checks one convolution in stock PyTorch against its CPU in f64. Written by convspec {{ version }}.
#
{%- for line in heading %}
#{% if !line.is_empty() %} {{ line }}{% endif %}
{%- endfor %}
#
# Exit code: 0 the result is right; 1 a fault; 2 it cannot run. The argument `cpu` tries the script alone.
import {% if pick == Pick::ModeB %}os, {% endif %}re, sys
{% match pick %}
{%- when Pick::ModeB %}
os.environ["TORCH_CUDNN_USE_HEURISTIC_MODE_B"] = "1"  # its first choice is the engine that failed
{%- else %}
{%- endmatch %}
try:
    import torch
except Exception as error:
    print("CANNOT RUN:", error)
    sys.exit(2)
{% match pick %}
{%- when Pick::Benchmark { beyond_limit } %}
torch.backends.cudnn.benchmark = True  # the engine that failed runs only if it is the fastest
{%- if beyond_limit %}
torch.backends.cudnn.benchmark_limit = 0
{%- endif %}
{%- when Pick::Never %}
# PyTorch chooses its own engine, and is not known to choose the one that failed.
{%- else %}
{%- endmatch %}
{%- if without_tf32 %}
torch.backends.cudnn.allow_tf32 = False
{%- endif %}
DEVICE = sys.argv[1] if sys.argv[1:] else "cuda"
{%- if let Some(extremes) = extremes %}
# One operand has a few special values among zeros, and the other is 16 everywhere.
data = [torch.zeros(shape, dtype=torch.float64) for shape in ({% for operand in operands %}{{ operand.shape|fmt("{:?}") }}{% if !loop.last %}, {% endif %}{% endfor %})]
data[{{ 1 - extremes.operand }}] += 16
special = data[{{ extremes.operand }}].view(-1)
{%- else %}
torch.manual_seed(0)
# Integers so small that every sum is exact in {{ dtype }}.
data = [torch.randint(1, {{ amplitude + 1 }}, shape) * (torch.randint(2, shape) * 2 - 1) for shape in ({% for operand in operands %}{{ operand.shape|fmt("{:?}") }}{% if !loop.last %}, {% endif %}{% endfor %})]
{%- if one_in > 1 %}
data[1] *= torch.randint({{ one_in }}, data[1].shape) == 0
{%- endif %}
{%- endif %}


def convolve(device, dtype):
    {% for operand in operands %}{{ operand.name }}{% if !loop.last %}, {% endif %}{% endfor %} = (tensor.to(dtype{% if let Some(format) = memory_format %}, memory_format=torch.{{ format }}{% endif %}).to(device) for tensor in data)
{%- if let Some(extremes) = extremes %}
{%- let name = operands[extremes.operand].name %}
    # The NaN that a GPU makes: all ones, which careless rounding carries into a zero.
    bits = {2: torch.int16, 4: torch.int32, 8: torch.int64}[{{ name }}.element_size()]
    {{ name }}.view(bits)[{{ name }}.isnan()] = {% if extremes.is_nan_negative %}-1{% else %}torch.iinfo(bits).max{% endif %}
{%- endif %}
{%- for operand in operands %}
{%- if operand.offset > 0 %}
    {{ operand.name }} = {{ operand.name }}.new_empty({{ operand.offset }} + {{ operand.name }}.numel()).as_strided({{ operand.name }}.shape, {{ operand.name }}.stride(), {{ operand.offset }}).copy_({{ operand.name }})  # unaligned
{%- endif %}
{%- endfor %}
{%- match direction %}
{%- when Direction::Fwd %}
{%- if is_fused %}
    window = {{ stride }}, {{ pad }}, {{ dilation }}, {{ groups }}
    if device == "cpu":
        return torch.relu(torch.conv{{ axes }}d(x, w, None, *window){% if let Some((factor, z)) = residual %} + {{ factor }} * {{ z }}{% endif %} + bias)
    return torch.cudnn_convolution_{% if let Some((factor, z)) = residual %}add_relu(x, w, {{ z }}, {{ factor }}{% else %}relu(x, w{% endif %}, bias.flatten(), *window)
{%- else %}
    return torch.conv{{ axes }}d(x, w, stride={{ stride }}, padding={{ pad }}, dilation={{ dilation }}, groups={{ groups }})
{%- endif %}
{%- when Direction::Dgrad %}
    # To cuDNN, this and the input gradient of conv{{ axes }}d are the same call.
    return torch.conv_transpose{{ axes }}d(dy, w, stride={{ stride }}, padding={{ pad }}, output_padding={{ output_pad }}, dilation={{ dilation }}, groups={{ groups }})
{%- when Direction::Wgrad %}
    w = torch.zeros({{ filter|fmt("{:?}") }}, dtype=dtype, device=device){% if let Some(format) = memory_format %}.to(memory_format=torch.{{ format }}){% endif %}.requires_grad_()
    y = torch.conv{{ axes }}d(x, w, stride={{ stride }}, padding={{ pad }}, dilation={{ dilation }}, groups={{ groups }})
    return torch.autograd.grad(y, w, dy)[0]
{%- endmatch %}


try:
    print("PyTorch", torch.__version__, "with cuDNN", torch.backends.cudnn.version(), "on", DEVICE, flush=True)
{%- if let Some(extremes) = extremes %}
    special[{{ extremes.due|fmt("{:?}") }}] = 1
    must_not_be_finite = convolve("cpu", torch.float64) != 0
{%- for (index, value) in extremes.points %}
    special[{{ index }}] = {{ value }}
{%- endfor %}
    for _ in range({{ repeat }}):
{%- else if is_fused %}
    for _ in range({{ repeat * 2 }}):
        # All but w changes its sign, to show what ReLU hid.
        data = [tensor if n == 1 else -tensor for n, tensor in enumerate(data)]
        expected = convolve("cpu", torch.float64)
{%- else %}
    expected = convolve("cpu", torch.float64)
    for _ in range({{ repeat }}):
{%- endif %}
{%- if let Some(bytes) = poison %}
        # Leaves NaN in the allocator's cache, where the result and cuDNN's workspace will lie.
        [torch.full([size], 255, dtype=torch.uint8, device=DEVICE) for size in [{{ bytes }}] + [2**20] * 16]
{%- endif %}
{%- if let Some(bytes) = neighbours %}
        # The result will lie in a gap between these. The allocator leaves up to 511 spare bytes after it.
        others = [torch.full([{{ bytes }}], 7, dtype=torch.uint8, device=DEVICE) for _ in range(128)][::2]
{%- endif %}
        actual = convolve(DEVICE, torch.{{ dtype }}).cpu().double()
{%- if neighbours.is_some() %}
        if overwritten := int((torch.stack(others) != 7).sum()):
            print("FAULT:", overwritten, "bytes of other tensors were overwritten")
            sys.exit(1)
{%- endif %}
{%- if let Some(extremes) = extremes %}
        wrong = (must_not_be_finite & actual.isfinite()).flatten()
        other_images = slice({{ extremes.clean.start }}, {{ extremes.clean.end }})
        wrong[other_images] = actual.flatten()[other_images] != 0
{%- else %}
        # Only FFT and Winograd may round here, and then they leave fractions.
        slack = 0.5 + ({{ TRANSFORM_SLACK }} * expected.abs().max() if ((actual - expected).frac().abs() > 0).any() else 0)
        wrong = ~((actual - expected).abs() < slack)
{%- endif %}
        if wrong.any():
            break
except Exception as error:
    try:
        torch.cuda.is_initialized() and torch.cuda.synchronize()
    except Exception as hidden:  # the search for an engine swallows the error of a crashed kernel
        error = hidden
    crashed = re.search("illegal|misaligned|launch failure|EXECUTION_FAILED", str(error))
    print("FAULT:" if crashed else "CANNOT RUN:", error)
    sys.exit(1 if crashed else 2)
print("FAULT:" if wrong.any() else "RIGHT:", int(wrong.sum()), "of", wrong.numel(), "elements are wrong")
sys.exit(int(wrong.any()))

