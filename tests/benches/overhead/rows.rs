//! One function for each row of the table.
#![allow(unsafe_code)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use autoloop_tests::project::Project;

/// Shell built-ins only, so that the agent costs one process and no more.
const AGENT: &str = r#"echo work >> "d0/f0"; echo '{"outcome":"progress"}' > "$AUTOLOOP_REPORT""#;
const ROUNDS: usize = 5;

type Row = (&'static str, fn() -> String);

pub(crate) fn print() {
    let rows: [Row; 5] = [
        ("time per iteration, 100 files", || against_shell(100, 60)),
        ("time per iteration, 20,000 files", || against_shell(20_000, 12)),
        ("time per iteration, 200,000 files", || against_shell(200_000, 5)),
        ("peak memory", || memory(AGENT)),
        ("peak memory, 300 MB of output on one line", || memory(&format!("head -c 300000000 /dev/zero; {AGENT}"))),
    ];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!("| measure | result |\n| --- | --- |");
    for (name, measure) in rows {
        if wanted.is_empty() || wanted.iter().any(|word| name.contains(word)) {
            println!("| {name} | {} |", measure());
        }
    }
}

fn repository(files: usize) -> Project {
    let project = Project::new(env!("CARGO_BIN_EXE_autoloop-under-test"));
    (0..files).for_each(|nth| project.write(&format!("d{}/f{}", nth / 100, nth % 100), format!("file {nth}\n")));
    project.sh(
        "git config gc.auto 0; git config maintenance.auto false; git add -A; git commit -qm Fill; git gc -q; sync",
    );
    project
}

fn engine(project: &Project, agent: &str, max: usize) -> Command {
    project.with_agent("run", agent, &["Task", "--json", "--verify", "true", "--max", &max.to_string()])
}

/// Milliseconds between one line that holds `mark` and the next, which leaves start-up out.
fn intervals(command: &mut Command, mark: &str) -> Vec<f64> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let times: Vec<_> = lines.filter(|line| line.contains(mark)).map(|_| Instant::now()).collect();
    child.wait().unwrap();
    times.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1e3).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn shell_loop(project: &Project, iterations: usize) -> Vec<f64> {
    let script =
        r#"for n in $(seq $1); do sh -c "$0" && sh -c true && git add -A && git commit -qm Work && echo done; done"#;
    let mut command = project.command("sh");
    intervals(command.args(["-c", script, AGENT, &iterations.to_string()]).env("AUTOLOOP_REPORT", "../report"), "done")
}

/// The two take turns, so that the machine's moods hit both.
fn against_shell(files: usize, iterations: usize) -> String {
    let project = repository(files);
    let (mut ours, mut shell) = (Vec::new(), Vec::new());
    for round in 1..=ROUNDS {
        ours.extend(intervals(&mut engine(&project, AGENT, round * iterations), "iteration_finished"));
        shell.extend(shell_loop(&project, iterations));
    }
    let (ours, shell) = (median(ours), median(shell));
    format!("{:.2}× the shell loop ({ours:.1} ms against {shell:.1} ms)", ours / shell)
}

/// What the kernel counted for a process and all that it waited for.
fn usage(pid: u32) -> libc::rusage {
    // SAFETY: all zeros are a valid `rusage`, and both pointers outlive the call.
    unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed());
        libc::wait4(pid.cast_signed(), &mut status, 0, &mut usage);
        usage
    }
}

#[allow(clippy::zombie_processes)]
fn memory(agent: &str) -> String {
    let project = repository(100);
    let child = engine(&project, agent, 3).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let unit = if cfg!(target_os = "macos") { 1e6 } else { 1e6 / 1024.0 };
    format!("{:.1} MB", usage(child.id()).ru_maxrss as f64 / unit)
}
