//! Watching and steering a night.

use autoloop_tests::browser::{Board, Browser};
use autoloop_tests::process::wait_for;
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, Project};
use serde_json::json;

use crate::project;

/// Each session says what it does, and waits to be let go. So does the gate of item `a`.
const AGENT: &str = r#"echo "$AUTOLOOP_ITEM" >> "$OUT/order"; echo "reading up on $AUTOLOOP_ITEM"
until [ -e "$OUT/go-$AUTOLOOP_ITEM" ] || [ -e "$OUT/go" ]; do sleep 0.05; done
echo work >> "$AUTOLOOP_ITEM.txt"; report done"#;
const GATE: &str = r#"[ ! -e a.txt ] || until [ -e "$OUT/go-gate" ]; do sleep 0.05; done"#;

fn order(browser: &mut Browser) -> String {
    let ids = "return (await page.locator('#queue li > div').allInnerTexts()).map(it => it.split(':')[0]).join(' ')";
    browser.run(ids).as_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs Chromium"]
fn a_night_with_lanes_is_watched_and_steered_across_a_restart_of_the_engine_and_of_the_board() {
    let project = project();
    let board = Board::start(&project, &["--no-open"]);
    let mut browser = Browser::open(&project, &board.address);
    browser.run("await see('There is no run on this machine yet'); await audit('empty'); await page.evaluate('window.isFirst = true')");

    let queue = project.queue(&["a", "b", "c", "d", "e"]);
    let args = ["--queue", queue, "--parallel", "2", "--verify", GATE, "--no-proof", "--until", "8h", "--max", "30"];
    let engine = project.launch(AGENT, &args);
    let stayed = browser.run("await see('0 of 5 items done', '#at-work'); await audit('overview-at-work'); return page.evaluate('window.isFirst')");
    assert_eq!(stayed, true, "the run has appeared without a reload");
    browser.run(
        "await page.click('#at-work h3 a'); await see('reading up on a', '#lanes'); await see('reading up on b', '#lanes');
        await see('Deadline'); await page.evaluate('window.isFirst = true');
        await click('Add an item'); await type('Build <b>more');",
    );
    project.sh("mark go-a");
    browser.run("await see('a: Build a', '#gate'); await see('reading up on c', '#lanes'); await audit('night');");
    // What was being typed has outlived those updates.
    browser.run(
        "await type('</b>'); await press('Enter'); await see('added-1: Build <b>more</b>', '#queue');
        await click('Next: e: Build e'); await see('Moved item e before item d');
        await click('Move up: added-1'); await see('Moved item added-1 before item d');
        await click('Move down: e: Build e'); await see('Moved item e before item d');
        await click('Skip: d: Build d'); await see('Skipped item d');",
    );
    assert_eq!(order(&mut browser), "a b c added-1 e d");
    project.sh("mark go-gate");
    browser.run("await see('1 of 5 items done', '#figures'); await see('Lane 1: 1 session', '#timeline');");

    engine.kill();
    assert_eq!(
        browser.run(
            "await see('Interrupted', '#phase'); await audit('interrupted'); return page.evaluate('window.isFirst')"
        ),
        true
    );
    let read = "return page.locator('#queue, #lanes, #sessions, #timeline').allTextContents()";
    let before = browser.run(read);
    board.process.kill();
    browser.run("await see('The board does not answer'); await audit('offline');");
    let board = Board::start(&project, &["--no-open"]);
    browser.go(&board.address);
    browser.run("await click('The run was interrupted'); await see('Queue');");
    assert_eq!(browser.run(read), before);

    browser.run(
        "await click('Carry the run on'); await see('does not need the board'); await see('reading up on', '#lanes');
        await page.click('#pause'); await see('Pausing', '#phase');
        await page.locator('#lanes a').first().click(); await see('reading up on', '#log'); await see('still at work');",
    );
    project.sh("mark go");
    browser.run(
        "await see('Outcome'); await audit('session'); await click('Night'); await see('Paused', '#phase');
        await click('Retry: d: Build d'); await see('Reopened item d');
        await page.click('#resume'); await see('6 of 6 items done', 'h1'); await see('Ended', '#phase'); await audit('ended');",
    );
    let started = project.out("order").replace('\n', " ");
    let place = |id| started.split(' ').position(|it| it == id).unwrap();
    assert!(place("added-1") < place("d") && place("e") < place("d"), "{started}");
}

#[test]
#[ignore = "needs Chromium"]
fn a_run_is_cancelled_and_carried_on_with_the_limit_that_it_lacks() {
    let project = project();
    let engine = project.launch(AGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1", "--budget-usd", "5"]);
    project.out("order");
    let board = Board::start(&project, &["--no-open"]);
    let mut browser = Browser::open(&project, &board.address);
    browser.run(
        "await page.click('#at-work h3 a'); await see('the budget is $5.00'); await click('Cancel…'); await click('End after the sessions in flight');
        await see('Ending', '#phase');",
    );
    project.sh("mark go");
    engine.finish().exits(3);
    browser.run(
        "const cap = page.getByLabel('Iterations in all');
        await cap.fill('1'); await click('Carry the run on'); await see('would stop again at once', '#problem'); await audit('refused');
        await cap.fill('2'); await click('Carry the run on'); await see('2 of 2 items done', 'h1'); await see('Ended', '#phase');",
    );
    assert_eq!(project.status()["state"]["settings"]["max"], 2);
}

#[test]
#[ignore = "needs Chromium"]
fn the_overview_has_every_repository_and_routine_and_a_number_has_its_plot() {
    let (project, mut other) = (project(), Project::named(crate::PROGRAM, "warehouse"));
    other.set("HOME", &project.env["HOME"]);
    other.commit(&[("table.txt", "aaaa\nbbbb\ncccc\ndddd\n")]);
    let agent =
        "if [ $AUTOLOOP_ITERATION = 2 ]; then echo more >> table.txt; else sed -i 1d table.txt; fi; report done";
    other.run(agent, &["Shrink the table", "--minimize", "wc -c < table.txt", "--max", "3"]).exits(0);
    let asks = json!({"outcome": "needs_decision", "decisions": ["Which currency?"]});
    project.run(&format!("echo '{asks}' > \"$AUTOLOOP_REPORT\""), &["Show prices"]).exits(3);
    let routine =
        ["routine", "add", "tidy", "Tidy up", "--schedule", "every 6h", "--command", DILIGENT, "--driver", "none"];
    project.autoloop(&[&routine[..], &FULL_ACCESS, &["--verify", "true"]].concat()).exits(0);

    let opener = r#"mark opened "$1""#;
    project.tool("xdg-open", opener);
    let board = Board::start(&project, &[]);
    let opened = project.out("opened");
    let mut browser = Browser::open(&project, &format!("file://{opened}"));
    let needs = browser.run(
        "await see('Tidy up', '#routines'); await audit('overview'); return page.locator('#needs a').allInnerTexts()",
    );
    assert_eq!(needs, json!(["Which currency?", "1 item to review"]));
    assert_eq!(browser.run("return page.url()"), board.address);
    wait_for("the page that leads to the board to go", || !std::path::Path::new(&opened).exists());
    browser.run(
        "await page.locator('#ended').getByText('warehouse').click(); await see('went from 20 to 10', '#numbers');
        await page.waitForSelector('#numbers .plot svg'); await audit('number');
        await page.goto(page.url() + 'x'); await see('There is no such run'); await audit('not-found');",
    );
}
