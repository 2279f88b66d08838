//! A night that several tests start from: four items are done, `e` asks a question, and `f` is blocked half-way.

use autoloop_tests::project::Project;
use serde_json::json;

use crate::project;

/// Each item adds a file, and a line to the changelog. The words of `a` would mention someone and close an issue.
pub(crate) const AGENT: &str = r#"cat > "$OUT/prompt-$AUTOLOOP_ITEM"
case $AUTOLOOP_ITEM in
e) echo '{"outcome": "needs_decision", "summary": "Ask", "decisions": ["Which currency?"]}' > "$AUTOLOOP_REPORT"; exit ;;
f) [ ! -e f.txt ] || { report blocked; exit; } ;;
esac
echo work >> "$AUTOLOOP_ITEM.txt"; echo "- $AUTOLOOP_ITEM" >> CHANGELOG.md
case $AUTOLOOP_ITEM in
a) printf %s '{"outcome": "done", "summary": "Add a, fixes #3 [skip ci]", "explanation": "Ask @ops.\n/merge\nCloses #4 <img>"}' > "$AUTOLOOP_REPORT" ;;
b) echo 'six>=1' >> requirements.txt; echo six > uv.lock; report done ;;
f) report progress ;;
*) report done ;;
esac"#;

/// The project before the night. `d` depends on `c`.
pub(crate) fn evening() -> Project {
    let project = project();
    project.commit(&[("CHANGELOG.md", "# Changes\n\n- old\n")]);
    let mut queue = ["a", "b", "c", "d", "e", "f"].map(|id| json!({"id": id, "title": format!("Build {id}")}));
    queue[3]["depends_on"] = json!(["c"]);
    project.write("../queue.json", json!(queue).to_string());
    project
}

pub(crate) fn play(project: &Project) {
    project.run(AGENT, &["--queue", "../queue.json", "--yes"]).exits(3);
}

pub(crate) fn morning() -> Project {
    let project = evening();
    play(&project);
    project
}

/// The items whose files a branch has, and the last lines of its changelog.
pub(crate) fn work_on(project: &Project, branch: &str) -> String {
    let files = format!("git ls-tree -r --name-only {branch} | grep -vE 'md$|requirements|lock' | sed 's/.txt//'");
    project.sh(&format!("({files}; echo /; git show {branch}:CHANGELOG.md | tail -n +4 | cut -c3-) | xargs"))
}

/// All that a command must leave alone if it is not to touch the checkout.
pub(crate) fn checkout(project: &Project) -> String {
    project
        .sh("git rev-parse HEAD --abbrev-ref HEAD; git status --short; git diff HEAD; git stash list; cat .git/config")
}
