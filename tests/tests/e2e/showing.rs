//! Commands that show a change: their output and their pictures, in the report and in a pull request.

use autoloop_tests::forge::{Forge, Service};
use autoloop_tests::process::Outcome;
use autoloop_tests::project::Project;
use serde_json::{Value, json};

use crate::project;

/// The start of a GIF of one pixel, to which a command adds what makes it differ.
const GIF: &str = r"printf 'GIF89a\1\0\1\0\0\0\0'";

/// The agent changes the page, and wants these commands shown.
fn night(project: &Project, shows: &[(&str, &str)], review: &str, args: &[&str]) -> Outcome {
    project.commit(&[("page.html", "<h1>Old</h1>\n")]);
    let shows = Vec::from_iter(shows.iter().map(|(title, run)| json!({"title": title, "run": run})));
    let report = json!({"outcome": "done", "show": shows}).to_string().replace('\'', r"'\''");
    let work = format!(
        r#"echo '<h1>New</h1><script>document.title=1</script>' > page.html; printf %s '{report}' > "$AUTOLOOP_REPORT""#
    );
    let agent = format!("if [ $AUTOLOOP_ROLE = review ]; then {review}; else {work}; fi");
    project.run(&agent, &[&["Change the page"], args].concat())
}

fn shown(project: &Project) -> Value {
    project.autoloop(&["report", "--format", "json"]).json()["items"][0]["shown"].take()
}

fn picture() -> String {
    format!(r#"cat page.html; ({GIF}; cat page.html) > "$AUTOLOOP_SHOW/home page.gif""#)
}

#[test]
fn before_and_after_stand_side_by_side_as_text_and_images() {
    let project = project();
    let looks = r#"cat > "$OUT/prompt"; ls "$AUTOLOOP_SHOW" > "$OUT/seen"; report done"#;
    let shows = [
        ("The <b>page</b>", &*picture()),
        ("The rest", "cat README.md; touch litter"),
        ("Search", "grep Old page.html"),
    ];
    night(&project, &shows, looks, &["--review"]).exits(0);
    let text = project.autoloop(&["report"]).stdout;
    insta::assert_snapshot!(&text[text.find("    Shown").unwrap()..text.find("    Files: ").unwrap()]);
    assert_eq!(project.out("seen"), "1-after-home-page.gif\n1-before-home-page.gif");
    assert!(project.out("prompt").contains("AUTOLOOP_SHOW names. Look at them if you can: 1-before-home-page.gif"));
    assert_eq!((project.landed().as_str(), &shown(&project)[1]["is_same"]), ("page.html", &json!(true)));

    project.autoloop(&["clean"]).exits(0);
    let page = project.autoloop(&["report", "--format", "html"]).stdout;
    assert_eq!(page.matches("<img src=\"data:image/gif;base64,").count(), 2);
    assert!(!page.contains("<script") && !page.contains("<b>page"));
}

#[test]
fn only_a_few_small_images_are_kept() {
    let project = project();
    project.write("../out/private.gif", "GIF89a\x01\0\x01\0\0\0\0private");
    let others = format!(
        r#"cd "$AUTOLOOP_SHOW"; echo '<svg onload="alert(1)"/>' > a.png; ln -s "$OUT/private.gif" b.gif; mkfifo c.gif
        ({GIF}; head -c 5000000 /dev/zero) > d.gif; printf 'GIF89a\377\377\377\377\0\0\0' > e.gif"#
    );
    let many = format!(r#"for n in 1 2 3 4 5; do ({GIF}; echo $n) > "$AUTOLOOP_SHOW/$n.gif"; done"#);
    let linked = r#"rmdir "$AUTOLOOP_SHOW"; ln -s "$OUT" "$AUTOLOOP_SHOW""#;
    night(
        &project,
        &[("Others", &others), ("Many", &many), ("Linked", linked), ("One too many", "true")],
        "exit 1",
        &[],
    )
    .exits(0);
    let shown = shown(&project);
    let counts =
        Vec::from_iter(shown.as_array().unwrap().iter().map(|it| it["after"]["pictures"].as_array().unwrap().len()));
    assert_eq!(counts, [0, 4, 0]);
    let causes = ["not a PNG", "not a plain file", "not a plain file", "larger than 4 MB", "40 million pixels"];
    for (nth, cause) in causes.into_iter().enumerate() {
        assert!(shown[0]["after"]["left_out"][nth].as_str().unwrap().contains(cause), "{shown}");
    }
}

#[test]
fn a_command_that_hangs_costs_the_change_nothing() {
    let project = project();
    night(&project, &[("Server", "sleep 600")], "exit 1", &["--gate-timeout", "2s"])
        .exits(0)
        .says("stopped for taking too long");
    assert_eq!(project.statuses(), "task=gated");
}

#[test]
#[ignore = "needs bubblewrap, Chromium and Python"]
fn the_prompts_own_command_takes_pictures_of_a_served_page_in_the_sandbox() {
    let (other, project) = (project(), project());
    other.run(r#"cat > "$OUT/prompt"; report done"#, &["Look"]).exits(0);
    let prompt = other.out("prompt");
    let browser = prompt.split('`').find(|words| words.contains("--screenshot")).unwrap();
    let served = "http://127.0.0.1:8123/page.html";
    let run = format!(
        "python3 -m http.server 8123 >/dev/null 2>&1 & until curl -so /dev/null --noproxy '*' {served}; do sleep 0.1; done; {}",
        browser.replace("URL", served)
    );
    night(&project, &[("The page", &run)], "exit 1", &["--permission-mode", "workspace-contained"])
        .exits(0)
        .says("Before and after differ");
    assert_eq!(
        project.autoloop(&["report", "--format", "html"]).stdout.matches("<img src=\"data:image/png").count(),
        2
    );
    project.autoloop(&["doctor", "--command", "true"]).says("`chromium` is there");
}

#[test]
#[ignore = "needs gh and glab"]
fn a_pull_request_has_the_text_and_gets_its_pictures_once() {
    for service in [Service::GitHub, Service::GitLab] {
        let mut project = project();
        let forge = Forge::start(service, &mut project);
        project.sh("git push -q origin main");
        night(&project, &[("The page ![x](y) @all", &picture())], "exit 1", &["--no-push"]).exits(0);
        project.sh("git push -q origin main");
        project.autoloop(&["pr", "--yes"]).exits(0).says("look at them first").says("Added 2 pictures");
        project.autoloop(&["pr", "--yes"]).exits(0).says("Nothing is new");
        let body = forge.pulls().remove(0).body;
        assert!(body.contains("## Before and after") && body.contains("  ```text\n  <h1>Old</h1>\n  ```"), "{body}");
        let repository = forge.repository();
        let [comment] = &repository.comments[..] else { panic!("{:?}", repository.comments) };
        assert!(comment.contains("![The page x y all, before](") && comment.contains("/upload-2"), "{comment}");
        assert!(!comment.contains(project.scratch.as_str()), "{comment}");
    }
}

#[test]
fn what_is_shown_does_not_give_away_where_the_worktree_is() {
    let project = project();
    night(&project, &[("Where", r#"echo "$PWD/page.html""#)], "report done", &[]).exits(0);
    assert_eq!(shown(&project)[0]["after"]["output"], "./page.html");
}
