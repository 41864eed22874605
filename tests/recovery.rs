//! Each front end gives a tree together with its errors, with the names and types that could be resolved.

use hatch::anf::Source;
use hatch::front::minijava::symbols::Type;
use hatch::front::{Diagnostic, ErrorFormat, bird, kaleidoscope, minijava, render};

fn lines(errors: &[Diagnostic], source: &Source) -> Vec<u32> {
    errors.iter().map(|error| source.position(error.primary.span.start).line).collect()
}

#[test]
fn bird_resolves_names_around_its_mistakes() {
    let source = Source::new("", "def f x = (x + ) end\ndef g y = f y + ghost end\ng 1");
    let analysis = bird::analyse(&source);
    assert_eq!(lines(&analysis.errors, &source), [1, 2]);
    let program = analysis.program;
    let resolved = program.meanings.iter().map(|(expr, _)| &source.text()[program.spans[expr].range()]);
    assert_eq!(Vec::from_iter(resolved), ["x", "f", "y", "g"]);
}

#[test]
fn kaleidoscope_keeps_the_start_of_a_faulty_item() {
    let source = Source::new("", "def f(a b) if a then b * ;\ndef g(c) c + ghost;\nf(1, 2);");
    let analysis = kaleidoscope::analyse(&source);
    assert_eq!(lines(&analysis.errors, &source), [1, 2]);
    let outline =
        "def f(a b)\n  if\n    a\n    *\n      b\n      ?\n    ?\ndef g(c)\n  +\n    c\n    ghost\n";
    assert_eq!(analysis.program.to_string(), format!("{outline}expression\n  call f\n    1\n    2\n"));
    let Some(kaleidoscope::ast::Item::Def(_, body)) = analysis.program.items.values().next() else {
        panic!()
    };
    let resolved = body.tree.meanings.values().map(|&variable| body.tree.variables[variable].text.as_str());
    assert_eq!(Vec::from_iter(resolved), ["a", "b"]);
}

const SLIPS: &str = "\
import java.util.List;
public class Main {
    public static void main(String[] args) {
        int n = 1
        boolean big = (n > 2;
        for (int i = 0; i < 3; i++) { n = n + i; }
        if (big) n = n + ;
        System.out.println(new Cell().get(n));
    }
}
class Cell {
    int value;
    public void set(int to) { value = to; }
    public int get(int more) {
        value = value % 2;
        return value + more;
";

#[test]
fn minijava_reports_each_slip_once_and_still_knows_its_types() {
    let source = Source::new("", SLIPS);
    let analysis = minijava::analyse(&source);
    // The slips that start lines 2, 6 and 8 come too soon after others to be believed.
    assert_eq!(lines(&analysis.errors, &source), [1, 5, 5, 7, 13, 15, 16]);
    let minijava::Program { tree, meanings, .. } = &analysis.program;
    let type_of = |text| {
        let (expr, _) = tree.exprs.iter().find(|(_, expr)| &SLIPS[expr.span.range()] == text).unwrap();
        meanings.types.get(expr).copied()
    };
    assert_eq!(type_of("big"), Some(Type::BOOLEAN));
    assert_eq!(type_of("new Cell().get(n)"), Some(Type::INT));
    assert_eq!(type_of("value + more"), Some(Type::INT));
    assert_eq!(render(&analysis.errors, &source, ErrorFormat::Course, false), "Syntax errors in 1\n");
}

/// Each token of a real program is left out in turn.
#[test]
fn one_missing_token_seldom_makes_two_messages_or_loses_a_class() {
    let text = include_str!("../examples/queens.java");
    let classes = minijava::check(&Source::new("", text)).unwrap().tree.classes.len();
    let (mut slips, mut noisy, mut lossy) = (0, 0, 0);
    for (at, _) in text.match_indices(|it: char| it.is_ascii_punctuation()) {
        let analysis = minijava::analyse(&Source::new("", format!("{} {}", &text[..at], &text[at + 1..])));
        if analysis.errors.first().is_some_and(|error| error.category == hatch::front::Category::Syntax) {
            slips += 1;
            noisy += usize::from(analysis.errors.len() > 1);
            lossy += usize::from(analysis.program.tree.classes.len() < classes);
        }
    }
    println!("{slips} slips, {noisy} with several messages, {lossy} that lose a class");
    assert!(slips > 200 && noisy * 10 < slips && lossy * 20 < slips);
}
