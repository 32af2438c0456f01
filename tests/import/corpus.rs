//! The other tools' own files, from the folder that `CONVSPEC_CORPUS` names. It holds the folders
//! `benchdnn`, `miopen`, `pastes` and `textproto`. What each file should give is worked out here afresh.

use std::{
    collections::{HashMap, HashSet},
    env, fs,
    path::Path,
};

use convspec::{
    conv::{Axis, Case, Role},
    import::{self, Imported, Loss},
};

use crate::support::{cases, compiled};

/// A file's path and text, its import, and the cases of each test.
fn each_file(folder: &str, check: impl Fn(&Path, &str, &Imported, &[Vec<Case>])) {
    let corpus = env::var_os("CONVSPEC_CORPUS").expect("CONVSPEC_CORPUS names no folder");
    let files: Vec<_> = fs::read_dir(Path::new(&corpus).join(folder)).unwrap().collect();
    assert!(!files.is_empty());
    for path in files.into_iter().map(|file| file.unwrap().path()) {
        println!("{}", path.display());
        let text = fs::read_to_string(&path).unwrap();
        assert!(import::recognise(&text).is_some());
        let imported = import::convert(path.to_str().unwrap(), &text).unwrap();
        let graph = compiled(&imported.spec);
        let mut tests = vec![Vec::new(); graph.tests.len()];
        for entry in &graph.entries {
            tests[entry.test as usize].push(graph.cases[entry.case.0 as usize].case.clone());
        }
        check(&path, &text, &imported, &tests);
    }
}

fn uncommented(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(|line| line.split('#').next().unwrap().trim()).filter(|line| !line.is_empty())
}

/// The problems of a benchdnn file, each with its number of directions.
fn problems(path: &Path, directions: &mut usize) -> Vec<(String, usize)> {
    let mut found = Vec::new();
    for token in uncommented(&fs::read_to_string(path).unwrap()).flat_map(str::split_whitespace) {
        match token.split_once('=') {
            Some(("--batch", name)) => {
                found.extend(problems(&path.with_file_name(name), directions))
            }
            Some(("--dir", list)) => *directions = list.split(',').count(),
            _ if token.starts_with("--") => {}
            _ => found.push((token.to_owned(), *directions)),
        }
    }
    found
}

#[test]
#[ignore = "needs CONVSPEC_CORPUS"]
fn every_number_of_every_benchdnn_problem_arrives() {
    each_file("benchdnn", |path, _, imported, tests| {
        let problems = problems(path, &mut 1);
        let mut all = tests.iter().flatten();
        let mut cropped = 0;
        for (problem, directions) in &problems {
            let cases = Vec::from_iter(all.by_ref().take(*directions));
            assert_eq!(cases.len(), *directions, "{problem}");
            let geometry = cases[0].geometry;
            let text = problem.split('n').next().unwrap().replace('_', "");
            let keys = text.split(char::is_numeric).filter(|key| !key.is_empty());
            let numbers = text.split(char::is_alphabetic).filter_map(|n| n.parse::<u64>().ok());
            for (key, number) in keys.zip(numbers) {
                let axis = || geometry.three_axes()["dhw".find(&key[1..]).unwrap()];
                let actual = match (key, &key[..1]) {
                    ("g", _) => geometry.groups,
                    ("mb", _) => geometry.batch,
                    ("ic", _) => geometry.in_channels,
                    ("oc", _) => geometry.out_channels,
                    (_, "i") => axis().input,
                    (_, "o") => axis().output(),
                    (_, "k") => axis().filter,
                    (_, "s") => axis().stride.into(),
                    (_, "p") => axis().pad.try_into().unwrap(),
                    _ => u64::from(axis().dilation) - 1,
                };
                assert_eq!(actual, number, "{key} of {problem}");
            }
            let is_negative = |axis: &Axis| axis.pad.min(axis.pad_end) < 0;
            cropped += usize::from(geometry.axes().iter().any(is_negative));
        }
        assert_eq!(all.next(), None);
        let warned = |about: &str| -> usize {
            let warnings = imported.warnings.iter().filter(|w| w.message.contains(about));
            warnings.map(|warning| warning.count).sum()
        };
        assert_eq!(warned("needs negative padding"), cropped);
    });
}

#[test]
#[ignore = "needs CONVSPEC_CORPUS"]
fn every_paste_gives_its_cases() {
    let corpus = env::var("CONVSPEC_CORPUS").expect("CONVSPEC_CORPUS names no folder");
    let pastes = Vec::from_iter(glob::glob(&format!("{corpus}/pastes/*.txt")).unwrap().flatten());
    assert!(!pastes.is_empty());
    for path in pastes {
        let [text, expected] =
            ["txt", "expect"].map(|it| fs::read_to_string(path.with_extension(it)).unwrap());
        assert_eq!(cases(&text), Vec::from_iter(expected.lines()), "{}", path.display());
    }
}

#[test]
#[ignore = "needs CONVSPEC_CORPUS"]
fn every_miopen_line_arrives_or_is_warned_about() {
    each_file("miopen", |_, text, imported, tests| {
        let is_convolution =
            |line: &&str| line.trim_start_matches("./bin/MIOpenDriver ").starts_with("conv");
        let (mut lines, others): (Vec<_>, Vec<_>) = uncommented(text).partition(is_convolution);
        // Repeats are one test. These lines are 2-D, so the flags for depth do not tell them apart.
        let mut seen = HashSet::new();
        lines.retain(|line| {
            let words: Vec<_> = line.split_whitespace().collect();
            let is_depth = |at: usize| words[at.saturating_sub(1)].ends_with("_d");
            seen.insert(Vec::from_iter(
                (0..words.len()).filter(|&at| !is_depth(at)).map(|at| words[at]),
            ))
        });
        assert_eq!((tests.len(), imported.warnings.len()), (lines.len(), others.len()));
        assert!(imported.warnings.iter().all(|warning| warning.loss == Loss::OtherWork));
        for (line, cases) in lines.iter().zip(tests) {
            let words: Vec<_> = line.split_whitespace().collect();
            let flags: HashMap<_, _> = words.windows(2).map(|pair| (pair[0], pair[1])).collect();
            let [case] = &cases[..] else { panic!("{line}") };
            let ([h, w], sizes) =
                (<[Axis; 2]>::try_from(case.geometry.axes()).unwrap(), case.geometry);
            let numbers = [
                ("-n", "--batchsize", sizes.batch),
                ("-c", "--in_channels", sizes.in_channels),
                ("-k", "--out_channels", sizes.out_channels),
                ("-g", "--group_count", sizes.groups),
                ("-H", "--in_h", h.input),
                ("-W", "--in_w", w.input),
                ("-y", "--fil_h", h.filter),
                ("-x", "--fil_w", w.filter),
                ("-p", "--pad_h", h.pad as u64),
                ("-q", "--pad_w", w.pad_end as u64),
                ("-u", "--conv_stride_h", h.stride.into()),
                ("-v", "--conv_stride_w", w.stride.into()),
                ("-l", "--dilation_h", h.dilation.into()),
                ("-j", "--dilation_w", w.dilation.into()),
                ("-F", "--forw", 1 << case.direction as u8),
            ];
            for (short, long, number) in numbers {
                let given = flags.get(short).or(flags.get(long)).unwrap();
                assert_eq!(*given, number.to_string(), "{long} of {line}");
            }
            assert_eq!(flags["--out_layout"].to_lowercase(), case.output.layout.to_string());
        }
    });
}

#[test]
#[ignore = "needs CONVSPEC_CORPUS"]
fn every_textproto_configuration_arrives_with_its_label_and_sizes() {
    each_file("textproto", |_, text, imported, tests| {
        let starts = ["reference {", "test {", "convolution_benchmark {"];
        assert_eq!(tests.len(), uncommented(text).filter(|line| starts.contains(line)).count());
        assert_eq!(imported.warnings, []);
        for label in uncommented(text).filter_map(|line| line.strip_prefix("label: ")) {
            assert!(imported.spec.contains(label.trim_matches('"')), "{label}");
        }
        // Each configuration's `dimension`s in order, which a `test` takes from its reference.
        let mut sizes: Vec<Vec<u64>> = Vec::new();
        for line in uncommented(text) {
            if starts.contains(&line) {
                sizes.push(sizes.last().filter(|_| line == "test {").cloned().unwrap_or_default());
            } else if let Some(list) = line.strip_prefix("dimension:") {
                let numbers =
                    list.split([' ', ',', '[', ']']).filter_map(|n| n.parse::<u64>().ok());
                sizes.last_mut().unwrap().extend(numbers);
            }
        }
        for (sizes, cases) in sizes.iter().zip(tests) {
            let [case] = &cases[..] else { panic!("{sizes:?}") };
            let shapes =
                [Role::Input, Role::Filter, Role::Output].map(|role| case.shape(role).to_vec());
            assert!(*sizes == shapes.concat() || *sizes == shapes[..2].concat(), "{case}");
        }
    });
}
