//! What lanes gain, and what they cost.

use std::process::Command;
use std::time::{Duration, Instant};

use autoloop_tests::process::Running;
use autoloop_tests::project::Project;

use crate::measure::{CONTAINED, repository};
use crate::resources::{megabytes, usage_of};

const SESSION_SECONDS: f64 = 6.0;

fn run(project: &Project, items: usize, lanes: usize, wait: &str, gate: &str) -> Command {
    let agent = format!(r#"{wait}; echo work > "$AUTOLOOP_ITEM"; echo '{{"outcome":"done"}}' > "$AUTOLOOP_REPORT""#);
    let queue = project.queue(&Vec::from_iter((0..items).map(|nth| format!("item-{nth}"))));
    project.with_agent(
        "run",
        &agent,
        &["--queue", queue, "--max", "999", "--parallel", &lanes.to_string(), "--verify", gate, "--json"],
    )
}

/// The share of the lanes' time in which an agent is at work, from the command's start to its end, in the sandbox.
///
/// Each item adds a function and a test of it. One test waits, so that Python's `unittest` takes about `gate_seconds`.
pub(crate) fn share_at_work(lanes: usize, items: usize, gate_seconds: f64, args: &[&str]) -> String {
    let project = repository(100);
    let test =
        |body: &str| format!("import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        {body}\n");
    project.commit(&[("test_0.py", &test(&format!("import time; time.sleep({gate_seconds} - 0.1)")))]);
    let agent = format!(
        r#"n=$AUTOLOOP_ITEM; sleep {SESSION_SECONDS}; printf 'def f(x):\n    return x * 2\n' > shop$n.py
        echo "{}" > test_$n.py; report done"#,
        test("import shop$n; self.assertEqual(shop$n.f(3), 6)")
    );
    let (queue, count) = (project.queue(&Vec::from_iter((1..=items).map(|nth| nth.to_string()))), lanes.to_string());
    let usual = ["--queue", queue, "--max", "999", "--parallel", &count, "--permission-mode", CONTAINED];
    let mut command =
        project.with_agent("run", &agent, &[&usual, &["--verify", "python3 -m unittest"][..], args].concat());
    let started = Instant::now();
    let peak = megabytes(&usage_of(&mut command));
    let seconds = started.elapsed().as_secs_f64();
    let statuses = project.statuses();
    let [proven, gated] = ["=proven", "=gated"].map(|label| statuses.matches(label).count());
    let share = 100.0 * items as f64 * SESSION_SECONDS / (lanes as f64 * seconds);
    format!("{share:.0}% ({seconds:.1} s; {proven} proven and {gated} gated; peak memory {peak:.0} MB)")
}

/// The engine's own process, while sixteen agents sleep. It reads /proc, and so needs Linux.
pub(crate) fn at_rest(files: usize) -> String {
    const WATCHED: Duration = Duration::from_secs(10);
    let project = repository(files);
    let engine = Running::start(&mut run(
        &project,
        32,
        16,
        r#"mark "$AUTOLOOP_ITEM"; [ ! -e "$OUT/item-16" ] || sleep 300"#,
        "true",
    ));
    (16..32).for_each(|nth| drop(project.out(&format!("item-{nth}"))));
    autoloop_tests::process::wait_for("the verdicts", || project.status()["proposals"] == serde_json::json!([]));
    let read = |file: &str| std::fs::read_to_string(format!("/proc/{}/{file}", engine.id())).unwrap_or_default();
    // Hundredths of a second, in user code and in the kernel.
    let ticks = || {
        read("stat")
            .rsplit(") ")
            .next()
            .unwrap()
            .split(' ')
            .skip(11)
            .take(2)
            .map(|it| it.parse::<f64>().unwrap())
            .sum::<f64>()
    };
    let before = ticks();
    std::thread::sleep(WATCHED);
    let status = read("status");
    let peak: f64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    format!(
        "peak memory {:.1} MB, and {:.1}% of a core",
        peak * 1024.0 / 1e6,
        (ticks() - before) / WATCHED.as_secs_f64()
    )
}
