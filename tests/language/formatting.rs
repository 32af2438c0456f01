//! The standard layout.

use convspec::compiler::format;

use crate::{SHAPES, common::Sandbox};

#[test]
fn spacing_is_set_and_comments_and_line_breaks_are_kept() {
    let untidy = "\n\n#top\r\nLET  c=1|3..9 BY * 2;let s=-c^2+min( 1,2, )   #why\n\n\n\
        Suite s\n{\n\n# first\n DTYPE=f16,test “a” {input=8×3X4 filter=[ 1,_,c ]} test b{}\n\
        test c { algo=engine( 1 , k2 = -4 )\ninput = [1,\n2, # two\n3\n]\nwhere !(c>1)&&input [0]≥1\nor c<2\n\n#last\n\n}}\n#end";
    let tidy = "\
#top
let c = 1 | 3..9 by *2  let s = -c^2 + min(1, 2)  #why

suite s {
  # first
  type = f16
  test \"a\" { input = 8x3x4  filter = [1, _, c] }
  test b {}
  test c {
    algo = engine(1, k2=-4)
    input = [1,
      2,  # two
      3
    ]
    where not (c > 1) and input[0] >= 1
      or c < 2

    #last
  }
}
#end
";
    assert_eq!(format(untidy).unwrap(), tidy);
    assert_eq!(format(tidy).unwrap(), tidy);
}

#[test]
fn check_lists_the_untidy_files_and_changes_none() {
    let sandbox = Sandbox::new();
    sandbox.write("specs/tidy.conv", format!("{SHAPES}\n"));
    sandbox.write("specs/untidy.conv", "pad=1");
    assert_eq!(sandbox.run(&["fmt", "--check", "specs"]).exits(1).stdout, "specs/untidy.conv\n");
    assert_eq!(sandbox.read("specs/untidy.conv"), "pad=1");
    sandbox.run(&["fmt", "specs"]).exits(0);
    assert_eq!(sandbox.read("specs/untidy.conv"), "pad = 1\n");
    sandbox.run(&["fmt", "--check", "specs"]).exits(0);
}

#[test]
fn a_file_that_would_lose_something_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.conv", "pad=[1");
    sandbox.write("latin.conv", b"pad=1 # caf\xe9");
    sandbox.write("sound.conv", "pad=1");
    sandbox
        .run(&["fmt", "."])
        .exits(2)
        .says("broken.conv:1:7")
        .says("latin.conv has bytes that are not UTF-8");
    assert_eq!(sandbox.read("broken.conv"), "pad=[1");
    assert_eq!(std::fs::read(sandbox.path("latin.conv")).unwrap(), b"pad=1 # caf\xe9");
    assert_eq!(sandbox.read("sound.conv"), "pad = 1\n");
}

#[test]
fn a_name_that_looks_like_a_shape_is_kept() {
    let spec = "preset 3X3 { filter = 1x1x3x3 }\ntest a { with 3X3  tags = 2X  input = 1X1x4x4 }\n";
    assert_eq!(format(spec).unwrap(), spec.replace("1X1", "1x1"));
}
