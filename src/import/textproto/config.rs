//! One convolution of nvidia_libs_test as a case.

use super::message::Message;
use crate::{
    conv::{
        Algo, Bytes, Case, CaseDraft, DataType, Direction, Keyword, Layout, Math, Mode, NamedAlgo,
        Real, Role, Selector, Storage,
    },
    import::{
        findings::Refusal,
        sheet::Found,
        tensors::{self, Descriptors},
    },
};

/// Reads a `Config`, and adds to `changes` whatever had to be assumed.
pub(super) fn read(
    config: &Message,
    values: [Real; 2],
    changes: &mut Vec<String>,
) -> Result<Found, Refusal> {
    let required =
        |name| config.child(name).ok_or_else(|| Refusal::Damaged(format!("there is no `{name}`")));
    let (input, filter) = (required("input")?, required("filter")?);
    let (output, convolution) = (config.child("output"), config.child("convolution"));
    let list = |name| convolution.as_ref().map(|c| c.integers(name)).unwrap_or_default();
    let word = |name| convolution.as_ref().map_or(Ok(None), |c| c.word(name));

    let (pad, stride, dilation) = (list("pad"), list("filter_stride"), list("dilation"));
    let descriptors = Descriptors {
        input: &input.integers("dimension"),
        filter: &filter.integers("dimension"),
        pad: &pad,
        stride: &stride,
        dilation: &dilation,
        groups: convolution.as_ref().and_then(|c| c.integer("group_count")).unwrap_or(1),
    };
    let geometry = descriptors.geometry()?;
    let rank = geometry.axes().len();
    for (name, list) in [("pad", &pad), ("filter_stride", &stride), ("dilation", &dilation)] {
        if list.len() > rank {
            let cause = format!("`{name}` has {} entries for {rank} spatial axes", list.len());
            return Err(Refusal::Damaged(cause));
        }
    }
    changes.extend(tensors::negative_padding(&geometry));

    let (direction, selector) = algorithm(config)?.unwrap_or_else(|| {
        changes.push("no algorithm is named: taking every forward one".to_owned());
        (Direction::Fwd, Selector::Legacy)
    });
    let mut draft = CaseDraft::new(direction, geometry, DataType::F32, Layout::Nchw);
    if input.word("data_type")?.is_none() {
        changes.push("`input` has no `data_type`: taking DATA_FLOAT".to_owned());
    }
    draft.input = storage(&input, &draft.input)?;
    draft.filter = storage(&filter, &Storage::new(draft.input.data_type, Layout::Nchw))?;
    draft.output = output.as_ref().map_or(Ok(draft.input.clone()), |o| storage(o, &draft.input))?;
    let tensors = [(Role::Input, Some(&input)), (Role::Output, output.as_ref())];
    for (role, tensor) in tensors.into_iter().chain([(Role::Filter, Some(&filter))]) {
        let strides = tensor.map(|tensor| tensor.integers("stride")).unwrap_or_default();
        if !strides.is_empty() {
            tensors::set_strides(&mut draft, role, &strides)?;
        }
    }

    draft.compute = match word("compute_mode")? {
        Some(name) => element(&name)?.0,
        None => {
            let compute = draft.input.data_type.default_compute();
            changes.push(format!("there is no `compute_mode`: taking {compute}"));
            compute
        }
    };
    let is_correlation = word("mode")?.is_some_and(|mode| mode == "CROSS_CORRELATION");
    draft.mode = if is_correlation { Mode::Xcorr } else { Mode::Conv };
    draft.math = match word("math_type")?.as_deref() {
        Some("TENSOR_OP_MATH") => Math::Tensor,
        Some("TENSOR_OP_MATH_ALLOW_CONVERSION") => Math::Convert,
        Some("FMA_MATH") => Math::Fma,
        _ => Math::Default,
    };
    draft.alpha = Real(1.0 - config.real("one_minus_alpha").unwrap_or(0.0));
    draft.beta = Real(config.real("beta").unwrap_or(0.0));
    draft.values = values;

    let case = Case::new(draft)?;
    tensors::check_output(&case, &output.map(|o| o.integers("dimension")).unwrap_or_default())?;
    let mut found = Found::new(case, vec![direction]);
    found.settings.algo = vec![selector];
    let limit = config.integer("workspace_limit").map(|limit| tensors::within("a limit", limit));
    found.settings.workspace = limit.transpose()?.map(Bytes);
    Ok(found)
}

/// A tensor's type and layout; `default` gives those that it lacks.
fn storage(tensor: &Message, default: &Storage) -> Result<Storage, Refusal> {
    let inherited = Some(default.layout).filter(|layout| layout.vector_width() > 1);
    let (data_type, vectors) = match tensor.word("data_type")? {
        Some(name) => element(&name)?,
        None => (default.data_type, inherited),
    };
    let layout = match (tensor.word("format")?.as_deref(), vectors) {
        (None | Some("TENSOR_NCHW_VECT_C"), Some(layout)) => layout,
        (Some("TENSOR_NCHW"), None) => Layout::Nchw,
        (Some("TENSOR_NHWC"), None) => Layout::Nhwc,
        (None, None) if inherited.is_none() => default.layout,
        (None, None) => Layout::Nchw,
        (Some(_), _) => {
            let cause = "TENSOR_NCHW_VECT_C and a vector type such as DATA_INT8x4 need each other";
            return Err(Refusal::Foreign(cause.to_owned()));
        }
    };
    Ok(Storage::new(data_type, layout))
}

/// The element of one of cuDNN's types, and the layout of a vector type.
fn element(name: &str) -> Result<(DataType, Option<Layout>), Refusal> {
    match name {
        "DATA_INT8x4" => Ok((DataType::I8, Some(Layout::Vect4))),
        "DATA_INT8x32" => Ok((DataType::I8, Some(Layout::Vect32))),
        _ => Ok((tensors::cudnn_type(name)?, None)),
    }
}

fn algorithm(config: &Message) -> Result<Option<(Direction, Selector)>, Refusal> {
    for field in ["fwd_algo", "bwd_data_algo", "bwd_filter_algo", "all_algos", "find_algo"] {
        let Some(word) = config.word(field)? else { continue };
        let word = word.trim_start_matches("CONVOLUTION_");
        let (direction, name) = word.split_once("_ALGO_").unwrap_or((word, ""));
        let named = NamedAlgo::from_word(name).or(NamedAlgo::from_word(&format!("algo_{name}")));
        let selector = match named {
            Some(named) => Selector::One(Algo::Named(named)),
            None if field == "find_algo" => Selector::Fastest,
            None => Selector::Legacy,
        };
        return Ok(Direction::from_word(direction).map(|direction| (direction, selector)));
    }
    Ok(None)
}
