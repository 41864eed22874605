//! What a REPL does with its entries, apart from the terminal. All of them make up one growing source, so a
//! diagnostic or a stack trace can point into an earlier one.

mod bird;
mod kaleidoscope;

use super::{Comments, Error, Language, OptLevel, Options, Pipeline, Stage};
use crate::anf::{self, Source, Span};
use crate::front::{self, Diagnostic, ErrorFormat, Label};
use crate::interp::Host;

pub struct Session {
    language: Language,
    dialogue: Box<dyn Dialogue>,
    source: Source,
    /// The name of the last function, or the text of the last expression, whichever was entered later.
    latest: String,
    /// Whether diagnostics have colour.
    colour: bool,
}

/// Given each line of an entry in turn, it tells quickly whether the entry is sure to go on.
pub type MidwayTest = Box<dyn FnMut(&str) -> bool>;

/// What differs between the languages.
trait Dialogue {
    /// Whether `text` stops in the middle of something.
    fn is_unfinished(&self, text: &str) -> bool;

    fn midway_test(&self) -> MidwayTest;

    /// Whether `text`, though finished, could go on in a line that has already been written.
    fn is_open_ended(&self, _text: &str) -> bool {
        false
    }

    /// Whether `line` goes on with such a text. `None` if it has no code, and leaves the question open.
    fn continues(&self, _line: &str) -> Option<bool> {
        Some(false)
    }

    /// Defines and evaluates what the entry says.
    fn enter(&mut self, entry: &mut Entry);

    /// The last thing that the text from byte `start` on defines, names or would evaluate. Nothing is kept.
    fn subject(&self, source: &Source, start: usize) -> Result<Option<Subject>, Vec<Diagnostic>>;
}

enum Subject {
    /// Code that anything might call.
    Function(anf::Program),
    /// A whole program.
    Expression(anf::Program),
}

/// The end of the source, which is being entered.
struct Entry<'a, 'h> {
    source: &'a Source,
    start: usize,
    /// The file that it is the text of, if it was not typed.
    file: Option<&'a Source>,
    host: &'a mut Host<'h>,
    colour: bool,
    latest: &'a mut String,
}

impl Session {
    /// `None` if the language has no REPL.
    pub fn new(language: Language, colour: bool) -> Option<Session> {
        let dialogue: Box<dyn Dialogue> = match language {
            Language::Bird => Box::new(bird::Bird::default()),
            Language::Kaleidoscope => Box::new(kaleidoscope::Kaleidoscope::default()),
            Language::MiniJava => return None,
        };
        Some(Session { language, dialogue, source: Source::new("repl", ""), latest: String::new(), colour })
    }

    pub fn is_unfinished(&self, text: &str) -> bool {
        self.dialogue.is_unfinished(text)
    }

    pub fn midway_test(&self) -> MidwayTest {
        self.dialogue.midway_test()
    }

    pub fn is_open_ended(&self, text: &str) -> bool {
        self.dialogue.is_open_ended(text)
    }

    pub fn continues(&self, line: &str) -> Option<bool> {
        self.dialogue.continues(line)
    }

    /// Answers go to the host's output, and diagnostics to its errors.
    pub fn enter(&mut self, text: &str, host: &mut Host) {
        let start = append_line(&mut self.source, text);
        self.run(start, None, host);
    }

    pub fn load(&mut self, file: &Source, host: &mut Host) {
        let start = self.source.text().len();
        self.source.include(file);
        self.run(start, Some(file), host);
        // The next entry starts on a line of its own, whatever the file ends with.
        self.source.append(" \n");
    }

    fn run(&mut self, start: usize, file: Option<&Source>, host: &mut Host) {
        let Session { dialogue, source, latest, colour, .. } = self;
        dialogue.enter(&mut Entry { source, start, file, host, colour: *colour, latest });
    }

    /// The stage of a function, given its name, or of the program that an expression amounts to. An empty
    /// `text` stands for the last entry. The error is ready to show.
    pub fn listing(&self, stage: Stage, text: &str) -> Result<String, String> {
        let mut source = self.source.clone();
        let start = append_line(&mut source, if text.is_empty() { &self.latest } else { text });
        let subject = self.dialogue.subject(&source, start);
        let subject =
            subject.map_err(|mistakes| front::render(&mistakes, &source, ErrorFormat::Human, self.colour))?;
        let (anf, level) = match subject.ok_or("error: there is no function or expression to show\n")? {
            // The passes of level 2 would reason from the calls that they see, and there are none.
            Subject::Function(anf) => (anf, OptLevel::O1),
            Subject::Expression(anf) => (anf, OptLevel::O2),
        };
        let options = Options { level, ..Options::default() };
        let pipeline = Pipeline { source: &source, input: self.language.into(), options: &options };
        listing(&pipeline, stage, anf).map_err(|error| format!("error: {error}\n"))
    }
}

fn listing(pipeline: &Pipeline, stage: Stage, anf: anf::Program) -> Result<String, Error> {
    match stage {
        Stage::Asm => {
            Ok(pipeline.generate(&pipeline.optimise(pipeline.build(anf)?)?, Comments::Quoted)?.code_listing())
        }
        Stage::Ir => Ok(pipeline.optimise(pipeline.build(anf)?)?.without_header().to_string()),
        _ => pipeline.listing_of(anf, stage, Default::default()),
    }
}

/// Gives where `text` starts.
fn append_line(source: &mut Source, text: &str) -> usize {
    let start = source.text().len();
    source.append(&format!("{}\n", text.strip_suffix('\n').unwrap_or(text)));
    start
}

impl Entry<'_, '_> {
    fn quote(&self, span: Span) -> String {
        self.source.text()[span.range()].into()
    }

    fn reject(&mut self, mut diagnostics: Vec<Diagnostic>) {
        if self.file.is_some() {
            diagnostics = diagnostics.into_iter().filter_map(|it| self.within_file(it)).collect();
        }
        let source = self.file.unwrap_or(self.source);
        // If this cannot be written, there is nowhere left to say so.
        _ = self
            .host
            .errors
            .write_all(front::render(&diagnostics, source, ErrorFormat::Human, self.colour).as_bytes());
    }

    /// With its places counted from the start of the file. A place before that is left out.
    fn within_file(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        let start = self.start as u32;
        let moved = |Label { span, text }| {
            Some(Label { span: Span { start: span.start.checked_sub(start)?, end: span.end - start }, text })
        };
        let related = diagnostic.related.into_iter().filter_map(moved).collect();
        Some(Diagnostic { primary: moved(diagnostic.primary)?, related, ..diagnostic })
    }
}
