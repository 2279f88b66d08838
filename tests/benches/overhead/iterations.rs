//! What an iteration costs.

use crate::measure::{AGENT, CONTAINED, FULL_ACCESS, engine, iterations, median, repository, shell_loop};

const ROUNDS: usize = 5;

/// The two take turns, so that the machine's moods hit both.
pub(crate) fn against_shell(files: usize, each_round: usize, posture: &str) -> String {
    let project = repository(files);
    let args = ["Task", "--no-fresh-clone", "--permission-mode", posture];
    let (mut ours, mut shell) = (Vec::new(), Vec::new());
    for round in 1..=ROUNDS {
        ours.extend(iterations(&mut engine(&project, AGENT, round * each_round, &args)));
        shell.extend(shell_loop(&project, each_round));
    }
    let (ours, shell) = (median(ours), median(shell));
    format!("{:.2}× the shell loop ({ours:.1} ms against {shell:.1} ms)", ours / shell)
}

/// What the sandbox adds to one process. An iteration has two, the agent and the gate.
///
/// The project has three stacks and the machine's own PATH and toolchains, since each of those is a mount.
pub(crate) fn sandbox() -> String {
    let mut runs = [FULL_ACCESS, CONTAINED].map(|posture| {
        let mut project = repository(100);
        project.commit(&[("Cargo.toml", ""), ("package.json", "{}"), ("pyproject.toml", "")]);
        project.set("PATH", format!("{}:{}", project.env["PATH"], std::env::var("PATH").unwrap()));
        (project, posture, Vec::new())
    });
    for round in 1..=ROUNDS {
        for (project, posture, times) in &mut runs {
            let network = if *posture == CONTAINED { "restricted" } else { "open" };
            let args = ["Task", "--no-fresh-clone", "--permission-mode", posture, "--network", network];
            times.extend(iterations(&mut engine(project, AGENT, round * 30, &args)));
        }
    }
    let [outside, inside] = runs.map(|(.., times)| median(times));
    format!("{:.1} ms (an iteration takes {inside:.1} ms against {outside:.1} ms)", (inside - outside) / 2.0)
}
