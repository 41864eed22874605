//! Tells whether a Bird program that reduction has made is *fair*: whether all right compilers of a course agree on it.

use crate::anf::Source;
use crate::front::bird;
use crate::front::bird::ast::{Binary, Syntax, Unary};
use crate::lab::case::Case;
use crate::lab::run::{Ending, Given, Outcome, interpret};
use crate::lab::tree::{Head, Term, Tree};
use crate::runtime::fault::Fault;

/// So few calls fit any compiler's stack, whether or not it has tail calls.
const MOST_CALLS: u64 = 1_000;

/// What `candidate` must do, if it is fair. It comes from `failing`, which is fair and should end with `exit`.
pub fn fair_case(candidate: &Tree, failing: &Tree, exit: u8) -> Option<Case> {
    let outcome = run(candidate)?;
    let Ending::Exited(status) = outcome.ending else { return None };
    // A child's error shows only on standard error. Closures, channels and cycles print in no agreed way.
    let ends_fairly = if status == 0 { outcome.stderr.is_empty() } else { status == exit };
    let prints_fairly = !outcome.stdout.contains(['<', '.']);
    let is_same = |other: Outcome| (&other.stdout, other.ending) == (&outcome.stdout, outcome.ending);
    let is_fair = ends_fairly
        && prints_fairly
        && channel_uses(candidate).is_none_or(|uses| Some(uses) == channel_uses(failing))
        && every_receive_ends(candidate)
        && run(&most_awkward(candidate)).is_some_and(is_same);
    is_fair.then(|| Case { out: outcome.stdout, exit: status, ..Case::default() })
}

fn run(tree: &Tree) -> Option<Outcome> {
    let source = Source::new("", tree.to_string());
    interpret(&bird::check(&source).ok()?, &source, &Given::default(), MOST_CALLS).ok()
}

/// Hatch ends a child that waits in vain, but another compiler may leave it waiting. So this runs the program with a
/// number printed before and after each `receive`, and counts them. One may fail, if it is given no channel.
fn every_receive_ends(tree: &Tree) -> bool {
    const MARKS: [i64; 2] = [987_654_321, 123_456_789];
    let [start, end] =
        MARKS.map(|mark| Term::new(Head::Unary(Unary::Print), [Term::new(Head::Integer(mark), [])]));
    let (mut marked, mut has_receive) = (tree.clone(), false);
    marked.rewrite(&mut |term| {
        if term.head == Head::Unary(Unary::Receive) {
            let receive = Term::new(term.head.clone(), [Term::name("channel")]);
            let rest = Term::bind(
                "_",
                start.clone(),
                Term::bind("value", receive, Term::bind("_", end.clone(), Term::name("value"))),
            );
            (*term, has_receive) = (Term::bind("channel", term.parts.remove(0), rest), true);
        }
    });
    !has_receive
        || run(&marked).is_some_and(|outcome| {
            let [started, ended] = MARKS.map(|mark| outcome.stdout.matches(&mark.to_string()).count());
            let has_failed = outcome.ending == Ending::Exited(Fault::ExpectedChannel.exit_status());
            started <= ended + usize::from(has_failed)
        })
}

/// If a child may print, how many `send`s and `receive`s there are. They are what puts its lines in order.
fn channel_uses(tree: &Tree) -> Option<usize> {
    let terms = tree.terms();
    let funs = terms.iter().copied().filter(|term| matches!(term.head, Head::Fun(_)));
    let mut in_functions = tree.defs.iter().map(|def| &def.body).chain(funs).flat_map(Term::subterms);
    let may_race = terms.iter().any(|term| term.head == Head::Unary(Unary::Parallel))
        && in_functions.any(|term| term.head == Head::Unary(Unary::Print));
    may_race.then(|| {
        terms.iter().filter(|term| matches!(term.head, Head::Send | Head::Unary(Unary::Receive))).count()
    })
}

/// The program as the least obliging of right compilers would run it. That one evaluates all of an operation's operands
/// before it checks any, checks an index before its tuple, and compares only integers.
fn most_awkward(tree: &Tree) -> Tree {
    let mut tree = tree.clone();
    let is_curried = tree.syntax == Syntax::Curried;
    tree.rewrite(&mut |term| {
        let integers = match term.head {
            Head::Binary(Binary::Equal) => 0..2,
            Head::Index | Head::Store => 1..2,
            Head::Binary(_) | Head::Send => 0..0,
            Head::Call if is_curried => 0..0,
            _ => return,
        };
        let names = Vec::from_iter((0..term.parts.len()).map(|position| format!("operand{position}")));
        let operands = Vec::from_iter(names.iter().map(|name| Term::name(name)));
        let checks = operands[integers].iter().map(|it| Term::new(Head::Unary(Unary::After), [it.clone()]));
        let checked = checks
            .fold(Term::new(term.head.clone(), &operands[..]), |body, check| Term::bind("_", check, body));
        *term = names
            .iter()
            .zip(&term.parts)
            .rfold(checked, |body, (name, part)| Term::bind(name, part.clone(), body));
    });
    tree
}
