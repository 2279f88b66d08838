//! How quick the board is on a very large night, and what it costs.

use std::time::{Duration, Instant};

use autoloop_tests::browser::{Board, Browser};
use autoloop_tests::process::Outcome;
use autoloop_tests::project::Project;

use crate::measure::{CONTAINED, median, repository};
use crate::report::large_night;

const IDLE: Duration = Duration::from_secs(40);
/// The unit of the processor's time in `/proc`.
const TICKS_A_SECOND: f64 = 100.0;

/// The median time from the start of a navigation until its page is loaded and painted, in milliseconds.
fn time_to_show(browser: &mut Browser, go: &str) -> f64 {
    let shown = "page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now())))))";
    let script = format!("await Promise.all([page.waitForEvent('load'), {go}]); return {shown}");
    median((0..15).map(|_| browser.run(&script).as_f64().unwrap()).collect())
}

/// The median time from a key until the review's next item is painted, in milliseconds.
fn time_to_turn(browser: &mut Browser, key: char) -> f64 {
    let script = format!(
        "await press(); const [was, start] = [page.url(), performance.now()]; await page.keyboard.press('{key}');
        await page.evaluate(async was => {{
            do await new Promise(requestAnimationFrame); while (location.href === was);
            await new Promise(done => setTimeout(done));
        }}, was);
        return performance.now() - start"
    );
    median((0..15).map(|_| browser.run(&script).as_f64().unwrap()).collect())
}

pub(crate) fn large_run() -> String {
    let project = large_night();
    let board = Board::start(&project, &["--no-open"]);
    let mut browser = Browser::open(&project, &board.address);
    let run = browser.run("return page.locator('#ended a').evaluate(link => link.href)");
    let mut open = |address: String| time_to_show(&mut browser, &format!("page.goto({address})"));
    let (empty, overview) = (open(format!("'{}nowhere'", board.address)), open(format!("'{}'", board.address)));
    let (night, review) = (open(run.to_string()), open(format!("{run} + '/review'")));
    let (next, accepted) = (time_to_turn(&mut browser, 'j'), time_to_turn(&mut browser, 'a'));

    browser.go(&board.address);
    let of_board = |file| std::fs::read_to_string(format!("/proc/{}/{file}", board.process.id())).unwrap();
    // Its own time and that of the processes that it has waited for.
    let ticks = || of_board("stat").split(' ').skip(13).take(4).map(|it| it.parse::<f64>().unwrap()).sum::<f64>();
    let mut idle = |address: &str| {
        browser.go(address);
        let before = ticks();
        std::thread::sleep(IDLE);
        100.0 * (ticks() - before) / TICKS_A_SECOND / IDLE.as_secs_f64()
    };
    let (on_overview, on_night) = (idle(&board.address), idle(run.as_str().unwrap()));
    let peak: f64 =
        of_board("status").split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    format!(
        "the overview opens in {overview:.0} ms, the night in {night:.0} ms and the review in {review:.0} ms, against {empty:.0} ms for an empty page; \
        the next item takes {next:.0} ms, or {accepted:.0} ms with accepting; it idles at {on_overview:.2}% of a core on the overview \
        and {on_night:.2}% on the night, with a peak of {:.0} MB",
        peak / 1024.0
    )
}

/// The browser is on the same machine, and shows the run's live page from its first moment.
pub(crate) fn watched_run() -> String {
    let mut ratios = Vec::new();
    for round in 0..3 {
        // Each goes first in turn.
        let [first, second] = [round % 2 == 0, round % 2 == 1].map(seconds_of_run);
        ratios.push(if round % 2 == 0 { first / second } else { second / first });
    }
    let each = Vec::from_iter(ratios.iter().map(|ratio| format!("{ratio:.2}"))).join(", ");
    format!("{:.2}× the same run unwatched ({each})", median(ratios))
}

fn seconds_of_run(is_watched: bool) -> f64 {
    let project = repository(100);
    let watcher = is_watched.then(|| watch(&project));
    let agent = r#"for step in 1 2 3 4 5 6; do echo "step $step"; sleep 0.5; done; echo work > "$AUTOLOOP_ITEM"; echo LOOP_COMPLETE"#;
    let queue = project.queue(&Vec::from_iter((0..24).map(|nth| format!("item{nth}"))));
    let mut run = project.with_agent(
        "run",
        agent,
        &["--queue", queue, "--max", "99", "--parallel", "4", "--permission-mode", CONTAINED],
    );
    std::thread::scope(|scope| {
        let timed = scope.spawn(move || {
            let started = Instant::now();
            Outcome::of(&mut run).exits(0);
            started.elapsed().as_secs_f64()
        });
        if let Some((_board, mut browser)) = watcher {
            browser.run("await page.click('#at-work h3 a'); await see('step', '#lanes');");
            return timed.join().unwrap();
        }
        timed.join().unwrap()
    })
}

fn watch(project: &Project) -> (Board, Browser) {
    let board = Board::start(project, &["--no-open"]);
    let browser = Browser::open(project, &board.address);
    (board, browser)
}
