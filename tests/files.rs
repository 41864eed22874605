//! What `hatch` reads and writes: sources as editors save them, awkward paths, and outputs that must survive.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod folder;

use folder::{Folder, PROGRAM};

/// Each prints 3, and has a comment with an `é`.
const SAMPLES: [(&str, &str); 3] = [
    ("bird", "(* café *)\nlet x = 1 in\nx + 2\n(* out: 3 *)\n"),
    (
        "java",
        "// café\nclass A {\npublic static void main(String[] a) { System.out.println(1 + 2); }\n}\n// out: 3\n",
    ),
    ("ks", "# café\ndef f(x) x + 2;\nf(1);\n# out: 3.000000\n"),
];

fn as_editors_save(text: &str) -> [Vec<u8>; 8] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace(" + ", "\u{a0}+\u{a0}").into(),
        text.trim_end().into(),
        text.chars().map(|character| character as u8).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

/// A script that gives `$f` to every command whose answer does not name it.
const EVERY_COMMAND: &str = r#"
    hatch -- "$f"; output/*.run; rm -r output
    for command in run interpret check parallelism test; do hatch $command -- "$f"; done
    for stage in ast anf ir cfg; do hatch --emit=$stage -- "$f"; done
    for stage in asm dag interference html; do hatch --emit=$stage -o listing -- "$f"; done"#;

#[test]
fn every_command_reads_every_form_of_a_source_alike() {
    for (extension, text) in SAMPLES {
        let answers = |name: &str, contents: &[u8]| {
            let name = format!("{name}.{extension}");
            let repl = if extension == "java" { "" } else { r#"hatch repl --language=${f##*.} <"$f""# };
            Folder::new().with(&name, contents).output_of(&format!("f={name}; {EVERY_COMMAND}; {repl}"))
        };
        let clean = answers("a", text.as_bytes());
        assert!(clean.starts_with('3') && clean.contains("1 of 1 passed"), "{clean}");
        as_editors_save(text).iter().for_each(|form| assert_eq!(answers("a", form), clean, "{form:?}"));
    }
}

#[test]
fn every_command_takes_any_path() {
    for (extension, text) in SAMPLES {
        let answers = |name: String| {
            let folder = Folder::new().with(&name, text).with("name", &name);
            folder.output_of(&format!("f=$(cat name); {EVERY_COMMAND}"))
        };
        let clean = answers(format!("a.{extension}"));
        assert_eq!(answers(format!("-o \"it's\" $é.{}", extension.to_uppercase())), clean);
    }
}

#[test]
fn pasted_punctuation_is_named() {
    for (extension, text) in SAMPLES {
        for (pasted, words) in
            [("–", "en dash `–`"), ("—", "em dash"), ("“", "curly quote `“`"), ("’", "U+2019")]
        {
            let name = format!("a.{extension}");
            let folder = Folder::new().with(&name, text.replace('+', pasted));
            folder.fails(&format!("hatch check {name}"), 1, words);
        }
    }
}

#[test]
fn an_empty_file_or_a_folder_is_explained() {
    let folder = Folder::new().with("empty.bird", "").with("empty.java", "").with("empty.ks", "");
    folder.output_of("mkdir folder.bird");
    for command in ["", "--emit=html", "run", "interpret", "check", "parallelism"] {
        folder.fails(&format!("hatch {command} empty.bird"), 1, "the program ends");
        folder.fails(&format!("hatch {command} empty.java"), 1, "the program ends");
        folder.fails(&format!("hatch {command} folder.bird"), 1, "cannot read folder.bird");
    }
    assert_eq!(folder.output_of("hatch run empty.ks; hatch interpret empty.ks; test ! -e output"), "");
}

/// A folder with an earlier build, and with `tools/ld` as a linker that does `script`.
fn built_before(script: &str) -> Folder {
    let folder = Folder::new().with("ld", format!("#!/bin/sh\nfor out; do :; done\n{script}\n"));
    folder.output_of("mkdir tools output tmp; chmod +x ld; mv ld tools; echo old | tee old output/length.s >output/length.run");
    folder
}

fn assert_untouched(folder: &Folder) {
    let files = "./length.bird\n./old\n./output/length.run\n./output/length.s\n./tools/ld\n";
    assert_eq!(folder.output_of("find . -type f -o -path './tmp/*' | LC_ALL=C sort"), files);
    assert_eq!(folder.output_of("cat old output/*"), "old\n".repeat(3));
}

const BUILDS: [&str; 3] = ["length.bird", "length.bird -o old", "run length.bird"];

#[test]
fn a_failed_build_leaves_the_last_one() {
    let folder = built_before("echo half >$out; echo no room >&2; exit 1");
    for build in BUILDS {
        let with_path = |path| format!("h=$(command -v hatch); TMPDIR=tmp PATH={path} $h {build}");
        folder.fails(&with_path("$PWD/tools"), 1, "`ld` failed:\nno room");
        folder.fails(&with_path("/nowhere"), 1, "cannot run `ld`");
        folder.fails(&(with_path("/nowhere") + " --assembler=nasm"), 1, "cannot run `nasm`");
    }
    folder.fails("trap '' XFSZ; ulimit -f 1; hatch --emit=html length.bird -o old", 1, "cannot write old");
    folder.fails("TMPDIR=tmp hatch length.bird -o output", 1, "cannot write output");
    folder.fails("TMPDIR=tmp hatch length.bird -o old/program", 1, "cannot write old/program");
    assert_untouched(&folder);
}

#[test]
fn an_interrupted_build_leaves_the_last_one() {
    for (signal, status) in [("HUP", 129), ("INT", 130), ("QUIT", 131), ("TERM", 143)] {
        let folder = built_before(&format!("echo half >$out; kill -{signal} $PPID; exit 1"));
        for build in BUILDS {
            let script = format!("ulimit -c 0; TMPDIR=tmp PATH=$PWD/tools:$PATH hatch {build} || exit $?");
            assert_eq!(folder.sh(&script).0, status);
        }
        assert_untouched(&folder);
    }
}

#[test]
fn a_program_that_is_run_ends_with_hatch() {
    let folder = Folder::new().with("a.bird", "print(1) + sleep(20)");
    // The pipe is at its end once the program has gone.
    let script =
        "mkfifo out; hatch run a.bird >out & exec 4<out; read first <&4; kill $!; timeout 10 cat <&4";
    assert_eq!(folder.output_of(script), "");
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let folder = Folder::new().with("a.bird", "print(1) + input()");
    let script = "mkfifo in out; trap '' INT; hatch run a.bird <in >out & exec 3>in 4<out
        read first <&4; kill -INT $! $(cat /proc/$!/task/*/children); echo 6 >&3; cat <&4; wait $!";
    assert_eq!(folder.output_of(script), "7\n");
}

#[test]
fn no_input_is_overwritten() {
    let folder = Folder::new().with("other.java", "class").with("c.o", "object");
    folder.output_of("mkdir output; cp length.bird output/a.s; ln -s length.bird soft; ln length.bird hard");
    folder.output_of("ln -s other.java alias");
    for call in [
        "length.bird -o soft",
        "length.bird -o hard",
        "length.bird -o other.java",
        "length.bird -o alias",
        "--emit=runtime -o length.bird",
        "--language=bird output/a.s",
    ] {
        folder.fails(&format!("hatch {call}"), 2, "would overwrite the source");
    }
    folder.fails("hatch length.bird --link c.o -o ./c.o", 2, "would overwrite the object");
    let contents = ["length.bird", "output/a.s", "other.java", "c.o"].map(|name| folder.read(name));
    assert_eq!(contents, [PROGRAM, PROGRAM, "class", "object"]);
}

#[test]
fn pipes_and_links_are_written_through() {
    let folder = Folder::new();
    let script = "mkfifo pipe; timeout 60 cat pipe >copy & timeout 60 hatch length.bird -o pipe; wait
        test -p pipe; chmod +x copy; ./copy
        touch real; ln -s real link; hatch length.bird -o link; test -L link; ./real";
    assert_eq!(folder.output_of(script), "2\n2\n");
    let script = "ln -s /proc/self/fd/1 stdout; hatch --emit=anf length.bird -o stdout";
    assert_eq!(folder.output_of(script), folder.output_of("hatch --emit=anf length.bird"));
}

#[test]
fn permissions_follow_the_mask_or_the_old_listing() {
    let script = "umask 027; touch private plain; chmod 600 private
        hatch --emit=asm length.bird -o private; hatch length.bird -o plain; hatch length.bird
        stat -c %a private plain output/*";
    assert_eq!(Folder::new().output_of(script), "600\n750\n750\n640\n");
}

#[test]
fn builds_at_once_leave_one_whole_build() {
    let folder = Folder::new().with("a.bird", "1").with("a.ks", "2;");
    let script = "hatch a.bird
        for round in 1 2 3 4 5 6; do
            for file in a.bird a.ks a.bird length.bird; do { hatch $file || echo failed; } & done
            output/a.run >/dev/null; wait
            case $(output/a.run) in 1) last=a.bird;; *) last=a.ks;; esac
            hatch --emit=asm $last | cmp - output/a.s
        done
        output/length.run; ls -A output";
    assert_eq!(folder.output_of(script), "2\na.run\na.s\nlength.run\nlength.s\n");
}

#[test]
fn no_command_minds_a_reader_that_has_left() {
    let folder = Folder::new();
    // Descriptor 4 is a pipe whose only reader has closed it.
    let closed = "rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-";
    folder.output_of("ln -s /proc/self/fd/1 stdout");
    for call in [
        "--emit=html length.bird",
        "interpret length.bird",
        "parallelism length.bird",
        "test length.bird",
        "repl <length.bird",
        "completions bash",
        "man",
        "--help",
    ] {
        assert_eq!(folder.output_of(&format!("{closed}; hatch {call} >&4")), "");
    }
    assert_eq!(folder.sh(&format!("{closed}; hatch check absent.bird 2>&4")).0, 1);
    assert_eq!(folder.output_of("hatch --emit=html length.bird -o stdout | true"), "");
}
