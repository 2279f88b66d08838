//! The repositories, the agent and the stopwatches that the rows share.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use autoloop_tests::project::Project;

/// Shell built-ins only, so that the agent costs one process and no more.
pub(crate) const AGENT: &str = r#"echo work >> "d0/f0"; echo '{"outcome":"progress"}' > "$AUTOLOOP_REPORT""#;
pub(crate) const FULL_ACCESS: &str = "unattended-full-access";
pub(crate) const CONTAINED: &str = "workspace-contained";

/// A packed repository with a hundred files to a folder.
pub(crate) fn repository(files: usize) -> Project {
    let project = Project::new(env!("CARGO_BIN_EXE_autoloop-under-test"));
    (0..files).for_each(|nth| project.write(&format!("d{}/f{}", nth / 100, nth % 100), format!("file {nth}\n")));
    project.sh("git config gc.auto 0; git config maintenance.auto false; git add -A; git commit -qm Fill; git gc -q");
    project.sh("sync");
    project
}

/// A run with the gate `true`, which goes on where the last one with these arguments stopped.
pub(crate) fn engine(project: &Project, agent: &str, max: usize, args: &[&str]) -> Command {
    project.with_agent("run", agent, &[args, &["--json", "--verify", "true", "--max", &max.to_string()]].concat())
}

/// Milliseconds from each iteration's end to the next, which leaves start-up out.
pub(crate) fn iterations(command: &mut Command) -> Vec<f64> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let times: Vec<_> = lines.filter(|line| line.contains("iteration_finished")).map(|_| Instant::now()).collect();
    child.wait().unwrap();
    times.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1e3).collect()
}

pub(crate) fn shell_loop(project: &Project, rounds: usize) -> Vec<f64> {
    let script = r#"for n in $(seq $1); do
        sh -c "$0" && sh -c true && git add -A && git commit -qm Work && echo iteration_finished
    done"#;
    iterations(
        project.command("sh").args(["-c", script, AGENT, &rounds.to_string()]).env("AUTOLOOP_REPORT", "../report"),
    )
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
