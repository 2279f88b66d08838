//! What an iteration costs, and how that grows.

use autoloop_tests::project::Project;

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

/// An old run and a young one take turns, over the fifty iterations around each mark.
pub(crate) fn late_against_early() -> String {
    let agent = format!(r#"wc -c > "$OUT/prompt"; {AGENT}"#);
    let runs = [(repository(100), 975), (repository(100), 25)];
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..=ROUNDS {
        for ((project, first), times) in runs.iter().zip(&mut times) {
            let taken = iterations(&mut engine(project, &agent, first + round * 10, &["Task", "--no-fresh-clone"]));
            times.extend(taken.into_iter().filter(|_| round > 0));
        }
    }
    let ([late, early], [long, short]) = (times.map(median), runs.map(|(project, _)| number(&project.out("prompt"))));
    format!("time {:.2}× ({late:.1} ms against {early:.1} ms), prompt {:.2}×", late / early, long / short)
}

pub(crate) fn long_queue_against_short() -> String {
    let agent = AGENT.replace("progress", "done");
    let runs = [10_000, 1000].map(|items| {
        let project = repository(100);
        let queue = project.queue(&(0..items).map(|nth| format!("item-{nth}")).collect::<Vec<_>>());
        (project, queue)
    });
    let mut times = [Vec::new(), Vec::new()];
    for round in 1..=ROUNDS {
        for ((project, queue), times) in runs.iter().zip(&mut times) {
            times.extend(iterations(&mut engine(project, &agent, round * 10, &["--queue", queue])));
        }
    }
    let size = |(project, _): (Project, _)| {
        number(&project.sh(&format!("git cat-file -s {}:.claude/autonomous/STATE.json", project.branch())))
    };
    let ([long, short], [large, small]) = (times.map(median), runs.map(size));
    format!("time {:.1}× ({long:.1} ms against {short:.1} ms), state file {:.1}×", long / short, large / small)
}

fn number(text: &str) -> f64 {
    text.parse().unwrap()
}
