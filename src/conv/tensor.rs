//! The tensors that a case has in memory.

use super::{
    Case, Keyword, Layout, Placement, Role, Shape, Storage, fusion::ResidualBuffer, keywords,
};

keywords! {
    /// Which of a case's tensors.
    pub(crate) enum TensorName {
        X = "x",
        W = "w",
        Y = "y",
        Scale = "scale",
        Z = "z",
        Bias = "bias",
    }
}

impl From<Role> for TensorName {
    fn from(role: Role) -> Self {
        match role {
            Role::Input => Self::X,
            Role::Filter => Self::W,
            Role::Output => Self::Y,
        }
    }
}

/// One of a case's tensors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tensor {
    pub name: TensorName,
    pub shape: Shape,
    pub storage: Storage,
}

impl Tensor {
    pub fn placement(&self) -> Placement {
        Placement::new(self.shape, &self.storage)
    }
}

impl Case {
    /// All that an execution reads or writes, but for the workspace.
    pub(crate) fn tensors(&self) -> impl Iterator<Item = Tensor> {
        Role::ALL.iter().map(|&role| self.tensor(role)).chain(self.fused_tensors())
    }

    pub(crate) fn tensor_named(&self, name: TensorName) -> Option<Tensor> {
        self.tensors().find(|tensor| tensor.name == name)
    }

    /// Those that only the fused steps read.
    pub(crate) fn fused_tensors(&self) -> impl Iterator<Item = Tensor> {
        let fusion = self.fusion;
        let z = || Tensor { name: TensorName::Z, ..self.tensor(self.direction.result()) };
        let tensors = [
            fusion.scale.then(|| self.channel_tensor(TensorName::Scale)),
            (fusion.z() == Some(ResidualBuffer::Own)).then(z),
            fusion.bias.then(|| self.channel_tensor(TensorName::Bias)),
        ];
        tensors.into_iter().flatten()
    }

    /// The tensor that holds the residual, if there is one.
    pub(crate) fn residual_tensor(&self) -> Option<TensorName> {
        self.fusion.z().map(|buffer| match buffer {
            ResidualBuffer::Own => TensorName::Z,
            ResidualBuffer::Output => self.direction.result().into(),
            ResidualBuffer::Input => self.direction.operands()[0].into(),
        })
    }

    /// One value for each channel of the result, side by side.
    pub(crate) fn channel_tensor(&self, name: TensorName) -> Tensor {
        let role = self.direction.result();
        let sizes = self.shape(role);
        let shape = (0..sizes.len()).map(|axis| if axis == 1 { sizes[1] } else { 1 }).collect();
        let is_last = self.storage(role).layout == Layout::Nhwc;
        let layout = if is_last { Layout::Nhwc } else { Layout::Nchw };
        Tensor { name, shape, storage: Storage::new(self.channel_type(), layout) }
    }

    pub(crate) fn tensor(&self, role: Role) -> Tensor {
        Tensor { name: role.into(), shape: self.shape(role), storage: self.storage(role).clone() }
    }
}
