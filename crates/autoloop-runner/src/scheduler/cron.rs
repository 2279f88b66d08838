//! One line in the user's crontab.

use std::io::Write;
use std::process::{Command, Stdio};

use super::job::Job;
use super::quote::{sh_word, sh_words};
use super::tools::{Result, failed};

/// Vixie cron refuses a command of about a thousand characters.
const LONGEST_LINE: usize = 950;

pub(super) fn render(job: &Job) -> String {
    let line = |path: &str| {
        format!("* * * * * {path}{} >/dev/null 2>&1 # {}\n", sh_words(&job.command), job.name).replace('%', "\\%")
    };
    // The job's program restores PATH as well, so a long one can stay out of the line.
    Some(line(&format!("PATH={} ", sh_word(&job.path))))
        .filter(|line| line.len() <= LONGEST_LINE)
        .unwrap_or_else(|| line(""))
}

/// Replaces the job's line with `line`, and keeps every other byte of the crontab.
pub(super) fn replace(name: &str, line: &str) -> Result<()> {
    let action = "edit your crontab";
    let crontab = |arg| {
        let mut command = Command::new("crontab");
        command.arg(arg).env("LC_ALL", "C").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn()
    };
    let listed = crontab("-l").and_then(|child| child.wait_with_output()).map_err(|error| failed(action, error))?;
    let complaint = String::from_utf8_lossy(&listed.stderr);
    // Writing after any other failure would wipe the user's own lines.
    if !listed.status.success() && !complaint.contains("no crontab") && !complaint.contains("No such file") {
        return Err(failed(action, complaint));
    }
    let tag = format!("# {name}");
    let others = listed
        .stdout
        .split_inclusive(|byte| *byte == b'\n')
        .filter(|line| !line.trim_ascii_end().ends_with(tag.as_bytes()));
    let mut table = others.collect::<Vec<_>>().concat();
    table.extend(table.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
    table.extend(line.as_bytes());
    if table == listed.stdout {
        return Ok(());
    }
    let written = crontab("-").and_then(|mut child| {
        child.stdin.take().map(|mut input| input.write_all(&table)).transpose()?;
        child.wait_with_output()
    });
    match written.map_err(|error| failed(action, error))? {
        output if output.status.success() => Ok(()),
        output => Err(failed(action, String::from_utf8_lossy(&output.stderr))),
    }
}
