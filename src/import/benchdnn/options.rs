//! The options of benchdnn, which last until `--reset`.

use super::post_ops::PostOps;
use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};

use crate::{
    conv::{Case, CaseDraft, DataType, Direction, Keyword, Layout, fusion::Fusion},
    import::{
        findings::{Location, Refusal, cited},
        sheet::Found,
        tensors,
    },
};

/// The options that only say how benchdnn runs, times or prints.
const HARMLESS: &str = "allow-enum-tags-only attr-scratchpad canonical cold-cache ctx-exe ctx-init \
    engine fast-ref fast-ref-gpu fix-times-per-prb global-impl global-skip-impl impl \
    max-ms-per-prb mem-check memory-kind mode mode-modifier perf-template skip-impl verbose";

/// The operations other than `--conv`.
const DRIVERS: &str = "binary bnorm brgemm concat deconv eltwise gnorm graph ip lnorm lrn matmul \
    pool prelu reduction reorder resampling rnn shuffle softmax sum zeropad";

/// The values in one comma list.
const LIST: usize = 64;
/// The lost options that may be in force at once.
const LOST: usize = 32;

/// The types of the input, the filter and the output, or why a spec cannot have them.
pub(super) type Types = Result<[DataType; 3], Refusal>;

pub(super) struct Options {
    /// Each with whether its name asks for a bias.
    directions: Vec<(Direction, bool)>,
    /// Whether `--bia-dt` asks for one.
    biases: Vec<bool>,
    post_ops: Vec<PostOps>,
    pub types: Vec<Types>,
    /// 0 stands for the problem's own.
    pub batches: Vec<i128>,
    /// Of the input, the filter and the output; `None` is `any`.
    pub layouts: [Vec<Option<Layout>>; 3],
    /// The operation, when it is not the convolution.
    pub driver: Option<String>,
    /// By option, what each problem loses and where that was asked for.
    pub lost: BTreeMap<String, (Location, String)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            directions: vec![(Direction::Fwd, true)],
            biases: vec![false],
            post_ops: vec![PostOps::NONE],
            types: vec![Ok([DataType::F32; 3])],
            batches: vec![0],
            layouts: [vec![None], vec![None], vec![None]],
            driver: None,
            lost: BTreeMap::new(),
        }
    }
}

impl Options {
    /// Applies `--name=value`. An empty value is the default.
    pub fn set(&mut self, name: &str, value: &str, place: &Location) -> Result<(), Refusal> {
        let is_in = |names: &str| names.split(' ').any(|known| known == name);
        let mut loss = None;
        match name {
            "reset" => *self = Self { driver: self.driver.take(), ..Self::default() },
            "conv" => self.driver = None,
            _ if is_in(DRIVERS) => self.driver = Some(name.to_owned()),
            // Other operations give the same options other values.
            _ if is_in(HARMLESS) || self.driver.is_some() => {}
            "dir" => {
                self.directions = list(name, value, direction)?;
                let is_lost = self.directions.contains(&(Direction::Wgrad, true));
                loss = is_lost.then(|| "the bias's gradient of BWD_WB is dropped".to_owned());
            }
            "bia-dt" => self.biases = list(name, value, |kind| Ok(!["", "undef"].contains(&kind)))?,
            "attr-post-ops" => {
                self.post_ops = list(name, value, |chain| Ok(PostOps::parse(chain).0))?;
                let rest =
                    value.split(',').flat_map(|chain| PostOps::parse(chain).1).unique().join("+");
                loss =
                    (!rest.is_empty()).then(|| format!("the post-op {} is dropped", cited(&rest)));
            }
            "dt" | "cfg" => self.types = list(name, value, types)?,
            "mb" => self.batches = list(name, value, batch)?,
            "stag" | "wtag" | "dtag" => {
                let tensor = "swd".find(&name[..1]).unwrap_or_default();
                self.layouts[tensor] = list(name, value, |tag| Ok(layout(tag)))?;
                let unknown = |tag: &&str| !["", "any"].contains(tag) && layout(tag).is_none();
                let tag = value.split(',').find(unknown);
                loss = tag.map(|tag| format!("the layout {} is taken as `any`", cited(tag)));
            }
            _ if value.is_empty() && self.lost.contains_key(name) => {}
            _ if value.is_empty() && name.starts_with("attr-") => {}
            "alg" if ["", "direct", "auto"].contains(&value.to_lowercase().as_str()) => {}

            _ => loss = Some(format!("{} is dropped", cited(&format!("--{name}={value}")))),
        }
        match loss {
            Some(loss) => _ = self.lost.insert(name.to_owned(), (place.clone(), loss)),
            None => _ = self.lost.remove(name),
        }
        if self.lost.len() > LOST {
            return Err(Refusal::Damaged(format!("more than {LOST} unknown options are in force")));
        }
        Ok(())
    }

    /// How many tests each problem gives, at most.
    pub fn variants(&self) -> usize {
        let lists = [self.types.len(), self.batches.len(), self.biases.len(), self.post_ops.len()];
        lists.into_iter().chain(self.layouts.iter().map(Vec::len)).product()
    }

    /// The tests of a problem. Only the forward direction has a bias and post-ops.
    pub fn tests(&self, plain: &Case) -> Result<Vec<Found>, Refusal> {
        let forward = self.directions.iter().filter(|it| it.0 == Direction::Fwd).map(|it| it.1);
        let biases = iproduct!(forward, &self.biases)
            .map(|(named, typed)| named || *typed)
            .unique()
            .collect_vec();
        let (mut tests, mut unstepped) = (
            Vec::new(),
            self.directions.iter().map(|it| it.0).filter(|it| *it != Direction::Fwd).collect_vec(),
        );
        for (&bias, post_ops) in iproduct!(&biases, &self.post_ops) {
            if !bias && *post_ops == PostOps::NONE {
                unstepped.push(Direction::Fwd);
            } else {
                let draft = CaseDraft { fusion: Fusion { bias, ..Fusion::NONE }, ..plain.draft() };
                tests.extend(Found::split(
                    plain.clone(),
                    vec![Direction::Fwd],
                    post_ops.add_to(draft),
                )?);
            }
        }
        tests.splice(..0, (!unstepped.is_empty()).then(|| Found::new(plain.clone(), unstepped)));
        Ok(tests)
    }

    /// Every choice of layouts. `any` follows the first tensor that has one.
    pub fn layout_choices(&self) -> Vec<[Layout; 3]> {
        let [inputs, filters, outputs] = &self.layouts;
        let choices = iproduct!(inputs, filters, outputs).map(|(&input, &filter, &output)| {
            let any = input.or(output).or(filter).unwrap_or(Layout::Nchw);
            [input, filter, output].map(|layout| layout.unwrap_or(any))
        });
        choices.unique().collect()
    }
}

/// The distinct values of a comma list.
fn list<T: PartialEq>(
    name: &str,
    text: &str,
    parse: impl Fn(&str) -> Result<T, Refusal>,
) -> Result<Vec<T>, Refusal> {
    let mut values = Vec::new();
    for value in text.split(',').map(parse) {
        let value = value?;
        if !values.contains(&value) {
            values.push(value);
        }
        if values.len() > LIST {
            return Err(Refusal::Damaged(format!("`--{name}` is past the limit of {LIST} values")));
        }
    }
    Ok(values)
}

/// A direction, and whether it has a bias.
fn direction(text: &str) -> Result<(Direction, bool), Refusal> {
    match text.to_ascii_uppercase().as_str() {
        "" | "FWD_B" => Ok((Direction::Fwd, true)),
        "FWD_D" | "FWD_I" => Ok((Direction::Fwd, false)),
        "BWD_D" => Ok((Direction::Dgrad, false)),
        "BWD_W" => Ok((Direction::Wgrad, false)),
        "BWD_WB" => Ok((Direction::Wgrad, true)),
        _ => Err(Refusal::Damaged(format!(
            "`--dir` is {}, but takes FWD_B, FWD_D, FWD_I, BWD_D, BWD_W or BWD_WB",
            cited(text)
        ))),
    }
}

fn batch(text: &str) -> Result<i128, Refusal> {
    if text.is_empty() { Ok(0) } else { tensors::integer("`--mb`", text) }
}

/// One type or three, which the older `--cfg` runs together as in `bf16bf16f32`.
fn types(text: &str) -> Result<Types, Refusal> {
    let mut names: Vec<_> = text.split(':').collect();
    if let [only] = names[..] {
        let parts: Vec<_> = only.split_inclusive(['2', '4', '6', '8']).collect();
        if parts.len() == 3 && !only.contains('_') {
            names = parts;
        }
    }
    let named = |name: &str| DataType::from_word(name).ok_or_else(|| tensors::unknown_type(name));
    Ok(match names[..] {
        [""] => Ok([DataType::F32; 3]),
        [all] => named(all).map(|data_type| [data_type; 3]),
        [x, w, y] => named(x).and_then(|x| Ok([x, named(w)?, named(y)?])),
        _ => {
            let cause = format!("{} is neither one type nor `src:wei:dst`", cited(text));
            return Err(Refusal::Damaged(cause));
        }
    })
}

fn layout(tag: &str) -> Option<Layout> {
    match tag.trim_start_matches('g') {
        "abx" | "abc" | "abcd" | "abcde" | "oiw" | "oihw" | "oidhw" => Some(Layout::Nchw),
        "axb" | "acb" | "acdb" | "acdeb" | "owi" | "ohwi" | "odhwi" => Some(Layout::Nhwc),
        _ => Layout::from_word(tag),
    }
}
