//! The HTML report, `accept` and `clean`.

use autoloop_tests::process::{Outcome, is_root};
use autoloop_tests::project::{DILIGENT, Project};
use serde_json::{Value, json};

use crate::project;

const MARKUP: &str = "</pre><script>document.title='ran'</script><img src=x>";

/// Three items are done: `b` depends on `a`, and `c` edits the file that `a` made.
fn three_items() -> Project {
    let project = project();
    let queue =
        json!([{"id": "a", "title": "A"}, {"id": "b", "title": "B", "depends_on": ["a"]}, {"id": "c", "title": "C"}]);
    project.write("../queue.json", queue.to_string());
    project
        .run(&format!("[ $AUTOLOOP_ITEM != c ] || echo more >> a.txt; {DILIGENT}"), &["--queue", "../queue.json"])
        .exits(0);
    project
}

#[test]
fn a_refused_acceptance_names_the_item_and_changes_nothing() {
    let project = three_items();
    let refused = |args: &[&str], why: &str| {
        let look = || project.sh("git rev-parse HEAD; git status --short; git worktree list");
        let before = look();
        project.autoloop(&[&["accept"], args].concat()).exits(1).says(why);
        assert_eq!(look(), before);
    };
    refused(&["b"], "depends on item a");
    refused(&["c"], "conflicts without item a");
    refused(&["a", "z"], "no such item");
    refused(&["a", "--verify", "test -e b.txt"], "with item a on main, the gate");
    project.write("a.txt", "mine");
    refused(&["a"], "a.txt");
    project.commit(&[]);
    refused(&["--all"], "conflicts with main");
    project.autoloop(&["accept"]).exits(2).says("name the items");
}

#[test]
fn work_is_accepted_once_and_without_the_records() {
    let project = three_items();
    project.commit(&[("mine", "later work")]);
    project.write("README.md", "uncommitted");
    project.autoloop(&["accept", "a"]).exits(0);
    project.autoloop(&["accept", "--all"]).exits(0).says("Accepted b, c: 2 commits");
    project.autoloop(&["accept", "--all"]).exits(0).says("Nothing to accept");
    assert_eq!(project.sh("git ls-files | xargs; cat README.md"), "README.md a.txt b.txt c.txt mine\nuncommitted");
}

#[test]
fn a_long_task_is_accepted_up_to_an_iteration() {
    let project = project();
    project.run("touch step-$AUTOLOOP_ITERATION; report progress", &["Task", "--max", "3"]).exits(3);
    project.autoloop(&["accept", "task", "--through", "2"]).exits(0);
    assert_eq!(project.sh("echo step-*"), "step-1 step-2");
}

#[test]
fn clean_deletes_work_only_by_name_and_spares_a_live_run() {
    let project = project();
    project.run("touch broken; report done", &["Fail", "--attempts", "1"]).exits(3);
    let (ended, attempt) = (project.branch(), project.sh("git for-each-ref --format='%(refname)' refs/autoloop"));
    let live = project.launch("mark up; sleep 600", &["Stay"]);
    project.out("up");
    let running = project.branch();
    project.autoloop(&["status"]).says(&format!("{ended}: ended"));
    project.autoloop(&["clean"]).exits(0).says("left alone").says("it keeps 1 attempt");
    project.autoloop(&["clean", "--branch", &running]).exits(1).says("has not ended");
    project.autoloop(&["clean", "--branch", "main"]).exits(1);
    project.sh(&format!("git rev-parse --verify {ended} && git cat-file -e {attempt}:broken"));
    project.autoloop(&["clean", "--branch", &ended, "--attempt", &attempt]).exits(0);
    assert_eq!(project.sh("git for-each-ref --format='%(refname:short)'"), format!("{running}\nmain"));
    live.kill();
    project.autoloop(&["status"]).says("its engine is dead");
    project.autoloop(&["cancel", "--now"]).exits(0);
}

/// A night in which the user, the agent, its files and the gate all speak markup.
fn markup_everywhere() -> Project {
    let mut project = project();
    let long = format!("{MARKUP}\u{1b}[2J{}", "x".repeat(150));
    project.set("TEXT", &long);
    project.set("REPORT", json!({"outcome": "done", "summary": long, "distrust": [long], "decisions": [long]}));
    let agent = r#"echo "$TEXT" > page; printf %s "$REPORT" > "$AUTOLOOP_REPORT""#;
    project.run(agent, &[&long, "--verify", r#"echo "$TEXT""#]).exits(0).never_says("\u{1b}");
    project
}

#[test]
fn the_page_is_opened_and_text_stays_text() {
    let project = markup_everywhere();
    for opener in ["xdg-open", "open"] {
        project.tool(opener, r#"mark opened "$1""#);
    }
    project.autoloop(&["status"]).never_says("\u{1b}");
    let path = project.autoloop(&["report", "--open"]).exits(0).stdout;
    let page = std::fs::read_to_string(path.trim()).unwrap();
    assert!(page.contains("document.title") && !page.contains("<script") && !page.contains("<img"));
    if cfg!(target_os = "linux") {
        assert_eq!(project.out("opened"), path.trim());
    }
}

/// What Chromium measures on the page at a phone's width. Scheme 0 is dark, and 1 is light.
fn in_a_browser(project: &Project, scheme: u8) -> Value {
    project.write("../report.html", project.autoloop(&["report", "--format", "html"]).stdout);
    project.write("../phone.html", include_str!("phone.html"));
    let mut chromium = project.command(which::which("chromium").unwrap());
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"]);
    chromium.args(is_root().then_some("--no-sandbox")).arg(format!("--blink-settings=preferredColorScheme={scheme}"));
    let page = Outcome::of(chromium.args(["--dump-dom", &format!("file://{}/phone.html", project.scratch)])).stdout;
    serde_json::from_str(page.split(['<', '>']).find(|text| text.starts_with('{')).unwrap()).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_the_page_fits_a_phone_by_day_and_by_night() {
    let project = markup_everywhere();
    let sound = |dark| json!({"overflow": 0, "foreign": 0, "requests": 0, "bars": true, "added": 1, "unheld": [], "keywords": [], "legible": true, "dark": dark});
    assert_eq!([in_a_browser(&project, 0), in_a_browser(&project, 1)], [sound(true), sound(false)]);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn the_page_colours_code_and_marks_the_line_that_no_test_holds() {
    let project = project();
    let test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_total(self): self.assertEqual(shop.total(2), 3)\n";
    project.commit(&[("shop.py", "def total(n):\n    return n + 1\n"), ("test_shop.py", test)]);
    let agent = r"printf 'def tip(n):\n    return n * 2\n' >> shop.py; report done";
    project.run(agent, &["Task", "--verify", "python3 -B -m unittest"]).exits(0);
    for scheme in [0, 1] {
        let page = in_a_browser(&project, scheme);
        assert_eq!(
            (&page["unheld"], &page["keywords"]),
            (&json!(["def tip(n):", "    return n * 2"]), &json!(["def", "return"]))
        );
        assert_eq!((&page["overflow"], &page["legible"]), (&json!(0), &json!(true)));
    }
}

#[test]
fn accept_runs_the_real_gate_or_says_that_its_credential_is_not_here() {
    let project = project();
    let (remote, token) = (project.add_remote(), format!("ghp_{}", "aB3dE6gH9".repeat(4)));
    project.run(DILIGENT, &["Task", "--verify", &format!("T={token}; [ ${{#T}} = 40 ]")]).exits(0);
    let (clone, branch) = (Project::clone_of(crate::PROGRAM, &remote), project.branch());
    clone.autoloop(&["accept", "--run", &branch, "--yes"]).exits(1).says("credential").never_says(&token);
    project.autoloop(&["accept", "--all"]).exits(0).never_says(&token);
    assert_eq!(project.sh("cat task.txt"), "work");
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_is_an_error() {
    let project = three_items();
    let said = project.sh(&format!("'{}' report 2>&1 >/dev/full || echo \"exit $?\"", project.program));
    assert!(said.contains("No space left") && said.ends_with("exit 1"), "{said}");
}

#[test]
fn accept_names_unfinished_items_and_the_commits_that_it_leaves() {
    let project = project();
    project.run("echo more >> begun; report progress", &["Task", "--max", "2"]).exits(3);
    let script = "touch notes; git add notes; git commit -qm Notes; git rev-parse HEAD; git switch -q main";
    let mine = project.sh(&format!("git switch -q {}; {script}", project.branch()));
    let said = format!("takes them: {}\n", &mine[..10]);
    project.autoloop(&["accept", "task"]).exits(0).says("Accepted task (unfinished): 2 commits").says(&said);
}
