//! What lanes gain, and what they cost.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use autoloop_tests::process::{Outcome, Running};
use autoloop_tests::project::Project;

use crate::measure::repository;

fn run(project: &Project, items: usize, lanes: usize, wait: &str, gate: &str) -> Command {
    let agent = format!(r#"{wait}; echo work > "$AUTOLOOP_ITEM"; echo '{{"outcome":"done"}}' > "$AUTOLOOP_REPORT""#);
    let queue = project.queue(&Vec::from_iter((0..items).map(|nth| format!("item-{nth}"))));
    project.with_agent(
        "run",
        &agent,
        &["--queue", queue, "--max", "999", "--parallel", &lanes.to_string(), "--verify", gate, "--json"],
    )
}

/// From the command's start to its end.
pub(crate) fn speed_up() -> String {
    let [one, eight, sixteen] = [1, 8, 16].map(|lanes| {
        let project = repository(100);
        let (mut command, started) = (run(&project, 32, lanes, "sleep 3", "true"), Instant::now());
        Outcome::of(&mut command).exits(0);
        started.elapsed().as_secs_f64()
    });
    format!(
        "8 lanes {:.1}×, 16 lanes {:.1}× ({eight:.1} s and {sixteen:.1} s against {one:.1} s)",
        one / eight,
        one / sixteen
    )
}

/// With 16 lanes and such a gate, changes always wait. So the time from a verdict to the next turn is time lost.
pub(crate) fn verifier_pauses() -> String {
    let project = repository(100);
    let mut child =
        run(&project, 48, 16, "sleep 3", "sleep 0.3").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut turns, mut verdicts) = (Vec::new(), Vec::new());
    for line in BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap) {
        turns.extend(line.contains("verification_started").then(Instant::now));
        verdicts.extend(line.contains("iteration_finished").then(Instant::now));
    }
    child.wait().unwrap();
    let gaps: Vec<_> =
        verdicts.iter().zip(&turns[1..]).map(|(verdict, turn)| (*turn - *verdict).as_secs_f64()).collect();
    let whole = (verdicts[verdicts.len() - 1] - turns[0]).as_secs_f64();
    let longest = gaps.iter().copied().fold(0.0, f64::max);
    format!("{:.1}% of the time, and at most {:.0} ms at once", 100.0 * gaps.iter().sum::<f64>() / whole, longest * 1e3)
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
