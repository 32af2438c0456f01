//! Makes a case of the settings' values, and blames the right choices when they make none.

use std::ops::RangeInclusive;

use super::{
    choices::Causes,
    evaluate::{BLANK, Evaluator, Outcome, Value},
    mismatch::Mismatch,
    rejection::{Flaw, Rejection, Why},
};
use crate::{
    compiler::{
        errors::Span,
        sweep::{Padding, Vocabulary},
        syntax::Key,
    },
    conv::{
        Axis, Case, CaseDraft, DataType, Direction, Geometry, Invalid, Keyword, Layout, Real, Role,
        Scalar, Shape, Storage,
    },
};

const SIZE: RangeInclusive<i128> = 1..=u64::MAX as i128;
const COUNT: RangeInclusive<i128> = 0..=u64::MAX as i128;
const STEP: RangeInclusive<i128> = 1..=u32::MAX as i128;
const PADDING: RangeInclusive<i128> = i32::MIN as i128..=i32::MAX as i128;
/// What checking a case costs, in the steps of arithmetic.
const STEPS_IN_A_CASE: u64 = 10;

impl Evaluator<'_> {
    /// The case of the current choices, whether or not the conditions allow it.
    pub fn built(&mut self) -> Outcome<&Case> {
        if self.case.is_none() {
            self.steps += STEPS_IN_A_CASE;
            for (key, layers) in &self.sweep.settings {
                self.settings[*key as usize] = self.layered(layers)?;
            }
            let case = Case::new(CaseDraft { fusion: self.fusion(), ..self.draft()? })
                .map_err(|invalid| self.invalid(invalid))?;
            self.check_output(&case)?;
            self.case = Some(case);
        }
        Ok(self.case.as_ref().expect("it has just been built"))
    }

    fn draft(&self) -> Outcome<CaseDraft> {
        let direction = self.word(Key::Dir, Vocabulary::Direction).unwrap_or(Direction::Fwd);
        let data_type = self.word(Key::Type, Vocabulary::Type).unwrap_or(DataType::F32);
        let layout = self.word(Key::Layout, Vocabulary::Layout).unwrap_or(Layout::Nchw);
        let mut draft =
            CaseDraft::new(self.counter_direction(direction), self.geometry()?, data_type, layout);
        for &role in Role::ALL {
            let strides = Key::strides_of(role).filter(|&key| self.is_given(key));
            *draft.storage_mut(self.counterpart(role)) = Storage {
                data_type: self.word(Key::type_of(role), Vocabulary::Type).unwrap_or(data_type),
                layout: self.word(Key::layout_of(role), Vocabulary::Layout).unwrap_or(layout),
                strides: strides.map(|key| self.shape(key)).transpose()?.map(Box::new),
                offset: self.scalar(Key::offset_of(role), 0, COUNT)?.unwrap_or(0) as u64,
            };
        }
        let compute = self.word(Key::Compute, Vocabulary::Type);
        let input_type = draft.storage(self.counterpart(Role::Input)).data_type;
        draft.compute = compute.unwrap_or(input_type.default_compute());
        draft.mode = self.word(Key::Mode, Vocabulary::Mode).unwrap_or(draft.mode);
        draft.math = self.word(Key::Math, Vocabulary::Math).unwrap_or(draft.math);
        draft.probe = self.word(Key::Probe, Vocabulary::Probe);
        draft.seed = self.scalar(Key::Seed, 0, COUNT)?.unwrap_or(0) as u64;
        for (key, factor) in [(Key::Alpha, &mut draft.alpha), (Key::Beta, &mut draft.beta)] {
            if let Value::Number(number) = self.setting(key) {
                *factor = Real(number.real());
            }
        }
        if let Value::Interval(ends) = self.setting(Key::Values) {
            draft.values = ends.map(Real);
        }
        Ok(draft)
    }

    fn geometry(&self) -> Outcome<Geometry> {
        let (input, filter) = (self.shape(Key::Input)?, self.shape(Key::Filter)?);
        let groups = match self.setting(Key::Groups) {
            Value::Word(_) => input.get(1).copied().unwrap_or(1),
            _ => self.scalar(Key::Groups, 0, SIZE)?.unwrap_or(1) as u64,
        };
        let mut geometry = match self.is_transposed() {
            true => self.transposed_channels(&input, &filter, groups)?,
            false => self.channels(&input, &filter, groups)?,
        };
        let needed = geometry.axes().len();
        for key in [Key::Stride, Key::Dilation, Key::Pad, Key::PadEnd, Key::OutputPad, Key::Spatial]
        {
            if let Value::Shape(start, end) = self.setting(key)
                && end - start != needed
            {
                let flaw = Flaw::Length { key, given: end - start, needed };
                return Err(self.flawed(key, flaw, self.form_of(key) | self.form_of(Key::Input)));
            }
        }
        for (position, axis) in geometry.axes_mut().iter_mut().enumerate() {
            axis.stride = self.scalar(Key::Stride, position, STEP)?.unwrap_or(1) as u32;
            axis.dilation = self.scalar(Key::Dilation, position, STEP)?.unwrap_or(1) as u32;
            [axis.pad, axis.pad_end] = self.padding(axis, position)?;
        }
        self.transpose_axes(&mut geometry)?;
        Ok(geometry)
    }

    fn channels(&self, input: &Shape, filter: &Shape, groups: u64) -> Outcome<Geometry> {
        let derived = input.get(1).map_or(1, |channels| channels / groups);
        let filter: Shape =
            filter.iter().map(|&size| if size == 0 { derived } else { size }).collect();
        Geometry::new(input, &filter, groups).map_err(|invalid| self.invalid(invalid))
    }

    fn padding(&self, axis: &Axis, position: usize) -> Outcome<[i32; 2]> {
        // The filter's size and the dilation are each below 2^64 and 2^32, so nothing overflows.
        let span = axis.dilated_filter();
        let [near, far] = match self.word(Key::Pad, Vocabulary::Padding) {
            None => [self.scalar(Key::Pad, position, PADDING)?.unwrap_or(0); 2],
            Some(Padding::Valid) => [0; 2],
            Some(Padding::Half) => [span / 2; 2],
            Some(Padding::Full) => [span - 1; 2],
            Some(Padding::Same) => {
                let last_start = (axis.input - 1) / u64::from(axis.stride) * u64::from(axis.stride);
                let total = (i128::from(last_start) + span - i128::from(axis.input)).max(0);
                [total / 2, total - total / 2]
            }
        };
        let far = self.within(Key::Pad, far, PADDING, self.output_causes(position))?;
        Ok([near, self.scalar(Key::PadEnd, position, PADDING)?.unwrap_or(far)].map(|n| n as i32))
    }

    fn check_output(&self, case: &Case) -> Outcome<()> {
        if !self.is_given(Key::Output) {
            return Ok(());
        }
        let (given, inferred) =
            (self.shape(Key::Output)?, case.shape(self.counterpart(Role::Output)));
        if given == inferred {
            return Ok(());
        }
        let causes = self.causes_of(Key::Output) | self.every_cause();
        Err(self.flawed(Key::Output, Flaw::Output { given, inferred }, causes))
    }

    pub fn setting(&self, key: Key) -> Value {
        self.settings[key as usize].0
    }

    fn is_given(&self, key: Key) -> bool {
        !matches!(self.setting(key), Value::Absent)
    }

    pub fn is_true(&self, key: Key) -> bool {
        matches!(self.setting(key), Value::Word(word) if word.position(Vocabulary::Truth) == Some(1))
    }

    pub fn word<T: Keyword>(&self, key: Key, vocabulary: Vocabulary) -> Option<T> {
        let Value::Word(word) = self.setting(key) else { return None };
        word.meaning(vocabulary)
    }

    /// The setting's number, or its shape's size at `position`.
    pub fn scalar(
        &self,
        key: Key,
        position: usize,
        range: RangeInclusive<i128>,
    ) -> Outcome<Option<i128>> {
        let value = match self.setting(key) {
            Value::Shape(start, _) => self.sizes[start + position].0,
            Value::Number(number) => number.whole().ok_or_else(|| {
                let message = format!("`{key}` takes a whole number, and this is {number}");
                self.place_of(key).unwrap_or_default().error(message)
            })?,
            _ => return Ok(None),
        };
        self.within(key, value, range, self.entry_of(key, position)).map(Some)
    }

    fn within(
        &self,
        key: Key,
        value: i128,
        range: RangeInclusive<i128>,
        causes: Causes,
    ) -> Outcome<i128> {
        match range.into_inner() {
            (least, _) if value < least => {
                Err(self.flawed(key, Flaw::TooSmall { key, value, least }, causes))
            }
            (_, most) if value > most => {
                Err(self.flawed(key, Flaw::TooLarge { key, value, most }, causes))
            }
            _ => Ok(value),
        }
    }

    /// With `batch` and `spatial` in their places, and 0 for `_`.
    fn shape(&self, key: Key) -> Outcome<Shape> {
        let Value::Shape(start, end) = self.setting(key) else {
            let message = format!("one of the test's presets leaves it without `{key}`");
            return Err(self.place_of(key).unwrap_or_default().error(message).into());
        };
        if end - start > Shape::MAX_LEN {
            let flaw = match key {
                Key::Input => Invalid::Rank { sizes: end - start }.into(),
                _ => {
                    Flaw::Length { key, given: end - start, needed: self.shape(Key::Input)?.len() }
                }
            };
            return Err(self.flawed(key, flaw, self.form_of(key)));
        }
        let batched = matches!(key, Key::Input | Key::Output) && self.is_given(Key::Batch);
        let size = |(position, &(size, _)): (usize, &(i128, Causes))| match size {
            BLANK => Ok(0),
            _ if key == Key::Input && position >= 2 && self.has_spatial(end - start - 2) => {
                Ok(self.scalar(Key::Spatial, position - 2, SIZE)?.unwrap_or(1) as u64)
            }
            _ => {
                let key = if batched && position == 0 { Key::Batch } else { key };
                Ok(self.scalar(key, position, SIZE)?.unwrap_or(1) as u64)
            }
        };
        self.sizes[start..end].iter().enumerate().map(size).collect()
    }

    /// Whether `spatial` has a size for each of so many axes.
    fn has_spatial(&self, axes: usize) -> bool {
        match self.setting(Key::Spatial) {
            Value::Shape(start, end) => end - start == axes,
            other => matches!(other, Value::Number(_)),
        }
    }

    pub fn invalid(&self, mut invalid: Invalid) -> Rejection {
        if let Invalid::TooLarge { role }
        | Invalid::VectorWidth { role, .. }
        | Invalid::Strides { role, .. } = &mut invalid
        {
            *role = self.counterpart(*role);
        }
        let channels = self.entry_of(Key::Input, 1) | self.causes_of(Key::Groups);
        let with_steps = |key| (key, self.causes_of(key) | self.fusion_causes());
        let (key, causes) = match invalid {
            Invalid::Rank { .. } => (Key::Input, self.form_of(Key::Input)),
            Invalid::RankMismatch { .. } => {
                (Key::Filter, self.form_of(Key::Input) | self.form_of(Key::Filter))
            }
            Invalid::Groups { side: Role::Input, .. } => (Key::Groups, channels),
            Invalid::Groups { .. } => (Key::Groups, channels | self.entry_of(Key::Filter, 0)),
            Invalid::FilterChannels { .. } => {
                (Key::Filter, channels | self.entry_of(Key::Filter, 1))
            }
            Invalid::FilterTooLarge { axis, .. } => (Key::Filter, self.window_causes(axis)),
            Invalid::VectorWidth { role, .. } => {
                let layout = self.causes_of(Key::Layout) | self.causes_of(Key::layout_of(role));
                (Key::Layout, layout | self.size_causes(role, 1))
            }
            Invalid::Strides { role, .. } => {
                (Key::strides_of(role).unwrap_or(Key::Filter), self.every_cause())
            }
            Invalid::TooLarge { role: Role::Filter } => (Key::Filter, self.every_cause()),
            Invalid::NotFinite { what } => {
                let key = match what {
                    Scalar::Alpha => Key::Alpha,
                    Scalar::Beta => Key::Beta,
                    Scalar::Values => Key::Values,
                    Scalar::Residual => Key::Residual,
                    Scalar::Slope => Key::Activation,
                };
                (key, self.every_cause())
            }
            Invalid::Values => (Key::Values, self.causes_of(Key::Values)),
            Invalid::FusedWgrad => with_steps(Key::Dir),
            Invalid::FusedBeta(_) => with_steps(Key::Beta),
            Invalid::FusedProbe => with_steps(Key::Probe),
            Invalid::NoResidual(_) => with_steps(Key::ResidualBuffer),
            Invalid::ResidualShape { .. } | Invalid::ResidualStorage => {
                (Key::ResidualBuffer, self.every_cause())
            }
            _ => (Key::Input, self.every_cause()),
        };
        self.flawed(key, self.explained(invalid), causes | self.form_of(Key::Transposed))
    }

    /// Keeps the shapes beside a flaw that may come of misreading them.
    fn explained(&self, invalid: Invalid) -> Flaw {
        use Invalid::{FilterChannels, FilterTooLarge, Groups};
        if matches!(invalid, FilterChannels { .. } | FilterTooLarge { .. } | Groups { .. })
            && !self.is_transposed()
            && let (Ok(input), Ok(filter)) = (self.shape(Key::Input), self.shape(Key::Filter))
            && let Ok(groups) = self.scalar(Key::Groups, 0, SIZE)
        {
            let is_depthwise = matches!(self.setting(Key::Groups), Value::Word(_));
            return Flaw::Mismatch(Mismatch {
                invalid,
                input,
                filter,
                groups: (!is_depthwise).then_some(groups.unwrap_or(1) as u64),
                is_dgrad: self.word(Key::Dir, Vocabulary::Direction) == Some(Direction::Dgrad),
                is_channels_last: self.word(Key::Layout, Vocabulary::Layout) == Some(Layout::Nhwc),
            });
        }
        invalid.into()
    }

    pub fn flawed(&self, key: Key, flaw: Flaw, causes: Causes) -> Rejection {
        Rejection { why: Why::Flawed(self.place_of(key), flaw.into()), causes }
    }

    /// Where the setting is written; for the current presets, if they give it.
    fn place_of(&self, key: Key) -> Option<Span> {
        let (_, layers) = self.sweep.settings.iter().find(|(given, _)| *given == key)?;
        let taken = |guard: Option<usize>| {
            let guard = guard.map(|index| self.sweep.guards[index]);
            guard.is_none_or(|guard| self.choices.taken(guard.axis) == Some(guard.choice))
        };
        let layer = layers.iter().find(|(guard, _)| taken(*guard)).or(layers.first());
        layer.map(|(_, node)| node.span)
    }
}
