//! One choice of every setting.

use derive_more::Deref;
use serde::{Deserialize, Serialize};

use super::{
    DataType, Direction, Geometry, Invalid, Keyword, Layout, Math, Mode, Placement, Probe, Real,
    Role, Scalar, Shape, Storage,
    fusion::{Fusion, ResidualBuffer},
};

/// The settings of a case, before [`Case::new`] has checked them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseDraft {
    /// Which tensor is the result.
    pub direction: Direction,
    /// The sizes.
    pub geometry: Geometry,
    /// Whether the filter is flipped.
    pub mode: Mode,
    /// How x is stored.
    pub input: Storage,
    /// How w is stored.
    pub filter: Storage,
    /// How y is stored.
    pub output: Storage,
    /// The accumulator's type.
    pub compute: DataType,
    /// cuDNN's math type.
    pub math: Math,
    /// The factor of the convolution.
    pub alpha: Real,
    /// The factor of what the result's buffer held.
    pub beta: Real,
    /// The ends of the real-valued data's interval.
    pub values: [Real; 2],
    /// Chooses the data.
    pub seed: u64,
    /// An API check to run in place of the convolution.
    pub probe: Option<Probe>,
    /// The steps after the convolution.
    #[serde(default, skip_serializing_if = "Fusion::is_none")]
    pub fusion: Fusion,
}

impl CaseDraft {
    /// The default `values`.
    pub const VALUES: [Real; 2] = [Real(-1.0), Real(1.0)];

    /// A draft with one type and layout for all tensors, and every other setting at its default.
    pub fn new(
        direction: Direction,
        geometry: Geometry,
        data_type: DataType,
        layout: Layout,
    ) -> Self {
        let storage = Storage::new(data_type, layout);
        Self {
            direction,
            geometry,
            mode: Mode::Xcorr,
            input: storage.clone(),
            filter: storage.clone(),
            output: storage,
            compute: data_type.default_compute(),
            math: Math::Default,
            alpha: Real(1.0),
            beta: Real(0.0),
            values: Self::VALUES,
            seed: 0,
            probe: None,
            fusion: Fusion::NONE,
        }
    }

    /// How one of the three tensors is stored.
    pub fn storage(&self, role: Role) -> &Storage {
        match role {
            Role::Input => &self.input,
            Role::Filter => &self.filter,
            Role::Output => &self.output,
        }
    }

    /// How one of the three tensors is stored, to change it.
    pub fn storage_mut(&mut self, role: Role) -> &mut Storage {
        match role {
            Role::Input => &mut self.input,
            Role::Filter => &mut self.filter,
            Role::Output => &mut self.output,
        }
    }
}

/// A valid convolution. Its settings are read as those of [`CaseDraft`], and it prints as its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Deref)]
#[serde(try_from = "CaseDraft")]
pub struct Case(CaseDraft);

/// All that a case's operands depend on. Cases with one key, direction and mode share a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataKey {
    /// The sizes.
    pub geometry: Geometry,
    /// The operands, with their types.
    pub operands: [(Role, DataType); 2],
    /// The interval of the real-valued data.
    pub values: [Real; 2],
    /// The seed.
    pub seed: u64,
}

impl Case {
    /// Checks that the settings make a convolution.
    pub fn new(draft: CaseDraft) -> Result<Self, Invalid> {
        draft.geometry.check()?;
        for &role in Role::ALL {
            draft.storage(role).check(role, &draft.geometry.shape(role))?;
        }
        let case = Self(draft);
        let [low, high] = case.values;
        let scalar = case.scalar_type();
        let numbers = [
            (Scalar::Alpha, scalar.round(case.alpha.0)),
            (Scalar::Beta, scalar.round(case.beta.0)),
            (Scalar::Values, high.0 - low.0),
        ];
        if let Some((what, _)) = numbers.into_iter().find(|(_, number)| !number.is_finite()) {
            return Err(Invalid::NotFinite { what });
        }
        if low.0 > high.0 || (low.0 == 0.0 && high.0 == 0.0) {
            return Err(Invalid::Values);
        }
        if case.is_fused() {
            case.check_fusion()?;
        }
        Ok(case)
    }

    fn check_fusion(&self) -> Result<(), Invalid> {
        if self.fusion.z().is_none() && self.fusion.buffer != ResidualBuffer::Own {
            return Err(Invalid::NoResidual(self.fusion.buffer));
        } else if self.direction == Direction::Wgrad {
            return Err(Invalid::FusedWgrad);
        } else if self.beta.0 != 0.0 {
            return Err(Invalid::FusedBeta(self.beta));
        } else if self.probe.is_some() {
            return Err(Invalid::FusedProbe);
        }
        for (what, number) in [
            (Scalar::Residual, self.fusion.residual),
            (Scalar::Slope, self.fusion.activation.slope),
        ] {
            if !self.scalar_type().round(number.0).is_finite() {
                return Err(Invalid::NotFinite { what });
            }
        }
        if self.fusion.buffer == ResidualBuffer::Input {
            let roles = [self.direction.operands()[0], self.direction.result()];
            let [input, result] = roles.map(|role| self.shape(role));
            let [from, to] =
                roles.map(|role| (self.storage(role).data_type, self.placement(role).axes()));
            if input != result {
                return Err(Invalid::ResidualShape { input, result });
            } else if from != to {
                return Err(Invalid::ResidualStorage);
            }
        }
        Ok(())
    }

    /// A copy of the settings, to make another case from.
    pub fn draft(&self) -> CaseDraft {
        self.0.clone()
    }

    pub(crate) fn is_fused(&self) -> bool {
        !self.fusion.is_none()
    }

    /// The type of the bias and the scale: the result's, but f32 beside integers.
    pub(crate) fn channel_type(&self) -> DataType {
        let has_integers = self.result_type().is_integer() || self.compute.is_integer();
        if has_integers { DataType::F32 } else { self.result_type() }
    }

    /// The logical shape of one of the three tensors.
    pub fn shape(&self, role: Role) -> Shape {
        self.geometry.shape(role)
    }

    /// Where the elements of one of the three tensors lie.
    pub fn placement(&self, role: Role) -> Placement {
        Placement::new(self.shape(role), self.storage(role))
    }

    /// The type of the tensor that is written.
    pub fn result_type(&self) -> DataType {
        self.storage(self.direction.result()).data_type
    }

    /// The types of the two tensors that are read.
    pub fn operand_types(&self) -> [DataType; 2] {
        self.direction.operands().map(|role| self.storage(role).data_type)
    }

    /// The type in which cuDNN takes alpha and beta.
    pub fn scalar_type(&self) -> DataType {
        if self.result_type() == DataType::F64 { DataType::F64 } else { DataType::F32 }
    }

    /// Whether it has an offset, alpha, beta or fused steps, which the legacy API sees only when
    /// it executes.
    pub(crate) fn has_offset_or_blend(&self) -> bool {
        let has_offset = Role::ALL.iter().any(|&role| self.storage(role).offset != 0);
        has_offset || self.alpha.0 != 1.0 || self.beta.0 != 0.0 || self.is_fused()
    }

    /// Whether some tensor's elements lie otherwise than its layout would put them.
    pub(crate) fn is_strided(&self) -> bool {
        Role::ALL.iter().filter(|&&role| self.storage(role).strides.is_some()).any(|&role| {
            let packed = Storage { strides: None, ..self.storage(role).clone() };
            self.placement(role).axes() != Placement::new(self.shape(role), &packed).axes()
        })
    }

    /// What the reference depends on. Without a sum over the images, that of a smaller batch is the
    /// start of a larger one's.
    pub(crate) fn reference_key(&self) -> (DataKey, Direction, Mode) {
        let mut key = self.data_key();
        if self.direction != Direction::Wgrad {
            key.geometry.batch = 1;
        }
        (key, self.direction, self.mode)
    }

    /// What the operands depend on.
    pub fn data_key(&self) -> DataKey {
        let operands = self.direction.operands().map(|role| (role, self.storage(role).data_type));
        DataKey { geometry: self.geometry, operands, values: self.values, seed: self.seed }
    }
}

impl TryFrom<CaseDraft> for Case {
    type Error = Invalid;

    fn try_from(draft: CaseDraft) -> Result<Self, Invalid> {
        Self::new(draft)
    }
}
