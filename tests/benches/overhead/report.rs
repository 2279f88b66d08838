//! How long the HTML report of a very large night takes to make, and to open.

use std::time::Instant;

use autoloop_tests::process::{Outcome, is_root};
use autoloop_tests::project::Project;

use crate::measure::{engine, median, repository};

/// 200 items, with 50,000 changed lines in all.
pub(crate) fn large_night() -> Project {
    let (project, ids) = (repository(100), Vec::from_iter((0..200).map(|nth| format!("item{nth}"))));
    let agent = r#"seq 250 | sed 's|.*|const value& = compute("name", &); // why|' > "$AUTOLOOP_ITEM.js"; report done"#;
    Outcome::of(&mut engine(&project, agent, 200, &["--queue", project.queue(&ids), "--no-proof"])).exits(0);
    project
}

pub(crate) fn large_page() -> String {
    let Ok(chromium) = which::which("chromium") else { return "install Chromium".to_owned() };
    let project = large_night();
    let seconds = |work: &dyn Fn()| {
        let once = |_| {
            let started = Instant::now();
            work();
            started.elapsed().as_secs_f64()
        };
        median((0..5).map(once).collect())
    };
    let making =
        seconds(&|| project.write("../large.html", project.autoloop(&["report", "--format", "html"]).exits(0).stdout));
    project.write("../empty.html", "<p>Nothing</p>");
    let open = |page: &str| {
        let mut browser = project.command(&chromium);
        browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
        browser.args(["--disable-background-networking", "--disable-component-update", "--screenshot=../shot.png"]);
        Outcome::of(
            browser.args(is_root().then_some("--no-sandbox")).arg(format!("file://{}/{page}", project.scratch)),
        )
        .exits(0);
    };
    let (large, empty) = (seconds(&|| open("large.html")), seconds(&|| open("empty.html")));
    let size = project.scratch.join("large.html").metadata().unwrap().len() as f64 / 1e6;
    format!(
        "{size:.1} MB, made in {making:.2} s; Chromium takes {:.2}× an empty page ({large:.2} s against {empty:.2} s)",
        large / empty
    )
}
