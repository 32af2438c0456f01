//! Reading back what a case and its run settings print as. All other spec text needs the compiler.

use std::{
    iter::Peekable,
    str::{FromStr, SplitAsciiWhitespace},
};

use super::{
    Axis, Case, CaseDraft, Geometry, Keyword, Real, Recorded, Role, RunSettings, Shape,
    fusion::Fusion,
};

/// The inverse of `Display`.
impl FromStr for Case {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let draft = Settings::read(name, draft).ok_or("this is not a case's name")?;
        Self::new(draft).map_err(|invalid| invalid.to_string())
    }
}

/// The inverse of `Display`, so without `skip`.
impl FromStr for RunSettings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Settings::read(text, run_settings).ok_or("these are not run settings")?)
    }
}

/// The `key=value` words that are left, which come in the order in which they are printed.
struct Settings<'a>(Peekable<SplitAsciiWhitespace<'a>>);

impl<'a> Settings<'a> {
    fn read<T>(text: &'a str, all: fn(&mut Self) -> Option<T>) -> Option<T> {
        let mut settings = Self(text.split_ascii_whitespace().peekable());
        all(&mut settings).filter(|_| settings.0.next().is_none())
    }

    /// Takes the next word if it has this key and a sound value. Any other stays, and is refused.
    fn take<T>(&mut self, key: &[&str], parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let rest = key.iter().try_fold(*self.0.peek()?, |rest, part| rest.strip_prefix(part))?;
        parse(rest.strip_prefix('=')?).inspect(|_| _ = self.0.next())
    }

    fn get<T: FromStr>(&mut self, key: &[&str]) -> Option<T> {
        self.take(key, |text| text.parse().ok())
    }

    fn per_axis<T: FromStr>(&mut self, key: &str, axes: &mut [Axis], set: fn(&mut Axis, T)) {
        self.take(&[key], |text| {
            let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            let values = list.map_or(text.split('x'), |list| list.split(','));
            [1, axes.len()].contains(&values.clone().count()).then_some(())?;
            axes.iter_mut()
                .zip(values.cycle())
                .try_for_each(|(axis, value)| value.parse().ok().map(|value| set(axis, value)))
        });
    }
}

fn draft(text: &mut Settings) -> Option<CaseDraft> {
    let (direction, data_type) = (text.get(&["dir"])?, text.get(&["type"])?);
    let layout = text.get(&["layout"])?;
    let (input, filter) = (text.take(&["input"], shape)?, text.take(&["filter"], shape)?);
    let groups = input.get(1)?.checked_div(*filter.get(1)?)?;
    let mut case =
        CaseDraft::new(direction, Geometry::new(&input, &filter, groups).ok()?, data_type, layout);
    let axes = case.geometry.axes_mut();
    text.per_axis("stride", axes, |axis, stride| axis.stride = stride);
    text.per_axis("pad", axes, |axis, pad| (axis.pad, axis.pad_end) = (pad, pad));
    text.per_axis("pad_end", axes, |axis, pad| axis.pad_end = pad);
    text.per_axis("dilation", axes, |axis, dilation| axis.dilation = dilation);
    (text.get(&["groups"]).unwrap_or(1) == groups).then_some(())?;
    case.mode = text.get(&["mode"]).unwrap_or(case.mode);
    case.compute = text.get(&["compute"]).unwrap_or(case.compute);
    case.math = text.get(&["math"]).unwrap_or(case.math);
    for &role in Role::ALL {
        let (storage, role) = (case.storage_mut(role), role.word());
        storage.data_type = text.get(&[role, ".type"]).unwrap_or(data_type);
        storage.layout = text.get(&[role, ".layout"]).unwrap_or(layout);
        storage.strides = text.take(&[role, ".strides"], shape).map(Box::new);
        storage.offset = text.get(&[role, ".offset"]).unwrap_or(0);
    }
    case.alpha = text.get(&["alpha"]).map_or(case.alpha, Real);
    case.beta = text.get(&["beta"]).map_or(case.beta, Real);
    let plain = Fusion::NONE;
    case.fusion = Fusion {
        scale: text.get(&["scale"]).unwrap_or(plain.scale),
        residual: text.get(&["residual"]).map_or(plain.residual, Real),
        buffer: text.get(&["residual.buffer"]).unwrap_or(plain.buffer),
        bias: text.get(&["bias"]).unwrap_or(plain.bias),
        activation: text.get(&["activation"]).unwrap_or(plain.activation),
    };
    case.values = text.take(&["values"], interval).unwrap_or(case.values);
    case.seed = text.get(&["seed"]).unwrap_or(0);
    case.probe = text.get(&["probe"]);
    Some(case)
}

fn run_settings(text: &mut Settings) -> Option<RunSettings> {
    let default = RunSettings::default();
    let union = |text: &str| text.split('|').map(|selector| selector.parse().ok()).collect();
    Some(RunSettings {
        algo: text.take(&["algo"], union).unwrap_or(default.algo),
        workspace: text.get(&["workspace"]),
        tolerance: text.get(&["tolerance"]).map(Real),
        repeat: text.get(&["repeat"]).unwrap_or(default.repeat),
        recorded: text.get(&["recorded"]).map(|cudnn| Recorded {
            cudnn,
            is_nearby: text.take(&["tags"], |_| Some(())).is_some(),
        }),
        timeout: text.take(&["timeout"], |time| humantime::parse_duration(time).ok()),
        skip: default.skip,
    })
}

fn shape(text: &str) -> Option<Shape> {
    let mut sizes = text.split('x').map(|size| size.parse().ok());
    let shape = sizes.by_ref().take(Shape::MAX_LEN).collect();
    if sizes.next().is_none() { shape } else { None }
}

fn interval(text: &str) -> Option<[Real; 2]> {
    let (low, high) = text.split_once("..")?;
    Some([Real(low.parse().ok()?), Real(high.parse().ok()?)])
}
