//! What people write who come from a framework: it is read as meant, put right, or warned of.

use convspec::compiler::{Program, Source, format, warnings};

use crate::{SHAPES, common::Sandbox, graph, names, report};

#[track_caller]
fn assert_hints(text: &str, hint: &str, not: &str) {
    let report = report(text);
    assert!(report.contains(hint) && !report.contains(not), "{report}");
}

fn warned(text: &str) -> Vec<String> {
    let found = warnings(&Program::inline(format!("{SHAPES}  {text}")));
    found.iter().flat_map(|found| found.messages()).map(str::to_owned).collect()
}

#[test]
fn a_number_that_is_too_large_is_blamed_on_its_own_key() {
    let others = "residual = 1\n\n\n\ninput = 1x1x4  filter = 1x1x1\n\n\n\n";
    assert_hints(
        &format!("{others}activation = leaky_relu(1e300)"),
        "leaky_relu(1e300)",
        "residual = 1",
    );
}

#[test]
fn a_transposed_layer_is_not_told_to_add_groups() {
    let layer = "input=2x64x8x8x8 filter=64x32x2x2x2 stride=2";
    assert_hints(&format!("dir=dgrad {layer}"), "write `transposed = true`", "groups = 2");
    assert_hints(layer, "write `transposed = true`", "dir = fwd");
    assert_eq!(names(&format!("transposed=true {layer}")).len(), 1);
}

#[test]
fn shapes_in_another_order_are_put_right() {
    let stem = "input = 8x3x224x224  filter = 64x3x7x7";
    for (written, meant) in [
        ("layout=nhwc input=8x224x224x3 filter=7x7x3x64", stem),
        ("input=8x224x224x3 filter=64x7x7x3", stem),
        ("input=8x224x224x3 filter=64x3x7x7", stem),
        ("input=8x3x224x224 filter=7x7x3x64", stem),
        ("input=8x224x224x3 filter=[64, _, 7, 7]", "input = 8x3x224x224  filter = [64, _, 7, 7]"),
        ("input=1x56x56x32 filter=3x3x1x32 groups=32", "input = 1x32x56x56  filter = 32x1x3x3"),
        ("input=8x35x35x64 filter=1x7x64x96", "input = 8x64x35x35  filter = 96x64x1x7"),
        ("input=8x1024x16 filter=3x16x32", "input = 8x16x1024  filter = 32x16x3"),
        ("input=2x8x16x16x4 filter=3x3x3x4x32", "input = 2x4x8x16x16  filter = 32x4x3x3x3"),
    ] {
        assert_hints(written, &format!("write `{meant}`"), "add `groups");
        assert_hints(written, "always N, C, spatial", "transposed");
    }
}

#[test]
fn a_layer_that_only_lacks_its_groups_is_not_reordered() {
    assert_hints("layout=nhwc input=1x64x32x32 filter=16x32x3x3", "add `groups = 2`", "spatial");
    assert_hints("input=1x32x56x56 filter=32x1x3x3", "add `groups = 32`", "spatial");
    assert_hints("input=1x8x4 filter=2x4x3", "add `groups = 2`", "spatial");
}

#[test]
fn a_key_that_we_lack_gets_the_nearest_that_we_have() {
    for (setting, nearest) in [
        ("deterministic = true", "no setting; the nearest is `repeat = 3`"),
        ("kernel_size = 3", "no setting; the nearest is `filter"),
        ("allow_tf32 = false", "no setting; the nearest is `math`"),
        ("workspace_limit = 1GiB", "no setting; the nearest is `workspace`"),
        ("dilations = 2", "did you mean `dilation`?"),
    ] {
        assert_hints(&format!("{SHAPES}  {setting}"), nearest, "`let");
    }
    assert_hints("input = [n, 4, 8]  filter = 4x4x3  n = 8", "write `let n = ...`", "nearest");
}

#[test]
fn a_let_that_nothing_names_is_warned_of() {
    for unused in [
        "let s = 2",
        "test a { let s = 2 }  test b { let s = 1  stride = s }",
        "preset p { let s = 2 }  with p",
        "let s = 2  # stride = s",
    ] {
        assert_eq!(warned(unused), ["`s` is never used"], "{unused}");
    }
    for used in [
        "let s = 2  suite a { test b { stride = [1, max(1, -s)] } }",
        "stride = s  test a { let s = 2 }",
        "preset p { stride = s }  test a { let s = 2  with p }",
        "preset p { let s = 2 }  test a { with p  where s > 1 }",
        "let s = 90  skip = \"why\" when sm < s",
        "let s = 2  stride = 1  pad = ",
    ] {
        assert_eq!(warned(used), [""; 0], "{used}");
    }
}

#[test]
fn the_commands_print_warnings_and_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("a.conv", format!("{SHAPES}\nlet strdie = 2\n"));
    for command in [&["check"][..], &["list"], &["plan"], &["run", "--device", "cpu"]] {
        let ran = sandbox.run(&[command, &["a.conv"]].concat()).exits(0);
        assert!(ran.stderr.starts_with("warning: `strdie` is never used"), "{ran:?}");
        assert!(!ran.stdout.contains("strdie"), "{ran:?}");
        ran.says("a.conv:2:5").says("did you mean `stride = ...`?");
    }
    let set = |setting| sandbox.run(&["check", "a.conv", "--set", setting]).exits(0);
    assert_eq!(set("stride = strdie").stderr, "");
    set("let bias = true").says("did you mean `bias = ...`?").says("found 2 warnings");
}

#[test]
fn a_use_that_drops_settings_or_brings_nothing_is_warned_of() {
    let sandbox = Sandbox::new();
    let check = |used: &str| {
        sandbox.write("house.conv", used);
        sandbox.run(&["check", "-e", &format!("use \"house.conv\"  {SHAPES}")]).exits(0)
    };
    for dropped in ["type = f16", "where flops < 1", "preset p {}  with p"] {
        check(dropped).says("the settings of house.conv are dropped").says("house.conv:1:");
    }
    check("test t { input = 1x1x1  filter = 1x1x1 }").says("has no preset or `let` to use");
    assert_eq!(check("let spare = 1  preset p { type = f16 }").stderr, "");
}

#[test]
fn no_shipped_spec_has_a_warning() {
    let paths = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/specs/**/*.conv")).unwrap();
    let paths: Vec<_> = paths.map(Result::unwrap).collect();
    assert!(paths.len() > 10);
    for path in paths {
        let source = Source::new(path.to_string_lossy(), std::fs::read_to_string(&path).unwrap());
        let mut program = Program { sources: vec![source], ..Program::default() };
        program.read_used();
        assert_eq!(warnings(&program).map(|found| found.render(false)), None);
    }
}

#[test]
fn tuples_are_shapes() {
    let tuples = "input=(2, 4, 8, 8) filter=(6,_,3,3,) stride=(2,1) | (3,) padding=(1, 0 | 1)";
    let lists = format!("{SHAPES}  stride = 2x1 | 3  pad = [1, 0 | 1]");
    assert_eq!(names(tuples), names(&lists));
    assert_eq!(names(&format(tuples).unwrap()), names(&lists));
}

#[test]
fn engines_are_read_as_cudnn_prints_them() {
    let algo =
        |text: &str| graph(&format!("test t {{ {SHAPES} {text}}}")).cases[0].settings.clone();
    for (written, plain) in [
        ("eng20{k2=6,k3=0}", "engine(20, k2=6, k3=0)"),
        ("eng20{k2=6, k3=-1}", "engine(20, k2=6, k3=-1)"),
        ("eng20_k2=6_k3=0", "engine(20, k2=6, k3=0)"),
        ("eng1{} | fft", "engine(1) | fft"),
    ] {
        assert_eq!(algo(&format!("algo={written}")), algo(&format!("algo={plain}")));
        assert_eq!(format(&format!("algo={written}")).unwrap(), format!("algo = {plain}\n"));
    }
    assert_eq!(algo("algo = eng20"), algo("algo = engine(20)"));
    assert_eq!(algo("let eng20 = fft  algo = eng20"), algo("algo = fft"));
    assert_eq!(names(&format!("test eng1{{}}  {SHAPES}")).len(), 1);
}

#[test]
fn a_shape_with_a_name_in_it_is_shown_as_its_list() {
    for (written, list) in [
        ("input=nx8x8x8", "[n, 8, 8, 8]"),
        ("input=2xcx8x8", "[2, c, 8, 8]"),
        ("input=NxCxHxW", "[N, C, H, W]"),
        ("input=1x8x8x8 let s = 2 stride=sxs", "[s, s]"),
        ("input=1x8x8x8 pad=px1", "[p, 1]"),
    ] {
        assert_hints(&format!("filter=8x8x3x3 {written}"), &format!("`{list}`"), "`let");
    }
    assert_hints("filter=8x8x3x3 input=mixed", "`let mixed = ...`", "list");
}

#[test]
fn tf32_is_explained_wherever_it_is_written() {
    for setting in ["math=tf32", "type=TF32", "compute=tf32"] {
        let allowed = "`default`, `tensor` and `convert` allow TF32, and `fma` forbids it";
        assert_hints(&format!("{SHAPES}  {setting}"), allowed, "did you mean");
    }
}
