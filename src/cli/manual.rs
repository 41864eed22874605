//! `hatch completions` and `hatch man`, which both come from the definitions of the commands.

use std::io;

use clap::{Arg, Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, Outcome, print};

/// Print a script that makes a shell complete Hatch's commands and flags
#[derive(Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hatch", &mut script);
        print(&script)?;
        Ok(0)
    }
}

/// Print the manual page, for `man`
#[derive(Args)]
pub struct Manual {}

impl Manual {
    pub fn execute(self) -> Outcome {
        let mut hatch = Cli::command().disable_help_subcommand(true);
        hatch.build();
        let parts = [
            Man::render_title,
            Man::render_name_section,
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ];
        let mut page = roff(&hatch, &parts);
        for command in hatch.get_subcommands() {
            page += &format!(".SH \"HATCH {}\"\n", command.get_name().to_uppercase());
            page += &roff(command, &parts[2..]).replace("\n.SH ", "\n.SS ");
        }
        print(page.as_bytes())?;
        Ok(0)
    }
}

type Part = fn(&Man, &mut dyn io::Write) -> io::Result<()>;

fn roff(command: &Command, parts: &[Part]) -> String {
    let (man, mut text) = (Man::new(command.clone().mut_args(with_values_in_line)), Vec::new());
    parts.iter().try_for_each(|part| part(&man, &mut text)).expect("memory takes any write");
    String::from_utf8_lossy(&text).into()
}

/// Values that have no help of their own would otherwise take a paragraph each.
fn with_values_in_line(arg: Arg) -> Arg {
    let values = arg.get_possible_values();
    if values.is_empty() || values.iter().any(|value| value.get_help().is_some()) {
        return arg;
    }
    let names = Vec::from_iter(values.iter().map(|value| value.get_name())).join(", ");
    let help = format!("{} [possible values: {names}]", arg.get_help().cloned().unwrap_or_default());
    arg.help(help).hide_possible_values(true)
}
