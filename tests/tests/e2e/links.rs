//! A link in the repository does not decide where autoloop writes.

use crate::project;

const INIT: &[&str] = &["init", "--yes", "--force", "--verify", "true"];
const IMPORT: &[&str] = &["import", "../queue.json", "--write"];
const HOOKS: &[&str] = &["hook", "install"];

#[test]
fn nothing_is_written_through_a_committed_link_that_leaves_the_project() {
    for (link, target, command) in [
        ("autoloop.toml", "$OUT/new", INIT),
        ("autoloop.toml", "../out/file", INIT),
        ("autoloop.toml", ".git/hooks/pre-commit", INIT),
        (".claude/autonomous/STATE.json", "$OUT/file", IMPORT),
        (".claude/autonomous", "$OUT", IMPORT),
        (".claude/settings.local.json", "$OUT/file", HOOKS),
        (".claude", "$OUT", HOOKS),
        (".agents/skills", "$OUT", HOOKS),
        (".agents", ".git", HOOKS),
    ] {
        let project = project();
        project.queue(&["a"]);
        project.sh(&format!(
            r#"touch "$OUT/file"; mkdir -p $(dirname {link}); ln -s "{target}" {link}; git add -Af; git commit -qm Link"#
        ));
        project.autoloop(command).exits(1).says(&format!("{link} is a link from the repository"));
        assert_eq!(project.sh(r#"ls -A "$OUT"; cat "$OUT/file"; git status --short --ignored"#), "file", "{link}");
    }
}

#[test]
fn the_copy_of_an_earlier_prepared_file_follows_no_link() {
    let project = project();
    project.queue(&["a"]);
    project.write(".claude/autonomous/STATE.json", "earlier");
    project.sh(r#"ln -s "$OUT/new" .claude/autonomous/STATE.json.1.bak; git add -A; git commit -qm Link"#);
    project.autoloop(IMPORT).exits(0);
    assert_eq!(project.sh(r#"ls -A "$OUT"; cat .claude/autonomous/STATE.json.2.bak"#), "earlier");
}

#[test]
fn a_link_within_the_project_or_of_the_users_own_is_followed() {
    let project = project();
    project.sh(
        r#"mkdir tools .claude; touch tools/autoloop.toml; ln -s tools/autoloop.toml .; git add -A; git commit -qm Link
        echo {} > "$OUT/settings"; ln -s "$OUT/settings" .claude/settings.local.json"#,
    );
    project.autoloop(INIT).exits(0);
    project.autoloop(HOOKS).exits(0);
    assert_eq!(project.sh(r#"grep -c ^verify tools/autoloop.toml; grep -c session-end "$OUT/settings""#), "1\n1");
}
