//! A case's name: its settings on one line, which is valid spec text.

use std::fmt;

use super::{Axis, Case, CaseDraft, Keyword, Math, Mode, Real, Role, fusion::Fusion};

/// `type` and `layout` are the input's; the other tensors' follow where they differ.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (data_type, layout) = (self.input.data_type, self.input.layout);
        write!(f, "dir={} type={data_type} layout={layout}", self.direction)?;
        write!(f, " input={} filter={}", self.shape(Role::Input), self.shape(Role::Filter))?;

        let axes = self.geometry.axes();
        per_axis(f, "stride", axes, |axis| axis.stride.into(), |_| 1)?;
        per_axis(f, "pad", axes, |axis| axis.pad.into(), |_| 0)?;
        per_axis(f, "pad_end", axes, |axis| axis.pad_end.into(), |axis| axis.pad.into())?;
        per_axis(f, "dilation", axes, |axis| axis.dilation.into(), |_| 1)?;
        unless_default(f, "groups", self.geometry.groups, 1)?;
        unless_default(f, "mode", self.mode, Mode::Xcorr)?;
        unless_default(f, "compute", self.compute, data_type.default_compute())?;
        unless_default(f, "math", self.math, Math::Default)?;
        for &role in Role::ALL {
            let storage = self.storage(role);
            unless_default(f, format_args!("{role}.type"), storage.data_type, data_type)?;
            unless_default(f, format_args!("{role}.layout"), storage.layout, layout)?;
            if let Some(strides) = &storage.strides {
                write!(f, " {role}.strides={strides}")?;
            }
            unless_default(f, format_args!("{role}.offset"), storage.offset, 0)?;
        }
        unless_default(f, "alpha", self.alpha, Real(1.0))?;
        unless_default(f, "beta", self.beta, Real(0.0))?;
        let (fusion, plain) = (self.fusion, Fusion::NONE);
        unless_default(f, "scale", fusion.scale, plain.scale)?;
        unless_default(f, "residual", fusion.residual, plain.residual)?;
        unless_default(f, "residual.buffer", fusion.buffer, plain.buffer)?;
        unless_default(f, "bias", fusion.bias, plain.bias)?;
        unless_default(f, "activation", fusion.activation, plain.activation)?;
        if self.values != CaseDraft::VALUES {
            write!(f, " values={}..{}", self.values[0], self.values[1])?;
        }
        unless_default(f, "seed", self.seed, 0)?;
        self.probe.map_or(Ok(()), |probe| write!(f, " probe={probe}"))
    }
}

fn unless_default<T: PartialEq + fmt::Display>(
    f: &mut fmt::Formatter<'_>,
    key: impl fmt::Display,
    value: T,
    default: T,
) -> fmt::Result {
    if value == default { Ok(()) } else { write!(f, " {key}={value}") }
}

fn per_axis(
    f: &mut fmt::Formatter<'_>,
    key: &str,
    axes: &[Axis],
    value: fn(&Axis) -> i64,
    default: fn(&Axis) -> i64,
) -> fmt::Result {
    if axes.iter().all(|axis| value(axis) == default(axis)) {
        return Ok(());
    }
    let first = value(&axes[0]);
    if axes.iter().all(|axis| value(axis) == first) {
        return write!(f, " {key}={first}");
    }
    // A shape token cannot hold a minus sign.
    let negative = axes.iter().any(|axis| value(axis) < 0);
    let (open, between, close) = if negative { ("[", ",", "]") } else { ("", "x", "") };
    write!(f, " {key}={open}{first}")?;
    for axis in &axes[1..] {
        write!(f, "{between}{}", value(axis))?;
    }
    f.write_str(close)
}
