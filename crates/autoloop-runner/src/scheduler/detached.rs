//! A job with no scheduler: a process that has left its terminal.

use std::process::{Command, Stdio};

use super::job::Job;
use super::quote::{sh_word, sh_words};
use super::tools::{Result, failed};
use crate::process::spawn_detached;

pub(super) fn render(job: &Job) -> String {
    format!("PATH={} {}\n", sh_word(&job.path), sh_words(&job.command))
}

pub(super) fn start(job: &Job) -> Result<()> {
    let (program, args) = job.command.split_first().ok_or_else(|| failed("start the job", "it has no program"))?;
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    spawn_detached(command).map_err(|error| failed("start the job", error))
}
