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

#[test]
fn the_cap_removes_only_lines_that_a_run_wrote() {
    let project = project();
    let own = "- Ask before deploying [from Alice]\n- Prices are net [from the wiki]\n";
    let old: String = (0..200).map(|number| format!("- Fact {number} [from autonomous/old]\n")).collect();
    project.write(FILE, format!("## Facts about the project\n{own}{old}"));
    project.write(".claude/autonomous/STATE.json", r#"{"branch": "tonight", "queue": [{"id": "a", "title": "One"}]}"#);
    project.run(LEARNER, &[]).exits(0);
    assert_eq!(project.branch(), "tonight");
    let text = project.sh(&format!("cat {FILE}"));
    assert!(text.contains(own) && !text.contains("Fact 0 ") && text.contains("Fact 1 "), "{text}");

    project.write(FILE, format!("## Facts about the project\n{}\n{old}", project.sh(&format!("grep TZ= {FILE}"))));
    project.run(&LEARNER.replace("TZ=UTC", "a screen"), &["Two"]).exits(0);
    assert!(!project.sh(&format!("cat {FILE}")).contains("TZ="));
}

#[test]
fn work_is_forgotten_once_accepted_whatever_its_title() {
    let project = project();
    project.run(DILIGENT, &[r#"Mend "name": null"#]).exits(0);
    assert!(project.root.join(FILE).exists());
    project.autoloop(&["accept", "--all"]).exits(0);
    project.run(LEARNER, &["Other"]).exits(0);
    assert!(!project.out("prompt").contains("Mend"));
}

#[test]
fn a_rejection_that_cannot_be_remembered_changes_nothing() {
    let project = project();
    project.run(DILIGENT, &["Task"]).exits(0);
    project.write(FILE, b"- Caf\xe9\n");
    project.autoloop(&["reject", "task", "Too slow"]).exits(1).says("save it as UTF-8");
    project.autoloop(&["report"]).exits(0).never_says("Too slow");
    assert_eq!(std::fs::read(project.root.join(FILE)).unwrap(), b"- Caf\xe9\n");
    project.write(FILE, "- Café\n");
    project.autoloop(&["reject", "task", "Too slow"]).exits(0);
    project.autoloop(&["report"]).exits(0).says("Too slow");
}
