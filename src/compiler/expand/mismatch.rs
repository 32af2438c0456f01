//! Shapes that do not fit each other, and what their writer most likely meant.

use std::fmt;

use crate::conv::{Geometry, Invalid, Shape};

/// Sweeps drop these by the million, so the guessing waits until one is shown.
#[derive(Debug)]
pub(super) struct Mismatch {
    pub invalid: Invalid,
    pub input: Shape,
    /// With 0 for `_`.
    pub filter: Shape,
    /// None for `depthwise`.
    pub groups: Option<u64>,
    pub is_dgrad: bool,
    pub is_channels_last: bool,
}

impl Mismatch {
    /// The shapes in our order, if they make a likelier layer when read in that of another library.
    fn reordered(&self) -> Option<[Shape; 2]> {
        let (input, filter) = (self.input, self.filter);
        let mut from_taps_c_k = filter.to_vec();
        from_taps_c_k.rotate_right(2);
        from_taps_c_k.swap(0, 1);
        let filters = [filter, channels_first(&filter), from_taps_c_k.into_iter().collect()];
        let readings = filters.map(|filter| [input, channels_first(&input)].map(|it| [it, filter]));
        let fitting = readings.into_iter().flatten().filter(|reading| fits(reading, self.groups));
        let order = |reading: &[Shape; 2]| (skew(reading).to_bits(), reading[1][2..].to_vec());
        let best = fitting.min_by_key(order)?;
        let (new, old) = (skew(&best), skew(&[input, filter]));
        let is_likelier = match self.invalid {
            Invalid::FilterChannels { .. } if !has_room(&input, &filter) => true,
            // One spatial axis has no skew, so there the layout decides, or the lack of a cure.
            Invalid::FilterChannels { .. } if new == old => {
                self.is_channels_last || self.curing_groups().is_none()
            }
            _ => new < old,
        };
        is_likelier.then_some(best)
    }

    fn curing_groups(&self) -> Option<u64> {
        let groups = self.input[1].checked_div(self.filter[1])?;
        Geometry::new(&self.input, &self.filter, groups).is_ok().then_some(groups)
    }
}

fn channels_first(shape: &Shape) -> Shape {
    let mut sizes = shape.to_vec();
    sizes[1..].rotate_right(1);
    sizes.into_iter().collect()
}

fn fits([input, filter]: &[Shape; 2], groups: Option<u64>) -> bool {
    let groups = groups.unwrap_or(input[1]);
    let mut sizes = filter.to_vec();
    if sizes[1] == 0 {
        sizes[1] = input[1] / groups;
    }
    Geometry::new(input, &sizes, groups).is_ok() && has_room(input, filter)
}

fn has_room(input: &Shape, filter: &Shape) -> bool {
    (2..input.len()).all(|axis| (1..=input[axis]).contains(&filter[axis]))
}

/// How far the spatial sizes are from square. Real layers are near 1.
fn skew(shapes: &[Shape; 2]) -> f64 {
    let ratio = |shape: &Shape| {
        let sizes = shape[2..].iter().map(|&size| size as f64);
        sizes.clone().fold(1.0, f64::max) / sizes.fold(f64::MAX, f64::min)
    };
    shapes.iter().map(ratio).product()
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TRANSPOSED: &str = "for a transposed layer, whose filter starts with its input \
            channels, write `transposed = true`";
        if let Some([input, filter]) = self.reordered() {
            let filter = match filter[1] {
                0 => format!("{:?}", &filter[..]).replacen(", 0,", ", _,", 1),
                _ => filter.to_string(),
            };
            return write!(
                f,
                "whatever the layout, shapes are always N, C, spatial, and K, C, spatial for a \
                 filter: write `input = {input}  filter = {filter}`"
            );
        }
        match self.invalid {
            Invalid::FilterChannels { filter, input, .. } if self.filter[0] == input => {
                if !self.is_dgrad {
                    return write!(f, "{}; or, {TRANSPOSED}", self.invalid);
                }
                write!(f, "filter has {filter} input channels and input has {input}: ")?;
                write!(f, "{TRANSPOSED} (its forward pass is `dir = fwd`)")?;
                let grouped = |groups| write!(f, "; a grouped one has {groups} `groups`");
                self.curing_groups().map_or(Ok(()), grouped)
            }
            _ => self.invalid.fmt(f),
        }
    }
}
