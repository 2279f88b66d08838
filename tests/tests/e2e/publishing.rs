//! Nothing leaves the machine unasked: private commits, the user's hook, other branches, and an agent's markup.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};
use autoloop_tests::terminal::Terminal;
use comrak::nodes::NodeValue;
use serde_json::json;

use crate::project;

/// `main` is one commit ahead of the remote's.
fn ahead() -> Project {
    let project = project();
    project.add_remote();
    project.sh("echo mine > diary; git add diary; git commit -qm 'My diary'");
    project
}

fn is_published(project: &Project) -> bool {
    project.sh("git -C ../remote.git log --all --format=%s").contains("My diary")
}

fn is_pushed(project: &Project) -> bool {
    project.sh(&format!("git rev-parse {}", project.branch()))
        == project
            .sh(&format!("git -C ../remote.git for-each-ref --format='%(objectname)' refs/heads/{}", project.branch()))
}

#[test]
fn a_run_on_a_private_commit_stays_here_until_the_user_pushes_it() {
    let project = ahead();
    let night = project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1", "--yes"]).exits(3);
    assert_eq!(night.stderr.matches("The branch is not pushed").count(), 1, "{}", night.stderr);
    let push = format!("git push origin {}", project.branch());
    night.says("1 commit of yours that origin lacks").says("My diary").says(&push);
    project.autoloop(&["add", "More"]).exits(0);
    project.autoloop(&["tick"]).exits(0);
    project.autoloop(&["run", "--max", "2"]).exits(3).says(&push);
    assert!(!is_published(&project));

    project.sh(&push);
    project.autoloop(&["run", "--max", "5"]).exits(0).never_says("not pushed");
    assert!(is_pushed(&project));
}

#[test]
fn no_scheduler_or_driver_publishes_one_either() {
    let project = ahead();
    Outcome::of(&mut project.with_agent("tick", DILIGENT, &["Ticked"])).exits(0).says("My diary");
    project.autoloop(&["tick"]).exits(0);
    let routine = ["routine", "add", "tidy", "Tidy", "--schedule", "every 6h", "--driver", "none", "--yes"];
    project.autoloop(&[&routine[..], &["--command", DILIGENT, "--verify", GATE], &FULL_ACCESS].concat()).exits(0);
    project.autoloop(&["routine", "sweep"]).exits(0).says("My diary");
    Outcome::of(&mut project.with_agent("start", DILIGENT, &["Away", "--driver", "kubernetes"]))
        .exits(1)
        .says("My diary");
    assert!(!is_published(&project));
}

#[test]
fn what_the_remote_has_now_counts_and_not_what_was_last_seen_of_it() {
    for stale in [
        "git push -q origin main:gone; git -C ../remote.git branch -qD gone",
        "git clone -q --bare . ../inner.git; git config remote.origin.pushurl \"$(git remote get-url origin)\"
        git remote set-url origin ../inner.git; git fetch -q",
    ] {
        let project = ahead();
        project.sh(stale);
        project.run(DILIGENT, &["Task"]).exits(0).says("My diary");
        assert!(!is_published(&project), "{stale}");
    }
    // The remote has the commit by another way, and has moved on.
    let project = ahead();
    project
        .sh("git clone -q . ../mate; cd ../mate; git commit -qm Later --allow-empty; git push -q ../remote.git main");
    project.run(DILIGENT, &["Task"]).exits(0).never_says("not pushed");
    assert!(is_pushed(&project));
}

#[test]
fn a_private_commit_that_is_merged_into_the_run_holds_it_back_too() {
    let project = ahead();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1", "--from", "origin/main"]).exits(3);
    assert!(is_pushed(&project));
    project.sh(&format!("git switch -q {}; git merge -q --no-edit main; git switch -q main", project.branch()));
    project.autoloop(&["run", "--max", "5"]).exits(0).says("My diary");
    assert!(!is_published(&project));
}

#[test]
#[ignore = "needs tmux"]
fn on_a_terminal_it_says_what_goes_out_and_a_yes_is_for_the_commits_that_it_names() {
    for answer in ["n", "y"] {
        let project = ahead();
        project.tool("agent", DILIGENT);
        let line = format!("autoloop run Task --command agent --verify true {}", FULL_ACCESS.join(" "));
        let terminal = Terminal::open(&project, &line);
        let screen = terminal.shows("Push the run branch to origin");
        assert!(["tracker", "your answers", "pre-push, are not run"].iter().all(|it| screen.contains(it)), "{screen}");
        terminal.press(&["y", "Enter"]);
        assert!(terminal.shows("Publish 1 commit on origin").contains("My diary"));
        assert!(!is_published(&project));
        terminal.press(&[answer, "Enter"]);
        terminal.shows("exit 0");
        assert_eq!(is_published(&project), answer == "y");

        project.sh("git commit -qm 'Second thoughts' --allow-empty");
        project.run(DILIGENT, &["Other"]).exits(0).says("Second thoughts");
        assert!(!is_pushed(&project));
    }
}

#[test]
fn a_pull_request_has_to_pass_the_users_pre_push_hook() {
    for (folder, setting) in [(".git/hooks", "true"), ("../hooks", "git config core.hooksPath ../hooks")] {
        let project = project();
        project.add_remote();
        project.run(DILIGENT, &["Task", "--no-push"]).exits(0);
        project.tool(
            "scan",
            r#"read _ new _ _; ! git grep work $new -- || { echo "scan: a key" >&2; [ -e "$OUT/fine" ]; }"#,
        );
        project.sh(&format!("mkdir -p {folder}; cp ../bin/scan {folder}/pre-push; {setting}"));
        let send = || project.autoloop(&["pr", "--yes", "--onto", "fix"]);
        send().exits(1).says("scan: a key");
        assert_eq!(project.sh("git -C ../remote.git branch --list fix"), "");
        project.sh("mark fine");
        send().exits(0).says("Pushed fix");
    }
}

#[test]
fn pr_adds_only_to_a_branch_that_it_made() {
    let project = project();
    project.add_remote();
    project.sh("git push -q origin main:develop");
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--no-push"]).exits(0);
    project.autoloop(&["accept", "a", "--onto", "mine"]).exits(0);
    project.autoloop(&["accept", "a"]).exits(0);
    project.sh("git push -q origin main main:release mine:staging");
    let refs = || project.sh("git -C ../remote.git for-each-ref");
    let before = refs();
    for onto in ["main", "release", "staging", "develop", &project.branch()] {
        project.autoloop(&["pr", "--onto", onto, "--base", "develop", "--yes"]).exits(1).says("choose another");
    }
    assert_eq!(refs(), before);
    for item in ["a", "b"] {
        project.autoloop(&["pr", item, "--onto", "fix", "--base", "develop", "--yes"]).exits(0).says("Pushed fix");
    }
}

#[test]
fn no_words_of_an_agent_become_html_or_a_picture() {
    let mut texts: Vec<String> = [
        "http://a.invalid/` <img src=x> `",
        "www.a.invalid/<img src=x> and (http://a.invalid/(` <img src=x> `",
        "a | b\n:-|:-\n`x | <img src=x> ` | y",
        "| a | b |\n| - | - |\n| `x | ![a](b)` |",
        "`a\n` <img src=x> ` b` `\n```\n<img src=x>",
        "Keep `Vec<String>` as it is",
    ]
    .map(str::to_owned)
    .into();
    let pieces = [
        "`",
        "`",
        " `",
        "` ",
        " ",
        " ",
        "\n",
        "\\",
        "|",
        " | ",
        "\n:-|-\n",
        "\n|-|\n",
        "\n:-:\n",
        "(",
        "\"",
        "*",
        "_",
        "&",
        "http://a.invalid/",
        "www.a.invalid",
        "a@a.invalid",
        "<img src=x>",
        "<!--",
        "![a](b)",
        "fixes #1",
        "[skip ci]",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut paragraph = || (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    texts.extend((0..14).map(|_| (0..8).map(|_| paragraph()).collect::<Vec<_>>().join("\n\n")));

    let project = project();
    project.add_remote();
    let ids: Vec<_> = (0..texts.len()).map(|at| at.to_string()).collect();
    for (id, text) in ids.iter().zip(&texts) {
        let report = json!({"outcome": "done", "summary": text.lines().next(), "explanation": text});
        project.write(&format!("../out/{id}"), report.to_string());
    }
    let agent = r#"touch $AUTOLOOP_ITEM; cp "$OUT/$AUTOLOOP_ITEM" "$AUTOLOOP_REPORT""#;
    project.run(agent, &["--queue", project.queue(&ids), "--max", "99", "--no-push"]).exits(0);
    let shown = project.autoloop(&["pr", "--dry-run"]).exits(0).stdout;

    let mut options = comrak::Options::default();
    (options.extension.table, options.extension.autolink, options.extension.strikethrough) = (true, true, true);
    for text in [&shown[shown.find("## What changed").unwrap()..], &project.log()] {
        let (arena, mut has_code) = (comrak::Arena::new(), false);
        for node in comrak::parse_document(&arena, text, &options).descendants() {
            let data = node.data.borrow();
            let is_sound = match &data.value {
                NodeValue::HtmlBlock(block) => {
                    block.literal.contains("autoloop:") && block.literal.lines().count() == 1
                }
                NodeValue::HtmlInline(_) | NodeValue::Image(_) | NodeValue::Table(_) => false,
                _ => true,
            };
            assert!(is_sound, "{:?} in {:?}", data.value, text.lines().nth(data.sourcepos.start.line - 1));
            has_code |= matches!(&data.value, NodeValue::Code(code) if code.literal == "Vec<String>");
        }
        assert!(has_code, "{text}");
    }
}
