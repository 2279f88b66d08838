//! How the engine's work grows with the change and with the queue.

use autoloop_tests::project::Project;
use serde_json::{Value, json};

use crate::measure::{CONTAINED, repository};
use crate::resources::seconds_of;

/// Sixty files of code and their sixty files of tests are each half rewritten. The agent only copies them.
pub(crate) fn large_change() -> String {
    let project = repository(100);
    for (folder, changes) in [(".", false), ("../new", true)] {
        for file in 0..60 {
            let value = |nth: usize| file * 1000 + nth + if changes && nth < 21 { 500 } else { 0 };
            let code = (0..42).map(|nth| format!("export function f{nth}(x) {{\n  return x + {};\n}}\n", value(nth)));
            let tests =
                (0..42).map(|nth| format!("test('f{nth}', () => {{\n  equal(f{nth}(1), {});\n}});\n", value(nth) + 1));
            project.write(&format!("{folder}/lib/m{file}.js"), String::from_iter(code));
            project.write(&format!("{folder}/tests/m{file}.test.js"), String::from_iter(tests));
        }
    }
    project.commit(&[]);
    let agent = format!("cp -R '{}/new/.' .; report done", project.scratch);
    let seconds = seconds_of(&mut project.with_agent("run", &agent, &["Task", "--verify", "true"]));
    let change = project.sh(&format!("git diff --shortstat main {} -- lib tests", project.branch()));
    format!("{seconds:.1} s of the processor ({change})")
}

/// The processor's time for each command, where every item depends on the one before. The run is in the sandbox.
pub(crate) fn long_chain_against_short() -> String {
    let [long, short] = [1000, 100].map(chain);
    let compared = ["the run", "`report`", "`reject`", "`accept`"].iter().zip(long.iter().zip(short));
    let compared =
        compared.map(|(name, (long, short))| format!("{name} {:.1}× ({long:.2} s against {short:.2} s)", long / short));
    compared.collect::<Vec<_>>().join(", ")
}

fn chain(items: usize) -> [f64; 4] {
    let project = repository(100);
    let item = |nth: usize| {
        let before = Vec::from_iter(nth.checked_sub(1).map(|before| before.to_string()));
        json!({"id": nth.to_string(), "title": format!("Build part {nth}"), "depends_on": before})
    };
    project.write("../queue.json", Value::from_iter((0..items).map(item)).to_string());
    let agent = r#"echo "$AUTOLOOP_ITEM" > d0/f0; echo '{"outcome":"done"}' > "$AUTOLOOP_REPORT""#;
    let args = ["--queue", "../queue.json", "--max", "9999", "--verify", "true", "--permission-mode", CONTAINED];
    let run = seconds_of(&mut project.with_agent("run", agent, &args));
    assert_eq!(project.statuses().matches("=gated").count(), items);
    let seconds = |project: &Project, args: &[&str]| seconds_of(project.command(&project.program).args(args));
    let half = (items / 2).to_string();
    let [report, reject, accept] =
        [&["report"][..], &["reject", &half], &["accept", "--all"]].map(|args| seconds(&project, args));
    assert_eq!(project.sh("cat d0/f0"), (items / 2 - 1).to_string());
    [run, report, reject, accept]
}
