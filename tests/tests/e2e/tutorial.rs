//! The manual's own examples: the commands of the evening and the morning, in order, and the whole `autoloop.toml`.

use autoloop_tests::forge::{Forge, Remark, Service};
use autoloop_tests::process::Outcome;

use crate::project;

/// It stands in for Claude Code or Codex. Each change comes with a test, and item 3 first asks a question.
const AGENT: &str = r#"
add() { echo "exports.$1 = $2;" >> till.js; echo "require('node:test')('$1', () => require('assert').equal(require('./till').$3, $4));" > "$1.test.js"; }
say() { printf '{"outcome": "done", "summary": "%s", "explanation": "%s"}' "$1" "$2" > "$AUTOLOOP_REPORT"; }
case $AUTOLOOP_ITEM in
1) add tip '(cents) => Math.round(cents / 10)' 'tip(250)' 25; say "Add a tip of ten percent" "It is rounded, since prices are whole cents." ;;
2) add coupon '(cents) => cents - 500' 'coupon(800)' 300; say "Take a coupon off the total" "A coupon is worth five euros." ;;
3) grep -q 'Answer: Euros' || { echo '{"outcome": "needs_decision", "summary": "The currency is not stated", "decisions": ["Which currency should prices be shown in?"]}' > "$AUTOLOOP_REPORT"; exit; }
   add shown '(cents) => cents / 100 + " EUR"' 'shown(250)' '"2.5 EUR"'; say "Show prices in euros" "You chose euros." ;;
*) add bigTip '(cents) => Math.round(cents / 5)' 'bigTip(250)' 50; say "Add a tip of twenty percent" "The reviewer asked for it." ;;
esac"#;

const PAGES: &str = concat!(include_str!("../../../docs/evening.md"), include_str!("../../../docs/morning.md"));

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
#[ignore = "needs gh and Node.js"]
fn the_tutorial_leads_from_init_to_a_reviewed_pull_request() {
    let mut project = project();
    project
        .set("PATH", format!("{}:{}", project.env["PATH"], which::which("node").unwrap().parent().unwrap().display()));
    let test = "require('node:test')('total', () => require('assert').equal(require('./till').total([1, 2]), 3));\n";
    project.commit(&[
        ("package.json", r#"{"name": "till", "scripts": {"test": "node --test", "lint": "node --check till.js"}}"#),
        ("till.js", "exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n"),
        ("total.test.js", test),
        (".npmrc", "audit=false\nupdate-notifier=false\noffline=true\n"),
    ]);
    let forge = Forge::start(Service::GitHub, &mut project);
    project.tool("agent", AGENT);
    project.write("../home/.config/autoloop/config.toml", "command = 'agent'");
    project.write("TODO.md", blocks(PAGES, "markdown").next().unwrap());
    // The reader says yes where asked, waits for the night in the terminal, and opens no browser.
    // A run that leaves work is no failure.
    let reader = r#"
case $1 in init | pr) set -- "$@" --yes ;; start) shift; set -- run "$@" ;; board) exit 0 ;; esac
"$PROGRAM" "$@" || [ $? = 3 ]"#;
    project.tool("autoloop", reader);
    project.set("PROGRAM", crate::PROGRAM);
    for commands in blocks(PAGES, "sh").filter(|commands| !commands.starts_with("cargo install ")) {
        let outcome = Outcome::of(project.command("sh").args(["-ec", commands])).exits(0);
        println!("$ {commands}{}{}", outcome.stderr, outcome.stdout);
        if !forge.pulls().is_empty() {
            forge.repository().remarks = vec![Remark::of_maintainer("till.js", "Please offer twenty percent too.")];
        }
    }
    let [pull] = &forge.pulls()[..] else { panic!("{:?}", forge.pulls()) };
    let subjects = project.sh(&format!("git -C ../remote.git log --reverse --format=%s main..{}", pull.head));
    assert_eq!(subjects, "Add a tip of ten percent\nShow prices in euros\nAdd a tip of twenty percent");
    assert_eq!(project.statuses(), "comment-1=proven");
}

#[test]
fn the_whole_config_in_the_manual_is_read_with_and_without_its_comment_marks() {
    let project = project();
    let config = blocks(include_str!("../../../docs/config.md"), "toml").next().unwrap();
    let all: Vec<_> = config
        .lines()
        .map(|line| line.strip_prefix("# ").filter(|it| it.contains(" = ") || it.starts_with("[[")).unwrap_or(line))
        .collect();
    for config in [config.to_owned(), all.join("\n")] {
        autoloop_core::launch::Config::read("autoloop.toml", &config, false).unwrap();
    }
    let help = project.autoloop(&["run", "--help-all"]).stdout;
    let flags = help
        .split_once("\nWork:")
        .unwrap()
        .1
        .lines()
        .filter_map(|line| line.strip_prefix("      --")?.split([' ', '[']).next());
    let missing: Vec<_> =
        flags.filter(|flag| !all.iter().any(|line| line.starts_with(&format!("{flag} = ")))).collect();
    assert!(missing.is_empty(), "docs/config.md lacks {missing:?}");
}
