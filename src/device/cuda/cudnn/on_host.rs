//! Tests against a real cuDNN, of the calls that need no GPU.

use std::{env, fs, ptr, sync::Arc};

use serde_json::{Value, json};

use super::{
    api::Address,
    graph::{backend::*, candidates, engines::*},
    handle::Cudnn,
    legacy::{Descriptors, fused::FusedDescriptors},
    probes,
};
use crate::{
    compiler::parse_case,
    conv::*,
    device::library::{Refusal, Variation},
    oracle::Note,
    outcome::Heuristic,
};

/// The cuDNN that is found, which must be the release that `CONVSPEC_TEST_CUDNN` names, if any.
fn cudnn() -> Cudnn {
    let cudnn = Cudnn::load(None).unwrap();
    cudnn.check_installation().unwrap();
    let wanted = env::var("CONVSPEC_TEST_CUDNN").unwrap_or_default();
    assert!(cudnn.file.version.to_string().starts_with(&wanted), "{:?}", cudnn.file);
    cudnn
}

fn h100(cudnn: &Cudnn) -> Result<Arc<Backend>, Refusal> {
    let json = fs::read("tests/libraries/h100.json").unwrap();
    let properties = Backend::new(cudnn.api, Kind::CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)?
        .with::<u8>(Name::CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, &[&json[..], &[0]].concat())?;
    properties.finalize()
}

fn on_h100(cudnn: &Cudnn, case: &Case) -> Result<Graph, Refusal> {
    Graph::new(cudnn.api, Target::Properties(h100(cudnn)?), case)
}

/// Every direction, type and layout in one to three dimensions, grouped and with axes of size 1.
fn cases() -> Vec<Case> {
    let geometries: [(&[u64], &[u64], u64); 6] = [
        (&[100, 32, 8, 8], &[64, 32, 5, 5], 1),
        (&[3, 88, 4, 17], &[14, 44, 3, 5], 2),
        (&[2, 64, 19], &[64, 32, 3], 2),
        (&[2, 32, 5, 6, 7], &[32, 32, 1, 2, 3], 1),
        (&[1, 8, 9, 9], &[8, 1, 3, 3], 8),
        (&[1, 1, 1, 1], &[1, 1, 1, 1], 1),
    ];
    let mut drafts = Vec::new();
    for (input, filter, groups) in geometries {
        let mut geometry = Geometry::new(input, filter, groups).unwrap();
        let axis = geometry.axes_mut().last_mut().unwrap();
        (axis.pad, axis.pad_end, axis.stride, axis.dilation) = (1, 1, 3, 2);
        for &direction in Direction::ALL {
            for data_type in [DataType::F64, DataType::F32, DataType::F16, DataType::Bf16] {
                for layout in [Layout::Nchw, Layout::Nhwc] {
                    drafts.push(CaseDraft::new(direction, geometry, data_type, layout));
                }
            }
        }
        let int8 = |&layout| CaseDraft::new(Direction::Fwd, geometry, DataType::I8, layout);
        drafts.extend(Layout::ALL.iter().map(int8));

        let mut odd = CaseDraft::new(Direction::Dgrad, geometry, DataType::F16, Layout::Nchw);
        let strides = Case::new(odd.clone()).unwrap().placement(Role::Input).strides;
        odd.input.strides =
            Some(Box::new(strides.iter().map(|stride| 3 * stride).collect::<Shape>()));
        (odd.mode, odd.math, odd.beta, odd.output.offset) = (Mode::Conv, Math::Fma, Real(0.5), 1);
        drafts.push(odd);
    }
    drafts.into_iter().filter_map(|draft| Case::new(draft).ok()).collect()
}

#[test]
#[ignore = "needs cuDNN"]
fn both_apis_accept_our_descriptions_and_read_them_back() {
    let cudnn @ Cudnn { api, .. } = cudnn();
    let judge = |case: &Case| {
        on_h100(&cudnn, case)?;
        let descriptors = Descriptors::new(api, case)?;
        // cuDNN 9.14 and 9.29 fail this: cudnnGetFilter4dDescriptor counts int8x32 as 4 channels.
        if case.filter.layout != Layout::Vect32 {
            probes::read_back::descriptors(api, &descriptors, case)?;
        }
        probes::read_back::array_length(api, &descriptors)
    };
    let cases = cases();
    let failed = cases.iter().filter_map(|case| Some(format!("{case}: {:?}", judge(case).err()?)));
    let failed: Vec<String> = failed.collect();
    assert!(cases.len() > 150 && failed.is_empty(), "{}", failed.join("\n"));
}

#[test]
#[ignore = "needs cuDNN"]
fn first_choices_can_be_named_and_are_those_of_a_real_run() {
    let (cudnn, results) =
        (cudnn(), fs::read_to_string("tests/release/4365d99/gpu/results.jsonl").unwrap());
    assert_eq!(results.lines().count(), 12);
    for record in results.lines().map(|line| line.parse::<Value>().unwrap()) {
        let case = parse_case(record["name"].as_str().unwrap()).unwrap().case;
        let graph = on_h100(&cudnn, &case).unwrap();
        let (_, first) =
            candidates(&graph, &[], None, Heuristic::ALL).unwrap().swap_remove_index(0).unwrap();
        let Configuration { engine, knobs, .. } = first.proposed.unwrap();
        let named = graph.configure(engine.index, knobs.clone()).unwrap();
        assert_eq!(named.engine.notes(), engine.notes(), "{case}");
        // It ran with 9.14 on a real H100. Releases after 9.19 may choose otherwise.
        if (14..=19).contains(&cudnn.file.version.minor) {
            let mut checks = record["checks"].as_array().unwrap().iter();
            let real = checks.rfind(|check| check["chosen_by"][0] == "heuristic").unwrap();
            let ours =
                json!([Algo::Engine { index: engine.index, knobs }, engine.notes().unwrap()]);
            assert_eq!(ours, json!([real["algo"], real["notes"]]), "{case}");
        }
    }
}

#[test]
#[ignore = "needs cuDNN"]
fn knobs_are_varied_and_fma_leaves_out_tensor_cores() {
    let cudnn = cudnn();
    for (math, has_tensor_cores) in [("default", true), ("fma", false)] {
        let case = format!("layout=nhwc input=8x32x52x52 filter=64x32x3x3 math={math}");
        let graph = on_h100(&cudnn, &parse_case(&case).unwrap().case).unwrap();
        let offered = candidates(&graph, &[], Some(Variation::OfTheBest), Heuristic::ALL).unwrap();
        let of_one = offered.keys().filter(|(index, _)| *index == 1).flat_map(|(_, knobs)| knobs);
        let of_one = Vec::from_iter(of_one.map(|knob| (knob.kind, knob.value)));
        assert_eq!(of_one, [(3, 0), (3, 1), (2, 0), (2, 1), (2, 2), (2, 3), (2, 4)]);
        let mut notes =
            offered.keys().flat_map(|key| graph.engine(key.0).unwrap().notes().unwrap());
        assert_eq!(notes.any(|note| note == Note::TensorCore), has_tensor_cores);
    }
}

#[test]
#[ignore = "needs cuDNN"]
fn mode_b_has_first_choices_that_mode_a_does_not_list() {
    let cudnn = cudnn();
    let source = crate::compiler::Source::new(
        "specs/networks/wav2vec2.conv",
        include_str!("../../../../specs/networks/wav2vec2.conv"),
    );
    let mut program = crate::Program { sources: vec![source], ..Default::default() };
    program.read_used();
    let mut only_in_b = 0;
    for node in crate::compile(&program).unwrap().cases {
        let offered =
            candidates(&on_h100(&cudnn, &node.case).unwrap(), &[], None, Heuristic::ALL).unwrap();
        let first_of = |mode| offered.values().find(|offer| offer.ranks.contains(&(mode, 0)));
        assert!(first_of(Heuristic::ModeA).is_some(), "{}", node.case);
        // In 9.29, mode B has nothing for two of these cases.
        only_in_b += usize::from(first_of(Heuristic::ModeB).is_some_and(|it| it.ranks.len() == 1));
    }
    assert!(only_in_b >= 20, "{only_in_b}");
}

#[test]
#[ignore = "needs cuDNN"]
fn the_frameworks_fused_graphs_get_the_ready_engines() {
    let cudnn = cudnn();
    let floats = ["f32", "f16", "f16 layout=nhwc", "bf16 layout=nhwc", "f64"];
    let integers = ["i8 layout=nhwc", "i8 layout=nhwc output.type=f32", "i8 layout=vect4"];
    for kind in floats.into_iter().chain(integers) {
        for steps in ["", "activation=relu", "residual=0.5 residual.buffer=input alpha=2"] {
            let line = format!("input=8x64x14x14 filter=64x64x3x3 pad=1 type={kind} bias=true");
            let Ok(node) = parse_case(&format!("{line} {steps}")) else {
                assert!(kind.ends_with("output.type=f32"), "{line} {steps}");
                continue;
            };
            let case = &node.case;
            let offered =
                candidates(&on_h100(&cudnn, case).unwrap(), &[], None, Heuristic::ALL).unwrap();
            // Without a driver cuDNN compiles nothing, and has at most one engine for other graphs.
            assert!(offered.keys().any(|key| key.0 != offered.keys()[0].0), "{case}");
            assert!(FusedDescriptors::new(cudnn.api, case).unwrap().is_some());
        }
    }
}

#[test]
#[ignore = "needs cuDNN"]
fn every_graph_is_well_formed_and_has_the_engines_of_its_operation() {
    let cudnn = cudnn();
    let spec = "
        dir = fwd | dgrad  type = f16 | i8  layout = nhwc  input = 2x32x9  filter = 32x32x3
        scale = false | true  bias = false | true  residual = 0 | 1  alpha = 1 | 2
        activation = none | relu | relu6 | leaky_relu(0.2) | elu | sigmoid | tanh | gelu | silu";
    let cases = crate::compile(&crate::Program::inline(spec)).unwrap().cases;
    assert!(cases.len() == 576);
    // Each of cuDNN's patterns has its own number of engines.
    let mut counts = std::collections::BTreeMap::new();
    for case in cases.iter().map(|node| &node.case) {
        let graph = on_h100(&cudnn, case).unwrap_or_else(|why| panic!("{case}: {why}"));
        let count = graph.engine_count().unwrap();
        assert_eq!(*counts.entry(Operation::of(case)).or_insert(count), count, "{case}");
    }
    let forward = counts.iter().filter(|(operation, _)| operation.to_string().ends_with("fwd"));
    let forward: std::collections::BTreeSet<_> = forward.map(|(_, count)| count).collect();
    assert_eq!(forward.len(), 3, "{counts:?}");
}

/// The program that `record` is tested on. Executing with no handle fails, but is logged in full.
#[test]
#[ignore = "needs cuDNN"]
fn a_plan_is_built_and_its_execution_reaches_the_library() {
    let cudnn @ Cudnn { api, .. } = cudnn();
    let line = "type=bf16 layout=nhwc input=3x64x14x14 filter=32x64x3x3 stride=2 pad=1";
    let graph = on_h100(&cudnn, &parse_case(line).unwrap().case).unwrap();
    let plan = |chosen: Configuration| {
        (graph.blank(Kind::CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)?)
            .with_part(Name::CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &chosen.descriptor)?
            .with_part(Name::CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, &h100(&cudnn)?)?
            .finalize()
    };
    let offered = candidates(&graph, &[], None, &[Heuristic::ModeA]).unwrap();
    let plan = offered.into_values().find_map(|it| plan(it.proposed?).ok()).unwrap();
    let ids = [TensorName::X, TensorName::W, TensorName::Y].map(|name| name as i64);
    let pack = || {
        (graph.blank(Kind::CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)?)
            .with::<Address>(Name::CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, &[256, 512, 768])?
            .with::<i64>(Name::CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, &ids)?
            .finalize()
    };
    let pack = pack().unwrap();
    // SAFETY: both are finalised, and cuDNN refuses a null handle before it reads any address.
    let status = unsafe { (api.cudnnBackendExecute)(ptr::null_mut(), plan.raw, pack.raw) };
    assert!(api.check(status).is_err());
}
