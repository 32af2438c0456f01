//! The probes `set_scale` and `transform`, which are judged on the host with small integers.

use std::{ops::Range, rc::Rc};

use crate::{
    conv::{Bytes, Case, DataType, Layout, Role, Shape, Storage},
    device::{
        cuda::cudnn::{
            api::{Address, Raw, Status, accepted},
            description::{Scalar, TensorDescription},
            handle::Handle,
            legacy::Descriptor,
        },
        elements::{load, store},
        library::{ProbePlan, Refusal},
        memory::Region,
    },
};

/// The largest tensor that is copied to the host and judged there.
const LARGEST: Bytes = Bytes::mib(256);
/// What the bands around a tensor and the gaps in it hold: NaN in every float type.
const POISON: u8 = 0xFF;
const BAND: u64 = Region::ALIGNMENT;

/// A tensor between two bands.
struct Tensor {
    handle: Rc<Handle>,
    description: TensorDescription,
    descriptor: Descriptor,
    /// Bytes before the first element.
    start: u64,
    /// Bytes in all.
    len: u64,
}

/// The terms whose sum an element should be, by its logical index.
type Terms<'a> = &'a dyn Fn(u64) -> [f64; 2];

pub(super) fn set_scale(handle: &Rc<Handle>, case: &Case) -> Result<ProbePlan, Refusal> {
    let tensor = |role| Tensor::new(handle, case.shape(role), case.storage(role));
    let tensors = accepted([Role::Input, Role::Output].into_iter().map(tensor))?;
    let scratch = Bytes(tensors.iter().map(|tensor| tensor.len).max().unwrap_or(0));
    let run = move |scratch: Region| {
        accepted(tensors.iter().map(|tensor| set_and_scale(tensor, scratch.address))).map(drop)
    };
    Ok(ProbePlan::Api { scratch, run: Box::new(run) })
}

fn set_and_scale(tensor: &Tensor, at: Address) -> Result<(), Refusal> {
    let Handle { api, raw: context, .. } = *tensor.handle;
    let (raw, first) = tensor.at(at);

    let set = |value_type| {
        let value = Scalar::new(value_type, 3.0);
        tensor.write(at, None)?;
        // SAFETY: the descriptor is set, and the address is only used on the GPU.
        let status = unsafe { (api.cudnnSetTensor)(context, raw, first, value.as_ptr()) };
        tensor.judge(at, ("cudnnSetTensor", status), &|_| [3.0, 0.0])
    };
    // The manual gives the value the tensor's own type, but for 16-bit tensors cuDNN 9 reads an
    // f32, as it does for factors. Either is taken as right.
    match set(tensor.description.data_type) {
        Err(Refusal::Wrong(_)) => set(tensor.factor_type())?,
        other => other?,
    }

    let factor = Scalar::new(tensor.factor_type(), -2.0);
    tensor.write(at, Some(source_value))?;
    // SAFETY: as above.
    let status = unsafe { (api.cudnnScaleTensor)(context, raw, first, factor.as_ptr()) };
    tensor.judge(at, ("cudnnScaleTensor", status), &|i| [-2.0 * source_value(i), 0.0])
}

/// Transforms the input to and from both plain layouts, and the output's if that can hold it.
pub(super) fn transform(handle: &Rc<Handle>, case: &Case) -> Result<ProbePlan, Refusal> {
    let (shape, data_type) = (case.shape(Role::Input), case.input.data_type);
    let input = Tensor::new(handle, shape, &case.input)?;
    let mut storages =
        Vec::from([Layout::Nchw, Layout::Nhwc].map(|to| Storage::new(data_type, to)));
    let like_output = Storage { data_type, ..case.output.clone() };
    if case.shape(Role::Output) == shape && !storages.contains(&like_output) {
        storages.push(like_output);
    }
    let others = accepted(storages.iter().map(|storage| Tensor::new(handle, shape, storage)))?;
    let scratch = Bytes(input.len + others.iter().map(|other| other.len).max().unwrap_or(0));
    let factors = [case.alpha.0, case.beta.0];
    let run = move |scratch: Region| {
        let pairs = others.iter().flat_map(|other| [[&input, other], [other, &input]]);
        accepted(pairs.map(|pair| transform_one(pair, factors, scratch.address))).map(drop)
    };
    Ok(ProbePlan::Api { scratch, run: Box::new(run) })
}

fn transform_one([from, to]: [&Tensor; 2], factors: [f64; 2], at: Address) -> Result<(), Refusal> {
    let [alpha, beta] = factors.map(|factor| to.factor_type().round(factor));
    let scalars = [alpha, beta].map(|factor| Scalar::new(to.factor_type(), factor));
    let to_at = at + from.len;
    from.write(at, Some(source_value))?;
    to.write(to_at, (beta != 0.0).then_some(prior_value))?;
    let Handle { api, raw: context, .. } = *to.handle;
    let [a, b] = scalars.each_ref().map(Scalar::as_ptr);
    let [(x, source), (y, target)] = [from.at(at), to.at(to_at)];
    // SAFETY: the descriptors are set, and the addresses are only used on the GPU.
    let status = unsafe { (api.cudnnTransformTensor)(context, a, x, source, b, y, target) };
    let terms = |index| [alpha * source_value(index), beta * prior_value(index)];
    to.judge(to_at, ("cudnnTransformTensor", status), &terms)
}

/// The periods are prime, so that hardly any exchange of axes maps the values onto themselves.
fn source_value(index: u64) -> f64 {
    (index % 61) as f64 - 30.0
}

fn prior_value(index: u64) -> f64 {
    (index % 13) as f64 - 6.0
}

impl Tensor {
    fn new(handle: &Rc<Handle>, shape: Shape, storage: &Storage) -> Result<Self, Refusal> {
        let description = TensorDescription::new(shape, storage).map_err(Refusal::Declined)?;
        description.check_legacy().map_err(Refusal::Declined)?;
        let size = storage.data_type.size();
        let start = BAND + storage.offset * size;
        let len = (start + description.placement.span() * size + BAND).next_multiple_of(BAND);
        if len > LARGEST.0 {
            return Err(Refusal::Declined(format!("the probe takes tensors of up to {LARGEST}")));
        }
        let descriptor = Descriptor::tensor(handle.api, &description)?;
        Ok(Self { handle: handle.clone(), description, descriptor, start, len })
    }

    /// The descriptor and the first element, when the band before it starts at this address.
    fn at(&self, address: Address) -> (Raw, Address) {
        (self.descriptor.raw, address + self.start)
    }

    fn factor_type(&self) -> DataType {
        if self.description.data_type == DataType::F64 { DataType::F64 } else { DataType::F32 }
    }

    /// Each element's logical index, with the place of its bytes.
    fn elements(&self) -> impl Iterator<Item = (u64, Range<usize>)> {
        let TensorDescription { placement, data_type, .. } = self.description;
        (0..placement.shape.elements()).map(move |index| {
            let position = placement.position(&placement.shape.coordinates(index));
            let first = (self.start + position * data_type.size()) as usize;
            (index, first..first + data_type.size() as usize)
        })
    }

    fn write(&self, at: Address, value: Option<fn(u64) -> f64>) -> Result<(), Refusal> {
        let mut bytes = vec![POISON; self.len as usize];
        if let Some(value) = value {
            for (index, place) in self.elements() {
                store(&mut bytes[place], self.description.data_type, 0, value(index));
            }
        }
        Ok(self.handle.stream.write(at, &bytes)?)
    }

    /// Judges what a function that has just returned this status left in the tensor.
    fn judge(
        &self,
        at: Address,
        (function, status): (&str, Status),
        terms: Terms,
    ) -> Result<(), Refusal> {
        self.handle.executed(self.handle.api.check(status))?;
        let mut bytes = vec![0; self.len as usize];
        self.handle.stream.read(Region { address: at, len: self.len }, &mut bytes)?;
        let TensorDescription { placement, data_type, .. } = self.description;
        for (index, place) in self.elements() {
            let (actual, terms) = (load(&bytes[place.clone()], data_type, 0), terms(index));
            bytes[place].fill(POISON);
            if !is_sum(data_type, actual, terms) {
                let (at, expected) = (placement.shape.coordinates(index), terms[0] + terms[1]);
                let (at, strides) = (&*at, &*placement.strides);
                return Err(Refusal::Wrong(format!(
                    "{function} leaves {actual} at {at:?} with strides {strides:?}, not {expected}"
                )));
            }
        }
        let outside = || Refusal::Wrong(format!("{function} writes outside the tensor's elements"));
        bytes.iter().all(|&byte| byte == POISON).then_some(()).ok_or_else(outside)
    }
}

/// Exactly where both terms and their sum are integers of the type, else to within rounding.
fn is_sum(data_type: DataType, actual: f64, [first, second]: [f64; 2]) -> bool {
    let (expected, magnitude) = (data_type.round(first + second), first.abs() + second.abs());
    let slack =
        if first.fract() == 0.0 && second.fract() == 0.0 && magnitude <= data_type.exact_limit() {
            0.0
        } else if magnitude > data_type.largest() {
            // cuDNN does not say what an overflow gives.
            return true;
        } else {
            4.0 * data_type.roundoff() * magnitude + data_type.smallest_normal()
        };
    (actual - expected).abs() <= slack
}

#[cfg(test)]
mod tests {
    use super::is_sum;
    use crate::conv::DataType;

    #[test]
    fn integers_are_exact_and_fractions_may_round() {
        assert!(is_sum(DataType::Bf16, 66.0, [60.0, 6.0]));
        assert!(!is_sum(DataType::Bf16, 66.5, [60.0, 6.0]));
        assert!(is_sum(DataType::F16, 0.7002, [0.3, 0.4]));
        assert!(!is_sum(DataType::F32, 0.7002, [0.3, 0.4]));
        assert!(!is_sum(DataType::F32, f64::NAN, [0.3, 0.4]));
    }
}
