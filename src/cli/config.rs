//! `hatch.toml`: a course's settings for `hatch test` and `hatch fuzz`. Each key stands for the flag of its name,
//! and is added to the command line unless that says otherwise.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory};
use toml::{Table, Value};

use super::{Cli, Failure};
use crate::driver::{Language, read_source, report};
use crate::front::Speller;

const FILE: &str = "hatch.toml";
const VERSION: i64 = 1;

/// The keys that say how to drive the course's compilers, and so mean nothing for Hatch's own.
const DRIVING_KEYS: [&str; 4] = ["against", "setup", "executable", "rejects"];
#[rustfmt::skip]
const OTHER_KEYS: [&str; 13] = [
    "version", "level", "paths", "built-in", "language", "without", "timeout", "build-timeout", "reference-timeout",
    "max-output", "max-file", "max-memory", "max-processes",
];

/// The whole command line, with the flags that the file adds to it.
pub fn with_settings(mut arguments: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    if !arguments.get(1).is_some_and(|command| command == "test" || command == "fuzz") {
        return Ok(arguments);
    }
    // A flag may require another that the file is yet to give. Any real mistake is reported later.
    let matches = Cli::command().ignore_errors(true).try_get_matches_from(&arguments);
    let Some((command, given)) = matches.as_ref().ok().and_then(ArgMatches::subcommand) else {
        return Ok(arguments);
    };
    let Some(path) = locate(given) else { return Ok(arguments) };
    let source = read_source(&path).map_err(|error| Failure::WrongCall(error.to_string()))?;
    let complain =
        |problem: String| Failure::WrongCall(format!("{}: {}", path.display(), problem.trim_end()));
    let table: Table = source.text().parse().map_err(|error: toml::de::Error| complain(error.to_string()))?;
    if table.get("version").is_some_and(|version| version.as_integer() != Some(VERSION)) {
        return Err(complain(format!("this Hatch reads only `version = {VERSION}`")));
    }

    let folder = path.parent().unwrap_or(Path::new(""));
    let is_given = |id: &str| {
        given.try_contains_id(id).is_ok_and(|is_there| is_there)
            && given.value_source(id) == Some(ValueSource::CommandLine)
    };
    let means_hatch = ["interpret", "BuildFlags"].into_iter().any(is_given);
    let has_compiler = is_given("against") || !means_hatch && table.contains_key("against");
    let mut added = Vec::new();
    for (key, value) in table.iter().filter(|(key, _)| *key != "version") {
        let (flags, id) = (flags(key, value, folder).map_err(complain)?, flag_id(command, key));
        let is_overridden = match &key[..] {
            // With `--against` and `--level`, and no path, the command line asks for the built-in suite.
            "paths" | "built-in" => {
                is_given("paths") || is_given("built_in") || is_given("against") && is_given("levels")
            }
            // Only Bird has these.
            "level" | "without"
                if is_given("language") && given.get_one("language") != Some(&Language::Bird) =>
            {
                true
            }
            _ if DRIVING_KEYS.contains(&&key[..]) && !has_compiler => true,
            _ => id.as_deref().is_some_and(is_given),
        };
        if id.is_some() && !is_overridden {
            added.extend(flags);
        }
    }
    // A compiler runs in the folder of the file that was found, wherever in the repository Hatch is called.
    if has_compiler && folder != Path::new("") && !["against", "dir", "config"].into_iter().any(is_given) {
        added.extend(["--dir".into(), folder.into()]);
    }
    report(format_args!("settings from {}\n", path.display()));
    arguments.splice(2..2, added);
    Ok(arguments)
}

/// The file to read, if there is one.
fn locate(given: &ArgMatches) -> Option<PathBuf> {
    let values = |id| given.try_get_raw(id).ok().flatten().into_iter().flatten().map(PathBuf::from);
    if given.value_source("no_config") == Some(ValueSource::CommandLine) {
        return None;
    }
    if let Some(named) = values("config").next() {
        return Some(named);
    }
    let here = std::env::current_dir().ok()?;
    let depth = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let path =
        (0..=depth).map(|up| PathBuf::from("../".repeat(up)).join(FILE)).find(|path| path.is_file())?;

    // A student could change what their copy says. To write a report, or to name a folder, is to mark.
    let mut marked = Vec::from_iter(values("dir"));
    marked.extend((marked.is_empty() && values("report").next().is_some()).then(|| path.with_file_name(".")));
    let own_folder = path.with_file_name(".").canonicalize().ok()?;
    let is_submitted =
        |folder: &PathBuf| folder.canonicalize().is_ok_and(|folder| own_folder.starts_with(folder));
    if marked.iter().any(is_submitted) {
        report(format_args!(
            "{} is in a folder that is being marked, so it is not read; --config reads it\n",
            path.display()
        ));
        return None;
    }
    Some(path)
}

/// What clap calls the flag of `command` that `key` stands for. There is none if only the other command has it.
fn flag_id(command: &str, key: &str) -> Option<String> {
    let cli = Cli::command();
    let mut flags = cli.find_subcommand(command)?.get_arguments();
    flags
        .find(|flag| flag.get_long().unwrap_or(flag.get_id().as_str()) == key)
        .map(|flag| flag.get_id().to_string())
}

/// The words that say on a command line what this entry says. They have been checked.
fn flags(key: &str, value: &Value, folder: &Path) -> Result<Vec<OsString>, String> {
    let keys = DRIVING_KEYS.into_iter().chain(OTHER_KEYS);
    if !keys.clone().any(|known| known == key) {
        return Err(match Speller::default().similar(key, keys.clone()) {
            Some(near) => format!("there is no key {key:?}; did you mean `{near}`?"),
            None => format!("there is no key {key:?}; the keys are {}", Vec::from_iter(keys).join(", ")),
        });
    }
    let word = |value: &Value| match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        other => Err(format!("`{key}` cannot be of type {}", other.type_str())),
    };
    let words = match (key, value) {
        ("built-in", Value::Boolean(is_set)) => {
            return Ok(Vec::from_iter(is_set.then(|| "--built-in".into())));
        }
        ("built-in", _) => return Err("`built-in` is `true` or `false`".into()),
        ("paths" | "level" | "without", Value::Array(values)) => {
            values.iter().map(word).collect::<Result<_, _>>()?
        }
        _ => vec![word(value)?],
    };
    if key == "paths" {
        // A name that starts with a dash must not pass for a flag.
        let path = |word: &String| {
            folder.join(if word.is_empty() || word.starts_with('-') {
                format!("./{word}")
            } else {
                word.clone()
            })
        };
        return Ok(words.iter().map(path).map(OsString::from).collect());
    }
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let flag = format!("--{key}={}", words.join(","));
    let command = if flag_id("test", key).is_some() { "test" } else { "fuzz" };
    match Cli::command().try_get_matches_from(["hatch", command, &flag]) {
        Err(error) if error.kind() != clap::error::ErrorKind::MissingRequiredArgument => {
            let first_paragraph =
                error.to_string().split("\n\n").next().unwrap_or_default().replace("error: ", "");
            Err(first_paragraph)
        }
        _ => Ok(vec![flag.into()]),
    }
}
