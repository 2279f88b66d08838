//! The memory file on a real disk, and a plan that is made again.

use autoloop_tests::project::{DILIGENT, FULL_ACCESS};

use crate::project;

const FILE: &str = ".git/autoloop-memory.md";
const LEARNER: &str = r#"cat > "$OUT/prompt"; echo work >> a.txt; echo '{"outcome": "done", "learned": ["Tests need TZ=UTC"]}' > "$AUTOLOOP_REPORT""#;

#[test]
fn work_is_remembered_until_it_is_accepted_or_merged() {
    for take in ["accept", "merge"] {
        let project = project();
        project.run(LEARNER, &["Mend the dates"]).exits(0);
        assert_eq!(project.sh(&format!("grep -c 'TZ=UTC\\|Mend the dates' {FILE}")), "2");
        match take {
            "accept" => drop(project.autoloop(&["accept", "--all"]).exits(0)),
            _ => drop(project.sh(&format!("git merge -q {}", project.branch()))),
        }
        project.run(LEARNER, &["Other"]).exits(0);
        let prompt = project.out("prompt");
        assert!(prompt.contains("Tests need TZ=UTC") && !prompt.contains("Mend the dates"), "{prompt}");
        assert_eq!(project.sh(&format!("grep -c TZ=UTC {FILE}; git status --short")), "1");
    }
}

#[test]
fn a_file_as_windows_saves_it_is_read_and_one_that_is_no_text_is_left_alone() {
    let project = project();
    project.write(FILE, "\u{feff}- Prices are in €\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.run(LEARNER, &["One"]).exits(0);
    assert!(project.out("prompt").contains("- Prices are in €\n"));

    project.write(FILE, b"- Caf\xe9\n");
    project.run(DILIGENT, &["Two"]).exits(0).says("autoloop-memory.md: it is not valid UTF-8");
    assert_eq!(std::fs::read(project.root.join(FILE)).unwrap(), b"- Caf\xe9\n");
}

#[test]
fn an_answer_or_feedback_makes_a_new_plan_and_yes_approves_that_one() {
    let project = project();
    let planner = r#"step=Guess; cat > prompt; echo planned >> "$OUT/plans"
        grep -q 'Answer: Tabs' prompt && grep -q '] Guess' prompt && step=Tabs; grep -q 'Answer: Shorter' prompt && step=Short
        echo '{"outcome": "done", "decisions": ["Which separator?"], "add": [{"title": "'$step'"}]}' > "$AUTOLOOP_REPORT""#;
    let prep = |more: &[&str]| {
        project.autoloop(&[&["prep", "Add CSV", "--command", planner], &FULL_ACCESS[..], more].concat())
    };
    prep(&[]).exits(3).says("- [ ] Guess");
    prep(&["--answer", "1=Tabs"]).exits(3).says("- [ ] Tabs").never_says("Decision 2");
    prep(&["--answer", "1=Tabs", "--feedback", "Shorter"]).exits(3).says("- [ ] Short");
    prep(&["--answer", "1=Tabs", "--feedback", "Shorter", "--yes"]).exits(0).says("- [ ] Short");
    assert_eq!(project.out("plans").lines().count(), 3);
}
