//! Stand-ins for students' compilers. Each rewrites a program to plant its bug, and interprets that. Its "executable" is
//! a script that does what the interpreter did, which takes far less time than to build one.
//!
//! Otherwise they are as awkward as a correct compiler may be: they know only their level, no comments and no
//! CR; `=` takes only integers; an operator evaluates both sides and then checks the right one first; error
//! messages go to standard output; and a tail call to a function with more parameters takes stack.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use hatch::anf::Source;
use hatch::front::bird::ast::{
    Binary, Expr, ExprId, Function, FunctionId, Meaning, Name, Program, Slot, Syntax, Unary,
};
use hatch::front::bird::{self, level};
use hatch::lab::run::{Ending, Given, interpret};

use crate::folder::Folder;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    None,
    /// A `let` hides the old variable from its own value.
    Shadowing,
    /// A `def` wins over a parameter of its name.
    DefOverParameter,
    /// Arguments are evaluated from the right.
    ArgumentOrder,
    /// The right side of `>` is not checked.
    TagCheck,
    /// A closure passes for a tuple.
    ClosureAsTuple,
    /// A negative index is not checked.
    BoundsCheck,
    /// Constants have 32 bits.
    WideConstant,
    /// Both tagged factors are multiplied, and then the product is halved.
    Multiplication,
    /// A partial application swaps the two arguments that it holds.
    PartialApplication,
    ShortCircuit,
    LostTailCall,
    /// The child prints again the last line before the fork.
    UnflushedFork,
    /// A boolean is received as an integer.
    BooleanChannel,
    /// `a < b` holds when they are equal too.
    LessOrEqual,
    /// The operator with this spelling gives one too many, or the other boolean.
    Wrong(&'static str),
    /// The lexer knows no digit in a name.
    DigitInName,
    /// A `def` named `rax` breaks the assembly.
    RegisterName,
    /// A program with a compile-time error is accepted, and prints 0.
    NoCompileTimeChecks,
    /// An `if` in an `else` takes its first branch.
    NestedElse,
    IsBoolOfFalse,
    PrintGivesZero,
    /// Any integer passes for `true` in a condition.
    ConditionCheck,
    /// The seventh argument is the sixth again.
    SeventhArgument,
    /// To apply an integer gives 0.
    ClosureCheck,
    /// In a `fun` inside a `fun`, a captured variable is 0.
    NestedCapture,
    StoreGivesTuple,
    NoCollector,
    SendGivesZero,
    /// The operator with this spelling keeps its left operand in one place, even if it is inside its own right operand.
    Temporary(&'static str),
    /// `print` crashes while a temporary or a variable is on the stack, or any odd number of them.
    Alignment,
    /// A fork prints something if a `def` has a `receive`.
    ChildReceives,
}

/// The command: it hands the path to the thread that compiles, and exits as that says.
const COMPILER: &str =
    r#"echo "$1" > request; echo "compiling..."; read status words < reply; echo "$words"; exit "$status""#;
const EXECUTABLE: &str = "#!/bin/sh\n. output/program\n";

/// A folder in which `sh compiler` is a compiler of `levels` with `bug`.
pub fn stand_in(bug: Bug, levels: &'static str) -> Folder {
    let folder = Folder::of(&[("compiler", COMPILER), ("executable", EXECUTABLE)]);
    folder.run(0, "mkfifo request reply; mkdir output; cp executable wrapper; chmod +x wrapper");
    let root = folder.path("");
    // Kept open at both ends. Opened for each build, a pipe can meet the last build's end, and lose a message.
    let open = |name| File::options().read(true).write(true).open(folder.path(name)).unwrap();
    let (requests, mut replies) = (BufReader::new(open("request")), open("reply"));
    std::thread::spawn(move || {
        for path in requests.lines() {
            let reply = compile(Path::new(&path.unwrap()), &root, bug, levels).err().unwrap_or("0".into());
            replies.write_all(format!("{reply}\n").as_bytes()).unwrap();
        }
    });
    folder
}

/// The error is an exit status and a message.
fn compile(path: &Path, folder: &Path, bug: Bug, levels: &str) -> Result<(), String> {
    let source = Source::new("program", fs::read_to_string(path).unwrap());
    let text = source.text();
    let mut words = text.split(|it: char| !it.is_alphanumeric());
    let has_digit = |word: &&str| word.starts_with(char::is_alphabetic) && word.contains(char::is_numeric);
    if let Some(word) = words.find(has_digit).filter(|_| bug == Bug::DigitInName) {
        return Err(format!("1 {}: cannot read {word} at {}", path.display(), text.find(word).unwrap()));
    }
    if text.contains("(*")
        || text.contains('\r')
        || !level::beyond(&levels.parse().unwrap(), &source).is_empty()
    {
        return Err("1 Parse error".into());
    }
    if bug == Bug::RegisterName && text.contains("def rax") {
        return Err("1 Assembling failed; see logs".into());
    }
    let (printed, status) = match bird::check(&source) {
        Ok(program) => run(&Planter { program: &program, text, bug }.program(), bug),
        Err(_) if bug == Bug::NoCompileTimeChecks => ("0\n".into(), 0),
        Err(_) => return Err("1 Not well formed".into()),
    };
    let complaint = if status == 0 { String::new() } else { format!("Oops: error {status}\n") };
    fs::write(folder.join("output/program"), format!("printf %s '{printed}{complaint}'; exit {status}"))
        .unwrap();
    let name = folder.join("output").join(path.file_name().unwrap());
    fs::write(name.with_extension("s"), format!("; {bug:?}\n")).unwrap();
    fs::hard_link(folder.join("wrapper"), name.with_extension("run")).unwrap();
    Ok(())
}

/// A program that goes on for long has filled a heap that is never collected, or else will never end.
fn run(planted: &str, bug: Bug) -> (String, u8) {
    let source = Source::new("planted", planted);
    let program = bird::lower(&bird::check(&source).unwrap());
    let given = Given { env: vec![("HATCH_STACK_LIMIT".into(), "8M".into())], ..Given::default() };
    let calls = if bug == Bug::NoCollector { 20_000 } else { 5_000_000 };
    let outcome = interpret(&program, &source, &given, calls).unwrap();
    match outcome.ending {
        Ending::Exited(status) => (outcome.stdout, status),
        _ => (outcome.stdout, if bug == Bug::NoCollector { 7 } else { 99 }),
    }
}

struct Planter<'a> {
    program: &'a Program,
    text: &'a str,
    bug: Bug,
}

impl Planter<'_> {
    fn program(&self) -> String {
        let def = |(id, name): (FunctionId, &Name)| {
            let function = &self.program.functions[id];
            let params = function.params.iter().map(|&param| self.program.bindings[param].text.as_str());
            let (name, params, body) = (&name.text, Vec::from_iter(params), self.expr(function.body));
            let body = if self.bug == Bug::LostTailCall { format!("({body}, 0)[0]") } else { body };
            match self.program.syntax {
                Syntax::Curried => format!("def {name} {} = {body} end\n", params.join(" ")),
                Syntax::Parenthesised => format!("def {name}({}) {body} end\n", params.join(", ")),
            }
        };
        let defs: String = self.program.defs().map(def).collect();
        format!("{defs}let LAST = (false, 0) in {}", self.expr(self.program.main))
    }

    fn expr(&self, id: ExprId) -> String {
        let children = self.program.children(id);
        let parts = Vec::from_iter(children.iter().map(|&child| self.expr(child)));
        if let Some(changed) = self.with_bug(id, &parts).or_else(|| self.awkward(id, &parts)) {
            return format!("({changed})");
        }
        let span = self.program.spans[id].range();
        let mut text = self.text[span.clone()].to_owned();
        for (&child, part) in children.iter().zip(&parts).rev() {
            let inner = self.program.spans[child].range();
            text.replace_range(inner.start - span.start..inner.end - span.start, part);
        }
        text
    }

    fn awkward(&self, id: ExprId, parts: &[String]) -> Option<String> {
        if self.is_call_of_wider_function(id) {
            // The two pairs wait on the stack, as a course's arguments do. Hatch's own frame would be too small to matter.
            return Some(format!("((0, 0), (0, 0), ({}) ({}))[2]", parts[0], parts[1..].join(") (")));
        }
        let (&Expr::Binary(operator, ..), [left, right]) = (&self.program.exprs[id], parts) else {
            return None;
        };
        let check = if matches!(operator, Binary::And | Binary::Or) { "&& true" } else { "+ 0" };
        Some(format!("let L = {left} in let R = ({right}) {check} in (L {check}) {} R", operator.spelling()))
    }

    fn is_call_of_wider_function(&self, id: ExprId) -> bool {
        let program = self.program;
        let Expr::Apply { callee, .. } = program.exprs[id] else { return false };
        let is_around = |body: ExprId| program.spans[body].range().contains(&program.spans[id].range().start);
        let caller = program.defs().map(|(def, _)| &program.functions[def]).find(|it| is_around(it.body));
        let callee = program.def_named_by(callee).map(|def| &program.functions[def]);
        program.syntax == Syntax::Curried
            && caller.zip(callee).is_some_and(|(caller, callee)| callee.params.len() > caller.params.len())
    }

    fn with_bug(&self, id: ExprId, parts: &[String]) -> Option<String> {
        let program = self.program;
        let is_in_main = program.spans[id].start >= program.spans[program.main].start;
        Some(match (self.bug, &program.exprs[id], parts) {
            (Bug::Shadowing, Expr::Let { binding, .. }, [value, body]) => {
                let name = &program.bindings[*binding].text;
                format!("let {name} = 0 in let {name} = {value} in {body}")
            }
            (Bug::DefOverParameter, Expr::Name(name), _)
                if matches!(program.meanings[id], Meaning::Variable(..))
                    && program.defs().any(|(_, def)| def.text == *name) =>
            {
                "fun A -> A".into()
            }
            (Bug::ArgumentOrder, Expr::Apply { .. }, [callee, first, second, third]) => {
                format!("let T = ({third}, {second}, {first}) in ({callee}) (T[2]) (T[1]) (T[0])")
            }
            (Bug::TagCheck, Expr::Binary(Binary::Greater, ..), [left, right]) => {
                format!("({left}) > (let R = {right} in if isint(R) then R else 1)")
            }
            (Bug::ClosureAsTuple, Expr::Element { store: None, .. }, [tuple, index]) => {
                format!(
                    "(let T = {tuple} in if isint(T) || isbool(T) || istuple(T) then T else (0, 0))[{index}]"
                )
            }
            (Bug::BoundsCheck, Expr::Element { store: None, .. }, [tuple, index]) => {
                format!("let T = {tuple} in let I = {index} in if I < 0 then 0 else T[I]")
            }
            (Bug::WideConstant, Expr::Integer(number), _) => (*number as i32).to_string(),
            (Bug::Multiplication, Expr::Binary(Binary::Multiply, ..), [left, right]) => {
                format!("({left}) * ({right}) * 2 / 2")
            }
            (Bug::PartialApplication, Expr::Apply { callee, .. }, [name, first, second])
                if program
                    .def_named_by(*callee)
                    .is_some_and(|def| program.functions[def].params.len() > 2) =>
            {
                format!("let T = ({first}, {second}) in {name} (T[1]) (T[0])")
            }
            (Bug::ShortCircuit, Expr::Binary(Binary::And, ..), [left, right]) => {
                format!("if {left} then true && ({right}) else false")
            }
            (Bug::UnflushedFork, Expr::Unary(Unary::Print, _), [value]) if is_in_main => {
                format!("let V = print({value}) in let U = LAST[0] := true in LAST[1] := V")
            }
            (Bug::UnflushedFork, Expr::Unary(Unary::Parallel, _), [function]) if is_in_main => {
                format!("let C = parallel({function}) in let U = if LAST[0] then print(LAST[1]) else 0 in C")
            }
            (Bug::BooleanChannel, Expr::Unary(Unary::Receive, _), [channel]) => {
                format!("let V = receive({channel}) in if isbool(V) then 1 else V")
            }
            (Bug::LessOrEqual, Expr::Binary(Binary::Less, ..), [left, right]) => {
                format!("({left}) + 0 < after({right})")
            }
            (Bug::Wrong(spelling), Expr::Binary(operator, ..), _) if operator.spelling() == spelling => {
                wrong(&self.awkward(id, parts)?)
            }
            (Bug::Wrong(spelling), Expr::Unary(operator, _), [operand])
                if operator.spelling() == spelling =>
            {
                wrong(&format!("{spelling}({operand})"))
            }
            (Bug::Temporary(spelling), &Expr::Binary(operator, ..), [left, right])
                if operator.spelling() == spelling && is_in_main =>
            {
                format!("let U = LAST[1] := ({left}) in let R = {right} in LAST[1] {spelling} R")
            }
            (Bug::Alignment, Expr::Unary(Unary::Print, _), [value]) => {
                let is_above =
                    |part: &ExprId| program.spans[*part].range().contains(&program.spans[id].range().start);
                let holds_a_slot = |&(outer, _): &(ExprId, _)| {
                    !matches!(program.exprs[outer], Expr::If { .. })
                        && program.children(outer).iter().skip(1).any(is_above)
                };
                let is_odd = program.exprs.iter().filter(holds_a_slot).count() % 2 == 1;
                is_odd.then(|| format!("let V = {value} in V % 0"))?
            }
            (Bug::ChildReceives, Expr::Unary(Unary::Parallel, _), [function])
                if self.text[..program.spans[program.main].range().start].contains("receive") =>
            {
                format!("let V = print(0) in parallel({function})")
            }
            (Bug::NestedElse, Expr::If { otherwise, .. }, [test, then, _]) => {
                let Expr::If { then: inner, .. } = program.exprs[*otherwise] else { return None };
                format!("if {test} then {then} else {}", self.expr(inner))
            }
            (Bug::IsBoolOfFalse, Expr::Unary(Unary::IsBool, _), [value]) => format!("({value}) = true"),
            (Bug::PrintGivesZero, Expr::Unary(Unary::Print, _), [value]) => {
                format!("let V = print({value}) in 0")
            }
            (Bug::ConditionCheck, Expr::If { .. }, [test, then, otherwise]) => {
                format!("if (let C = {test} in if isint(C) then true else C) then {then} else {otherwise}")
            }
            (Bug::SeventhArgument, Expr::Call { .. }, [callee, args @ ..]) if args.len() > 6 => {
                format!("{callee}({})", [&args[..6], &args[5..6], &args[7..]].concat().join(", "))
            }
            (Bug::ClosureCheck, Expr::Apply { .. }, [callee, argument]) => {
                format!("let F = {callee} in if isint(F) then 0 else F ({argument})")
            }
            (Bug::NestedCapture, Expr::Name(_), _)
                if matches!(program.meanings[id], Meaning::Variable(_, Slot::Captured(_))) =>
            {
                let is_around = |fun: &&Function| fun.span.range().contains(&program.spans[id].range().start);
                program.functions.values().filter(|it| it.name.is_none()).filter(is_around).nth(1)?;
                "0".into()
            }
            (Bug::StoreGivesTuple, Expr::Element { .. }, [tuple, index, value]) => {
                format!("let T = {tuple} in let V = (T[{index}] := {value}) in T")
            }
            (Bug::SendGivesZero, Expr::Send { .. }, [channel, value]) => {
                format!("let V = send({channel}, {value}) in 0")
            }
            _ => return None,
        })
    }
}

fn wrong(right: &str) -> String {
    format!("let W = {right} in if isint(W) then W + 1 else W = false")
}
