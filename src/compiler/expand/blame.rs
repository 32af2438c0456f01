//! Which choices each part of a built case depends on. Fewer causes let a search skip more.
//!
//! A role here is that of the settings, which in a transposed layer is not the case's.

use super::{
    choices::Causes,
    evaluate::{Evaluator, Value},
};
use crate::{
    compiler::{sweep::Fact, syntax::Key},
    conv::{Case, Keyword, Role},
};

impl Evaluator<'_> {
    /// The causes of a setting, but for those of a shape's sizes.
    pub fn form_of(&self, key: Key) -> Causes {
        self.settings[key as usize].1
    }

    /// The causes of a setting's size at `position`, or of its one value.
    pub fn entry_of(&self, key: Key, position: usize) -> Causes {
        let replacing =
            (key == Key::Input && position >= 2).then(|| self.entry_of(Key::Spatial, position - 2));
        replacing.unwrap_or_default()
            | match self.setting(key) {
                Value::Shape(start, end) if start + position < end => {
                    self.form_of(key) | self.sizes[start + position].1
                }
                _ => self.form_of(key),
            }
    }

    pub fn causes_of(&self, key: Key) -> Causes {
        let (value, causes) = self.settings[key as usize];
        causes | self.within_shape(value)
    }

    /// The causes of all the sizes, if the value is a shape.
    pub fn within_shape(&self, value: Value) -> Causes {
        let Value::Shape(start, end) = value else { return Causes::NONE };
        self.sizes[start..end].iter().fold(Causes::NONE, |all, &(_, causes)| all | causes)
    }

    pub fn every_cause(&self) -> Causes {
        let keys = self.sweep.settings.iter().map(|&(key, _)| key);
        keys.fold(Causes::NONE, |all, key| all | self.causes_of(key))
    }

    /// What decides whether the filter fits on a spatial axis.
    pub fn window_causes(&self, axis: usize) -> Causes {
        let sizes = self.entry_of(Key::Input, 2 + axis) | self.entry_of(Key::Filter, 2 + axis);
        let stride = match self.setting(Key::Pad) {
            Value::Word(_) => self.entry_of(Key::Stride, axis),
            _ => Causes::NONE,
        };
        let keys = [Key::Pad, Key::PadEnd, Key::Dilation];
        keys.into_iter().fold(sizes | stride, |all, key| all | self.entry_of(key, axis))
    }

    pub fn output_causes(&self, axis: usize) -> Causes {
        let transposing = self.form_of(Key::Transposed) | self.entry_of(Key::OutputPad, axis);
        self.window_causes(axis) | self.entry_of(Key::Stride, axis) | transposing
    }

    pub fn fusion_causes(&self) -> Causes {
        Key::FUSION.into_iter().fold(Causes::NONE, |all, key| all | self.causes_of(key))
    }

    pub fn size_causes(&self, role: Role, position: usize) -> Causes {
        let groups = || {
            self.entry_of(Key::Input, 1)
                | self.causes_of(Key::Groups)
                | self.form_of(Key::Transposed)
        };
        match (role, position) {
            (Role::Input | Role::Output, 0) => {
                self.entry_of(Key::Input, 0) | self.causes_of(Key::Batch)
            }
            (Role::Input, _) => self.entry_of(Key::Input, position),
            (Role::Filter | Role::Output, 1) if self.is_transposed() => {
                self.entry_of(Key::Filter, 1) | groups()
            }
            (Role::Filter, 1) => groups(),
            (Role::Filter, _) => self.entry_of(Key::Filter, position),
            (Role::Output, 1) => self.entry_of(Key::Filter, 0) | self.form_of(Key::Transposed),
            (Role::Output, _) => self.output_causes(position - 2),
        }
    }

    pub fn type_causes(&self, role: Role) -> Causes {
        self.causes_of(Key::Type) | self.causes_of(Key::type_of(role))
    }

    /// Causes that alone take `flops` or `bytes` past `bound`, however small the other sizes are.
    pub fn excess_causes(&self, case: &Case, fact: Fact, bound: f64) -> Option<Causes> {
        let sizes = |role: Role, first: usize| {
            let shape = case.shape(self.counterpart(role));
            (first..shape.len()).map(move |at| (shape[at] as f64, self.size_causes(role, at)))
        };
        match fact {
            Fact::Flops => {
                let factors =
                    sizes(self.counterpart(Role::Output), 0).chain(sizes(Role::Filter, 1));
                let causes = enough(factors.chain([(2.0, Causes::NONE)]).collect(), bound)?;
                Some(causes | self.form_of(Key::Transposed))
            }
            Fact::Bytes => Role::ALL.iter().find_map(|&role| {
                let element = (
                    case.storage(self.counterpart(role)).data_type.size() as f64,
                    self.type_causes(role),
                );
                enough(sizes(role, 0).chain([element]).collect(), bound)
            }),
            _ => None,
        }
    }
}

/// The causes of the largest factors, as few as make a product above `bound`. No factor is below 1.
fn enough(mut factors: Vec<(f64, Causes)>, bound: f64) -> Option<Causes> {
    let rank =
        |&(size, causes): &(f64, Causes)| if causes == Causes::NONE { f64::MAX } else { size };
    factors.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let (mut product, mut causes) = (1.0, Causes::NONE);
    factors.into_iter().find_map(|(size, own)| {
        product *= size;
        causes |= own;
        (product > bound).then_some(causes)
    })
}
