//! Commands and scripts as people paste them, and compressed logs.

use std::io::Write;

use crate::{
    common::Sandbox,
    support::{PLAIN_LOG, cases, error, imported, places, warnings},
};

/// Each tool's command, a line of its output, and its case.
const COMMANDS: [(&str, &str, &str); 2] = [
    (
        "./bin/benchdnn --conv --dir=FWD_D mb1ic2iw5oc3kw2",
        "0:FAILED (errors:2 total:12) __REPRO: --conv --dir=FWD_D mb1ic2iw5oc3kw2",
        "dir=fwd type=f32 layout=nchw input=1x2x5 filter=3x2x2",
    ),
    (
        "./bin/MIOpenDriver conv -F 1 -n 2",
        "MIOpenDriver conv -F 1 -n 2",
        "dir=fwd type=f32 layout=nchw input=2x3x32x32 filter=32x3x3x3",
    ),
];

#[test]
fn a_command_is_found_in_any_surroundings() {
    for (command, output, case) in COMMANDS {
        let (program, arguments) = command.split_once(' ').unwrap();
        let cut = command.split_at(command.rfind(" -").unwrap());
        for text in [
            format!("$ {command}"),
            format!("(env) me@node-3:~/build$ {command} 2>&1 | tee log"),
            format!("root@3f2a:/src# {command}"),
            format!("# {command}"),
            format!("export LEVEL=5\nVERBOSE=1 OTHER=\"a b\" {command}"),
            format!("{program} \\\n  {arguments}"),
            format!("Running `{command}` fails, though benchdnn and MIOpenDriver are built."),
            format!("It fails:\n```sh\ncd build && make -j8\n{command}\n```\nAny idea?"),
            format!("```\n{arguments}\n```"),
            format!("[root@host build]# {command}"),
            format!("(base) root@host:/work# {command}"),
            format!("$ {program} \\\n> {arguments}"),
            format!("$ {} \\\n> {}", cut.0, cut.1),
            format!("$ {}\n  {}", cut.0, cut.1),
            format!("$BIN {arguments}"),
            format!("| command | time |\n|--|--|\n| {arguments} | 3 |"),
            format!("$ {command}\n[  3][DST][0:0:1] exp: 9 got: 8\n{output}\ntests:1 passed:0"),
        ] {
            assert_eq!((cases(&text), warnings(&text)), (vec![case.to_owned()], vec![]), "{text}");
        }
    }
}

#[test]
fn no_convolution_is_passed_over_beside_a_command_that_names_its_program() {
    for (text, count, gaps) in [
        ("MIOpenDriver conv -F 1 -n 2\n$DRIVER conv -F 1 -n 3\n- conv -F 1 -n 4", 3, 0),
        ("MIOpenDriver conv -F 1\nMIOpenDriver --version\nmake MIOpenDriver -j 8", 1, 0),
        ("MIOpenDriver conv -F 1\nMIOpenDriver CAInferfp16 -n 2", 1, 1),
        ("benchdnn --dir=BWD_D ic1oc1iw4kw1\nrun: --conv --dir=\"BWD_D\" ic2oc1iw4kw1", 2, 0),
        ("benchdnn --deconv ic1oc1iw4kw1\nbenchdnn --conv ic1oc1iw4kw1", 1, 1),
        ("benchdnn --batch=absent\n0:FAILED __REPRO: --conv ic1oc1iw4kw1", 1, 1),
    ] {
        let imported = imported(text);
        let found =
            (imported.tests, imported.spec.matches("gap = ").count(), imported.warnings.len());
        assert_eq!(found, (count, gaps, gaps), "{text}");
    }
}

#[test]
fn each_command_of_benchdnn_starts_from_the_defaults() {
    let text = "$ benchdnn --conv --dt=f16 --dir=BWD_D ic1oc1iw4kw1n\"a\"\n$ benchdnn --conv --dir=BWD_W ic1oc1iw4kw1n\"b\"";
    assert!(cases(text)[1].starts_with("dir=wgrad type=f32"));
    assert_eq!(places(text), ["a:1", "b:2"]);
    assert!(
        cases(&format!("{text}\nic1oc1iw5kw1"))[2]
            .starts_with("dir=wgrad type=f32 layout=nchw input=2x1x5")
    );
}

#[track_caller]
fn steps(text: &str) -> Vec<String> {
    let of = |case: String| {
        case.split(' ')
            .enumerate()
            .filter(|(at, _)| !(1..5).contains(at))
            .map(|it| it.1)
            .collect::<Vec<_>>()
            .join(" ")
    };
    cases(text).into_iter().map(of).collect()
}

#[test]
fn the_steps_of_benchdnn_are_kept_for_the_forward_direction() {
    for (options, expected) in [
        ("", &["dir=fwd bias=true"][..]),
        ("--dir=FWD_B,BWD_D", &["dir=dgrad", "dir=fwd bias=true"]),
        ("--dir=FWD_I --bia-dt=f32", &["dir=fwd bias=true"]),
        ("--dir=FWD_D --attr-post-ops=sum:0.5", &["dir=fwd beta=0.5"]),
        ("--dir=FWD_D --attr-post-ops=,relu", &["dir=fwd", "dir=fwd activation=relu"]),
        ("--dir=FWD_D --attr-post-ops=relu:0.25", &["dir=fwd activation=leaky_relu(0.25)"]),
        (
            "--attr-post-ops=sum+relu",
            &["dir=fwd residual=1 residual.buffer=output bias=true activation=relu"],
        ),
    ] {
        let text = format!("{options} ic1oc1iw4kw1");
        assert_eq!(steps(&text), expected, "{options}");
        assert!(warnings(&text).is_empty(), "{options}");
    }
    assert_eq!(
        warnings("--attr-post-ops=relu+sum ic1oc1iw4kw1"),
        ["in:1: the post-op `sum` is dropped"]
    );
}

#[test]
fn the_steps_of_miopen_are_kept() {
    for (command, expected) in [
        ("conv -b 1 -F 3", &["dir=dgrad", "dir=fwd bias=true"][..]),
        ("CBAInferfp16 -F 4", &["dir=fwd bias=true activation=relu"]),
        ("CBAInfer -F 5 -m 8 -A 0.5", &["dir=fwd activation=leaky_relu(0.5)"]),
        ("CBAInfer -F 3 -M 1", &["dir=fwd scale=true bias=true"]),
    ] {
        assert_eq!(steps(command), expected, "{command}");
    }
    assert_eq!(warnings("CBAInfer -F 1"), ["in:1: a normalisation of each element is dropped"]);
    assert!(error("CBAInfer -F 2").contains("has no convolution"));
}

#[test]
fn the_script_of_pytorch_is_read_and_no_other() {
    let script = "torch.backends.cudnn.allow_tf32 = False
data = torch.randn([2, 4, 7, 9], dtype=torch.float, device='cuda', requires_grad=True).to(memory_format=torch.channels_last)
net = torch.nn.Conv2d(4, 6, kernel_size=[3, 1], padding=[1, 0], stride=[2, 1], dilation=[1, 1], groups=2)";
    let rest =
        "type=f32 layout=nhwc input=2x4x7x9 filter=6x2x3x1 stride=2x1 pad=1x0 groups=2 math=fma";
    assert_eq!(cases(script), ["fwd", "dgrad", "wgrad"].map(|dir| format!("dir={dir} {rest}")));
    assert!(error(script.lines().last().unwrap()).contains("lacks `data = "));
    assert_eq!(
        cases(&format!("{script}\nConvolutionParams\n  data_type = CUDNN_DATA_FLOAT")),
        cases(script)
    );
    assert!(cases(&script.replace("torch.float", "torch.unsupported"))[0].contains("type=bf16"));
    assert_eq!(warnings(&format!("torch.backends.cudnn.deterministic = True\n{script}")).len(), 1);
    assert!(error(&script.replace("Conv2d", "ConvTranspose2d")).contains("convspec verify"));
    let sandbox = Sandbox::new();
    sandbox.write("train.py", "import torch\nnet = torch.nn.Conv2d(3, 8, 3)\n");
    for command in ["import", "list"] {
        sandbox.run(&[command, "train.py"]).exits(2).says("convspec verify -- ");
    }
}

#[test]
fn a_compressed_log_reads_as_the_plain_one_unless_it_is_cut() {
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let (start, end) = PLAIN_LOG.split_at(PLAIN_LOG.len() / 2);
    let sandbox = Sandbox::new();
    for packed in
        [[gzip(start), gzip(end)].concat(), include_bytes!("samples/plain.log.xz").to_vec()]
    {
        sandbox.write("log", PLAIN_LOG);
        let plain = sandbox.run(&["import", "log"]).exits(0).stdout;
        sandbox.write("log", &packed);
        assert_eq!(sandbox.run(&["import", "log"]).exits(0).stdout, plain);
        sandbox.write("log", &packed[..packed.len() - 30]);
        sandbox.run(&["import", "log"]).exits(2).says("The archive is cut short");
    }
}
