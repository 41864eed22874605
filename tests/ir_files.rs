//! `.ir` files: what is printed reads back and runs the same, old files keep working, and a wrong one is refused with
//! a message that points at the mistake.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod folder;
mod seeded;

use std::panic::{AssertUnwindSafe, catch_unwind};

use folder::Folder;
use hatch::anf::Source;
use hatch::anf::spelling::{PLAIN_OPS, PLAIN_TESTS};
use hatch::driver::{self, Comments, Error, Forking, Input, OptLevel, Options, Pipeline, read_ir};
use hatch::front::{ErrorFormat, render};
use hatch::ir::{self, passes};
use hatch::lab::differential::{Behaviour, runs_as_interpreted};
use hatch::lab::sample::Sample;
use proptest::prelude::*;
use seeded::{cases, check, languages, samples};

/// The text of the sample's IR after so many passes of the usual schedule.
fn printed(sample: &Sample, pass_count: usize, forking: Forking) -> String {
    let source = sample.source();
    let pipeline = Pipeline {
        source: &source,
        input: Input::of(source.name().as_ref()).unwrap(),
        options: &Options::default(),
    };
    let mut program = ir::Program { forking, ..pipeline.unoptimised_ir().unwrap() };
    passes::schedule(OptLevel::O2).take(pass_count).for_each(|pass| (pass.run)(&mut program));
    program.to_string()
}

/// Records are numbered afresh as they are read.
fn without_record_numbers(text: &str) -> Vec<&str> {
    text.split("record").map(|part| part.trim_start_matches(char::is_numeric)).collect()
}

#[test]
fn what_is_printed_after_any_pass_reads_back_and_runs_the_same() {
    let all = passes::schedule(OptLevel::O2).count();
    for programs in languages() {
        let forking = prop::sample::select(&[Forking::Never, Forking::WhereLegal]);
        check(
            (prop_oneof![Just(0), 0..all, Just(all)], forking, programs),
            40,
            |(pass_count, forking, sample)| {
                let source = Source::new("sample.ir", printed(sample, *pass_count, *forking));
                let reprinted = read_ir(&source).unwrap().to_string();
                prop_assert_eq!(without_record_numbers(&reprinted), without_record_numbers(source.text()));
                for level in [OptLevel::O0, OptLevel::O2] {
                    let options = Options { level, verify: true, ..Options::default() };
                    runs_as_interpreted(
                        sample,
                        &driver::build(&source, Input::Ir, &options).unwrap(),
                        Behaviour::without_position,
                    )?;
                }
                Ok(())
            },
        );
    }
}

/// The file is never to be changed: it stands for those that users have kept.
#[test]
fn a_file_of_version_1_keeps_its_meaning() {
    let text = include_str!("stored/version1.ir");
    let expected: String =
        text.split_inclusive('\n').filter_map(|line| line.strip_prefix("; out: ")).collect();
    let folder = Folder::of(&[("kept.ir", text)]);
    for level in ["-O0", "-O2"] {
        let (status, output, errors) = folder.sh(&format!("echo 5 | hatch run --verify {level} kept.ir 12"));
        assert_eq!((status, &output), (3, &expected), "{errors}");
    }
}

#[test]
fn the_manual_lists_every_operation() {
    let page = include_str!("../docs/ir.md");
    for word in PLAIN_OPS.iter().map(|(_, word)| word).chain(PLAIN_TESTS.iter().map(|(_, word)| word)) {
        assert!(page.contains(&format!("`{word}`")) || page.contains(&format!("`{word} ")), "{word}");
    }
}

#[test]
fn every_double_reads_back() {
    for number in ["-0.0", "5e-324", "1e300", "+inf", "-inf", "+NaN", "-NaN"] {
        let text = format!("function f() -> f64 {{\n  return {number}f64\n}}\n");
        assert_eq!(ir::parse(&text).unwrap().without_header().to_string(), text);
    }
}

#[test]
fn an_i64_is_displayed_whole() {
    for number in [i64::MIN, 1 << 32, i64::MAX] {
        let folder =
            Folder::new().with("a.ir", format!("function main() {{\n  display {number}i64\n  return\n}}\n"));
        assert_eq!(folder.output_of("hatch run a.ir"), number.to_string());
    }
}

#[test]
fn the_name_of_an_operator_reads_back() {
    let folder =
        Folder::new().with("a.ks", "extern binary[ 5 (a b); extern unary\"(a); def f(x) x [ \"x; 1;");
    folder.output_of("hatch -O0 --emit=ir a.ks -o a.ir");
    assert_eq!(folder.output_of("hatch -O0 --emit=ir a.ir"), folder.read("a.ir"));
}

#[test]
fn the_commands_take_an_ir_file() {
    let folder = Folder::new().with("a.bird", "def twice x = x + x end\ntwice 21");
    folder.output_of("hatch -O0 --emit=ir a.bird -o a.ir && hatch check a.ir && hatch a.ir");
    assert_eq!(
        folder.output_of("output/a.run; hatch run a.ir; cp a.ir a.txt; hatch run --language=ir a.txt"),
        "42\n".repeat(3)
    );
    for stage in ["ir", "asm", "cfg", "interference", "html"] {
        assert!(
            folder.output_of(&format!("hatch -O0 --emit={stage} --function twice a.ir")).contains("twice"),
            "{stage}"
        );
    }
    folder.fails("hatch --emit=anf a.ir", 2, "an IR file has no syntax tree");
    folder.fails("hatch interpret a.ir", 2, "needs a source program");
    folder.fails("hatch --emit=ir a.ir -o a.ir", 2, "would overwrite the source");
}

#[test]
fn a_run_time_error_points_into_the_ir_file() {
    let folder =
        Folder::new().with("a.ir", "function main() {\n  x = input\n  check_integer x\n  return\n}\n");
    folder.fails("hatch run a.ir </dev/null", 1, "a.ir:3:3");
}

#[test]
fn a_crash_suggests_a_missing_check() {
    for operation in ["element x, 0", "div 1, x"] {
        let program =
            format!("function main() {{\n  x = input\n  y = {operation}\n  print y\n  return\n}}\n");
        let (status, _, errors) = Folder::new().with("a.ir", program).sh("echo 0 | hatch run a.ir");
        assert!(status != 0 && errors.contains("needs a `check_"), "{operation}: {status}, {errors}");
    }
}

#[test]
fn a_missing_c_function_matters_only_where_it_can_be_reached() {
    let caller = "function f() {\n  x: f64 = call_extern[cosine] 1.0f64\n  return\n}\n";
    let folder = Folder::new()
        .with("reached.ir", format!("{caller}function main() {{\n  tail call[f]\n}}\n"))
        .with("dead.ir", format!("{caller}function main() {{\n  return\n}}\n"));
    folder.fails(
        "hatch run --error-format=short reached.ir",
        1,
        "reached.ir:2:3: error: there is no C function `cosine`",
    );
    folder.says(0, "hatch run -O0 dead.ir 2>&1", &["warning", "cosine"]);
}

#[test]
fn a_chosen_schedule_runs_in_order_and_is_completed() {
    let folder = Folder::new().with("a.bird", "def twice f x = f (f x) end\ntwice (fun x -> x + 1) 1");
    let ran = |flags: &str| {
        folder.output_of(&format!(
            "hatch run a.bird --dump-after=all {flags} 2>&1 | sed -n 's/^; after //p; /^3$/p' | xargs"
        ))
    };
    assert_eq!(ran("--passes dce,fold,dce"), "build dce fold dce libm expand-apply 3\n");
    assert_eq!(
        ran("--passes dce,fold --skip-pass dce --auto-parallel"),
        "build fold libm auto-parallel expand-apply 3\n"
    );
    folder.fails("hatch a.bird --passes flod", 2, "fold");
    folder.fails("hatch a.bird --passes fold -O1", 2, "cannot be used with");
}

/// Lines are separated by ` | `.
const WRONG_BODIES: &[&str] = &[
    "count = input | print coutn | return",
    "x = input | x = input | return",
    "x = imput | print x | return",
    "x = new 1, 2 | return",
    "x: i8 = input | return",
    "yes = input | return",
    "x = add 1, 4611686018427387904 | x2: f64 = add 1.5, 2f64 | display \"open | return",
    "jump loop | lopo: | return",
    "print 1 | b1: | return",
    "return | print 1",
    "branch yes, b1 | b1: | return",
    "call[mian] | return",
    "print x | x = input | return",
    "branch yes, b1, b2 | b1: | x = input | jump b3 | b2: | jump b3 | b3: | print x | return",
    "print yes | return",
    "x: i32 = input | return",
    "x: f64 = rem 1f64, 2f64 | return",
    "x = exact_div 6, 3 | return",
    "x = new[tuple9999999] 1, 2 | return",
    "call[main] 1 | return",
    "jump b1(1, 2) | b1(x): | return",
    "return 1",
    "branch yes, b1, b2 | b1: | jump b2 | b2: | return",
    "branch yes, b1, b2 | b1: | jump b3 | b2: | jump b4 | b3: | jump b4 | b4: | jump b3",
    "switch 1, 0: b1, 500000000: b2, else: b3 | b1: | exit | b2: | exit | b3: | exit",
    "x: f64 = call_extern[hatch_print] 1f64 | return",
    "x: i64 = div 1i64, -1i64 | return",
    "entry: | return",
    "c = lt 1, 2 | return",
    "branch true, b1, b2 | b1: | return | b2: | return",
    "// a note | x = 5 | sum = x + 2 | y = phi x, sum | print &f | ret",
];

const WRONG_FILES: &[&str] = &[
    "",
    "version 2 | what a later Hatch may write",
    "function main(x) { | return | }",
    "function main() { | return",
    "function main( { | return | }",
    "function main() { | return | } | function main() { | return | }",
    "entry strat | feild x: value | global g: f64 | function start() { | return | }",
    "closure &main(arity 1) | function main() { | print &main | return | }",
    "closure &main(arity 2, captures 0, number 0, supplied 0) | function main() { | print &main | return | }",
    "closure &main(arity 1, captures 1, number 0, supplied 0) | function main() { | print &main | return | }",
    "selector m: value | record r(m = f) | function f(this, n: i32) -> value { | return this | } \
     | function main() { | r = new[r] | x = call_method[m] r | return | }",
];

#[test]
fn each_mistake_is_shown_where_it_is() {
    let bodies = WRONG_BODIES.iter().map(|body| format!("function main() {{ | {body} | }}"));
    let shown = bodies.chain(WRONG_FILES.iter().map(|&file| file.into())).map(|text| {
        let source = Source::new("a.ir", text.replace(" | ", "\n"));
        let Err(Error::Rejected(mistakes)) = read_ir(&source) else { panic!("accepted: {text}") };
        format!("; {text}\n{}", render(&mistakes, &source, ErrorFormat::Human, false))
    });
    insta::assert_snapshot!(String::from_iter(shown));
}

/// Words that the generated programs lack, or that are at the edge of what is allowed.
const ODD_WORDS: &str = "0 -1 0i32 -2147483648i32 1i64 -9223372036854775808i64 4611686018427387903 -4611686018427387904 \
    16777216 yes no null true +NaNf64 \"é\" \" é value i32 i64 f64 bool exact_div div rem and or select partial arity \
    call_closure apply capture element length fork tail jump exit unreachable switch tuple2 tuple3 pair object main } {";

/// One small change. Most put one word in the place of another that has stood in such a place, so that the verifier
/// and the passes get to see many of the results.
fn mutate(lines: &mut Vec<String>, random: &mut fastrand::Rng) {
    let words = |line: &str| -> Vec<String> {
        line.split_inclusive([' ', ',', '(', ')', '[', ']', ':']).map(String::from).collect()
    };
    let stem = |word: &str| word.trim_end_matches([' ', ',', '(', ')', '[', ']', ':']).to_owned();
    let line = random.usize(..lines.len());
    let near = random.usize(line.saturating_sub(8)..lines.len().min(line + 8));
    match random.u8(..10) {
        0 => lines[line].clear(),
        1 => lines.swap(line, near),
        2 => lines.insert(line, lines[near].clone()),
        kind => {
            let (mut own, others) = (words(&lines[line]), words(&lines[near]));
            let Some(position) =
                random.choice((0..own.len()).filter(|&at| !stem(&own[at]).is_empty()).collect::<Vec<_>>())
            else {
                return;
            };
            let replacement = match kind {
                3..=5 => random.choice(Vec::from_iter(ODD_WORDS.split(' '))).map(String::from),
                6 | 7 => others.get(position).map(|word| stem(word)),
                _ => others.last().map(|word| stem(word)),
            };
            own[position] =
                own[position].replacen(&stem(&own[position]), &replacement.unwrap_or_default(), 1);
            lines[line] = own.concat();
        }
    }
}

/// Tells whether the text was accepted. If it is, every pass must keep to the rules, and the back end must cope.
fn compile(text: &str, level: OptLevel) -> bool {
    let (source, options) =
        (Source::new("mutant.ir", text), Options { level, verify: true, ..Options::default() });
    match (Pipeline { source: &source, input: Input::Ir, options: &options }).assembly(Comments::Quoted) {
        Ok(assembly) => !hatch::backend::object_file(&assembly, ".").is_empty(),
        Err(Error::Rejected(mistakes)) => {
            assert!(!render(&mistakes, &source, ErrorFormat::Human, false).is_empty());
            false
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_mutated_file_is_refused_or_compiled() {
    let (mut random, mut accepted, mut refused) = (fastrand::Rng::with_seed(0), 0, 0);
    let generated = languages().into_iter().flat_map(|programs| samples(programs).take(cases(8) as usize));
    let texts = generated
        .flat_map(|sample| [0, usize::MAX].map(|passes| printed(&sample, passes, Forking::WhereLegal)));
    for text in texts.chain(std::iter::repeat_n(include_str!("stored/version1.ir").into(), cases(8) as usize))
    {
        // Changes that are accepted pile up, so the program drifts away from what any front end would make.
        let mut lines = Vec::from_iter(text.lines().filter(|line| !line.starts_with(';')).map(String::from));
        for _ in 0..60 {
            let mut mutant = lines.clone();
            mutate(&mut mutant, &mut random);
            let (text, level) = (mutant.join("\n"), if random.bool() { OptLevel::O0 } else { OptLevel::O2 });
            if catch_unwind(AssertUnwindSafe(|| compile(&text, level)))
                .unwrap_or_else(|_| panic!("at {level:?}:\n{text}"))
            {
                (accepted, lines) = (accepted + 1, mutant);
            } else {
                refused += 1;
            }
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} were accepted, and {refused} refused");
}

/// Twenty vectors, more than there are registers, trade places round a loop with a double among them. They live
/// through a call and an allocation, or through neither.
#[test]
fn vectors_are_spilled_and_moved_whole() {
    const COUNT: usize = 20;
    let list = |item: &dyn Fn(usize) -> String| Vec::from_iter((0..COUNT).map(item)).join(", ");
    let lines = |line: &dyn Fn(usize) -> String| Vec::from_iter((0..COUNT).map(line)).join("\n");
    for between in ["", "display \"\"", "pair = new[tuple2] 1, 2\nset_global[last] pair"] {
        let text = format!(
            "global last: value
            function main() {{
              can: bool = has_vectors
              branch can, start, never
            never:
              exit
            start:
              steps: i32x8 = lanes
              {starts}
              jump again(0i32, 0.5f64, {firsts})
            again(i: i32, d: f64, {phis}):
              {between}
              leave_vectors
              j: i32 = add i, 1i32
              e: f64 = add d, d
              more: bool = lt j, 4i32
              branch more, turn, done
            turn:
              jump again(j, e, {turned})
            done:
              {shown}
              display e
              return
            }}",
            starts = lines(&|n| format!("s{n}: i32x8 = vector_mul steps, {n}i32x8")),
            firsts = list(&|n| format!("s{n}")),
            phis = list(&|n| format!("v{n}: i32x8")),
            turned = list(&|n| format!("v{}", (n + 1) % COUNT)),
            shown = lines(&|n| format!("r{n}: i32 = reduce_add v{n}\ndisplay r{n}\ndisplay \" \"")),
        );
        // The lanes add up to 28 times the factor, and each vector has moved three places.
        let sums = String::from_iter((0..COUNT).map(|n| format!("{} ", 28 * ((n + 3) % COUNT))));
        let expected = if is_x86_feature_detected!("avx2") { sums + "8.000000" } else { String::new() };
        let folder = Folder::of(&[("turn.ir", &text)]);
        for level in [0, 2] {
            let output = folder.output_of(&format!("HATCH_GC=stress hatch run --verify -O{level} turn.ir"));
            assert_eq!(output, expected, "-O{level} with {between}");
        }
    }
}
