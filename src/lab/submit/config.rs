//! Which lab is meant: the one that the student names, or the course's default from `.submit/config.yaml`.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use yaml_rust2::{Yaml, YamlLoader};

use super::git::{Refusal, git, refuse};

const CONFIG: &str = ".submit/config.yaml";

/// In lower case, as every lab's name is taken to be.
pub fn lab(named: Option<&str>, root: &Path) -> Result<String, Refusal> {
    let config = read(root)?;
    let valid = match &config["valid_assignments"] {
        Yaml::BadValue | Yaml::Null => None,
        labs => {
            let names = labs.as_vec().and_then(|labs| labs.iter().map(name).collect::<Option<Vec<_>>>());
            Some(names.ok_or_else(|| unreadable("`valid_assignments` is not a list of names"))?)
        }
    };
    let remedy = match &valid {
        Some(valid) => format!("with -a, choose one of: {}", valid.join(", ")),
        None => "give the lab's name, as in `-a lorikeet`".into(),
    };
    let lab = match (named, &config["default_assignment"]) {
        (Some(lab), _) => lab.to_lowercase(),
        (None, Yaml::BadValue | Yaml::Null) => return refuse("no lab was named", remedy),
        (None, default) => name(default).ok_or_else(|| unreadable("`default_assignment` is not a name"))?,
    };
    if valid.is_some_and(|valid| !valid.contains(&lab)) {
        return refuse(format!("{CONFIG} has no lab `{lab}`"), remedy);
    }
    if lab.is_empty() || git(&["check-ref-format", &format!("refs/tags/submission_{lab}_01")]).is_err() {
        return refuse(format!("`{lab}` cannot be part of a tag"), remedy);
    }
    Ok(lab)
}

/// Null if there is no such file.
fn read(root: &Path) -> Result<Yaml, Refusal> {
    let bytes = match fs::read(root.join(CONFIG)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Yaml::Null),
        read => read.map_err(unreadable)?,
    };
    let documents = YamlLoader::load_from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(unreadable)?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

fn name(lab: &Yaml) -> Option<String> {
    lab.as_str().map(str::to_lowercase).or_else(|| Some(lab.as_i64()?.to_string()))
}

fn unreadable(why: impl std::fmt::Display) -> Refusal {
    Refusal {
        problem: format!("cannot read {CONFIG}: {why}"),
        remedy: "restore the course's copy of that file".into(),
    }
}
