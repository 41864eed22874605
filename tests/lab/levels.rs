//! `hatch check --level`.

use crate::folder::Folder;

#[test]
fn each_level_lacks_what_a_later_one_brings() {
    let folder = Folder::of(&[]);
    for (program, lacking, having, syntax) in [
        ("isint(1)", "auklet", "bluebird", "`isint`"),
        ("print(1 < 2)", "bluebird", "cardinal", "`print`"),
        ("def f() 1 end f()", "cardinal", "dove", "`def` with parentheses"),
        ("def f(x) x end f(1)", "falcon", "eagle", "calls with parentheses"),
        ("(1, 2)", "dove", "eagle", "tuples"),
        ("def f x = x end 1", "eagle", "falcon", "curried `def`"),
        ("fun x -> (x[0] := 1)", "falcon,gull", "finch,gull", "`fun`"),
        ("(1, 2)[0] := 3", "hoopoe", "gull", "`:=`"),
        ("def f c = send(c, 2) end 1", "gull", "lorikeet", "`send`"),
        ("-1", "lorikeet", "hatch", "unary `-`"),
        ("{a: input() / 2}", "finch", "hatch", "records"),
    ] {
        folder.write("a.bird", program);
        let headline = format!("level {lacking} has no {syntax}");
        folder.says(1, &format!("hatch check --level {lacking} a.bird"), &[&headline]);
        assert_eq!(folder.run(0, &format!("hatch check --level {having} a.bird")), "");
    }
}

#[test]
fn other_mistakes_are_reported_too() {
    let folder = Folder::of(&[("a.bird", "true +\nx"), ("a.ks", "1;")]);
    assert_eq!(
        folder.run(1, "hatch check --level auklet --error-format short a.bird"),
        "a.bird:1:1: error: level auklet has no booleans\na.bird:2:1: error: Unbound variable x.\n"
    );
    folder.says(2, "hatch check --level dove a.ks", &["only Bird has levels"]);
}
