//! Reviewing a night's work, and handing it over.

use autoloop_tests::browser::{Board, Browser};
use autoloop_tests::forge::{Forge, Service};
use autoloop_tests::project::{DILIGENT, Project};
use serde_json::json;

use crate::project;

const SHOP: &str = "def total(prices):\n    return sum(prices)\n";
const TESTS: &str = "import unittest\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(shop.total([2, 3]), 5)\n";

/// One item is sent back, one asks, one is held for touching CI, and the last depends on one that is rejected.
const AGENT: &str = r#"cat > "$OUT/prompt-$AUTOLOOP_ITEM"
say() { printf '{"outcome": "done", "summary": "%s", "explanation": "%s"}' "$1" "$2" > "$AUTOLOOP_REPORT"; }
case $AUTOLOOP_ITEM in
tip)
    if grep -q 'send it back' "$OUT/prompt-tip"; then sed -i 's|return 0|raise ValueError("no prices")|' shop.py; say 'Refuse a tip on nothing' 'As you asked.'; exit; fi
    printf '\n\ndef tip(prices):\n    if not prices:\n        return 0\n    return total(prices) // 10\n' >> shop.py
    printf '\n    def test_tip(self):\n        self.assertEqual(shop.tip([100, 50]), 15)\n' >> test_shop.py
    say 'Add a tip of ten percent' 'Prices are whole cents, so the tip is rounded down.' ;;
currency)
    if grep -q 'Answer: Euros' "$OUT/prompt-currency"; then echo 'Prices are in euros.' > PRICES.md; say 'Name the currency' ''
    else echo '{"outcome": "needs_decision", "decisions": ["Which currency should prices be shown in?"]}' > "$AUTOLOOP_REPORT"; fi ;;
ci) mkdir -p .github/workflows; printf 'on: push\njobs:\n  test:\n    steps:\n      - run: python3 -m unittest\n' > .github/workflows/ci.yml; say 'Run the tests in CI' '' ;;
*) echo "On $AUTOLOOP_ITEM." > "$AUTOLOOP_ITEM.md"; say "Describe $AUTOLOOP_ITEM" '' ;;
esac"#;

fn open_review(project: &Project) -> (Board, Browser) {
    let board = Board::start(project, &["--no-open"]);
    let mut browser = Browser::open(project, &board.address);
    browser.run("await page.locator('#needs a[href*=review]').first().click(); await see('Review', 'h1');");
    (board, browser)
}

#[test]
#[ignore = "needs Chromium, Python and gh"]
fn a_night_of_six_becomes_a_pull_request_of_four_by_the_keyboard() {
    let mut project = project();
    project.commit(&[("shop.py", SHOP), ("test_shop.py", TESTS)]);
    let forge = Forge::start(Service::GitHub, &mut project);
    let queue = json!([
        {"id": "tip", "title": "Add a tip of ten percent"},
        {"id": "currency", "title": "Show prices with their currency"},
        {"id": "ci", "title": "Run the tests on every push"},
        {"id": "refunds", "title": "Describe how refunds work"},
        {"id": "coupons", "title": "Describe the coupons"},
        {"id": "expiry", "title": "Describe when coupons expire", "depends_on": ["coupons"]},
    ]);
    project.write("../TODO.json", queue.to_string());
    let gate = r#"python3 -B -m unittest && until [ ! -e "$OUT/hold" ]; do sleep 0.05; done"#;
    project.run(AGENT, &["--queue", "../TODO.json", "--verify", gate, "--yes"]).exits(3);

    let (board, mut browser) = open_review(&project);
    browser.run(
        "await see('Which currency', '#subject'); await audit('question'); await press('a'); await type('Euros'); await press('Control+Enter');
        await see('run: python3 -m unittest', '.diff'); await audit('held'); await press('y');
        await see('will be gated and land');
        await page.locator('#list').getByText('tip: Add').click(); await see('No test ran this', '.diff');
        await press('m', 'c'); await type('An empty bill is a mistake.'); await audit('commenting'); await press('Control+Enter');
        await see('You: An empty bill is a mistake.', '.diff'); await press('p', 'c'); await type('Never mind.'); await press('Control+Enter');
        await click('Remove the comment on line 6'); await see('The comment is removed');",
    );
    // No choice lives in the board alone.
    drop((board, browser));
    let (_board, mut browser) = open_review(&project);
    browser.run(
        "await page.locator('#list').getByText('tip: Add').click(); await see('Send back with 1 comment'); await audit('review');
        await press('c'); await type('Half a thought'); await click('Send back with'); await type('Otherwise good.'); await press('Control+Enter');
        await see('Keep it or cancel it first', '#problem');
        const asked = context.waitForEvent('dialog'); await page.evaluate(() => void setTimeout(() => location.reload())); await asked;
        if (await page.inputValue('form.remark textarea') !== 'Half a thought') throw new Error('the comment is lost');
        await click('Cancel');
        await press('s', 'Control+Enter'); await see('Sent item tip back');
        await see('refunds:', '#card'); await press('a'); await see('coupons:', '#card');
        await press('r'); await type('Coupons are going away'); await audit('rejecting'); await press('Enter');
        await see('What depends on it is left out too: expiry'); await see('Finish', 'h1');
        await page.getByText('Carry the run on').press('Enter'); await see('6 of 6 items done', 'h1'); await see('Ended', '#phase');",
    );
    let prompt = project.out("prompt-tip");
    let comments = "Otherwise good.\n\nOn shop.py:7:\n> return 0\nAn empty bill is a mistake.\n";
    assert!(prompt.contains(comments) && !prompt.contains("Never mind"), "{prompt}");

    browser.run(
        "await page.locator('.tabs').getByText('Review').press('Enter');
        await page.locator('#list').getByText('tip: Add').click(); await see('An empty bill is a mistake', '#told'); await see('Change 2 of 2');
        await see('are about the work since then'); await see('shop.py (+6 -0)'); await audit('reworked');
        for (const left of [3, 2, 1]) { await page.locator('.count', { hasText: `${left}` }).waitFor(); await see('Accept'); await press('a'); }
        await see('Finish', 'h1'); await audit('finish');
        await page.getByText('Show the pull request').press('Enter'); await see('Nothing has been sent yet'); await audit('preview');",
    );
    let shown = browser.run("return [await page.innerText('.preview h2'), await page.textContent('.preview pre')]");
    assert_eq!(
        (forge.pulls().len(), project.sh("git -C ../remote.git branch --list 'autoloop/*'")),
        (0, String::new())
    );
    project.sh("mark hold");
    browser.run("await page.getByText('Run the gate and open it').press('Enter'); await see('Running the gate', '#working'); await audit('gating');");
    project.sh(r#"rm "$OUT/hold""#);
    browser.run("await see('The pull request is open'); await audit('done'); await click('autoloop'); await see('Nothing waits for you');");

    let [pull] = &forge.pulls()[..] else { panic!("{:?}", forge.pulls()) };
    let read = Vec::from_iter(pull.body.lines().filter(|line| !line.contains("autoloop:"))).join("\n");
    assert_eq!(shown, json!([pull.title, read]));
    let files = project.sh(&format!("git -C ../remote.git diff --name-only main {} | xargs", pull.head));
    assert_eq!(files, ".github/workflows/ci.yml PRICES.md refunds.md shop.py test_shop.py");
    assert!(project.sh(&format!("git -C ../remote.git show {}:shop.py", pull.head)).contains("ValueError"));
    project.autoloop(&["report"]).says("rejected: Coupons are going away");
}

#[test]
#[ignore = "needs Chromium"]
fn the_next_item_comes_without_a_reload_and_takes_nothing_over_from_the_last() {
    let project = project();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b", "c"])]).exits(0);
    let (_board, mut browser) = open_review(&project);
    let arrived = browser.run(
        "await press('r'); await type('Meant for a'); await page.evaluate(() => (window.isSamePage = true));
        await click('Next'); await see('b.txt', '#card');
        return page.evaluate(() => [
            window.isSamePage, location.search, document.activeElement.innerText,
            document.querySelector('#rejecting').open, document.querySelector('#rejecting [name=text]').value,
        ]);",
    );
    assert_eq!(arrived, json!([true, "?item=b", "Review 2 of 3", false, ""]));
    browser.run(
        "await press('a'); await see('Accepted item b'); await see('c.txt', '#card');
        await press('c'); await type('Half a thought');
        const asked = context.waitForEvent('dialog'); await page.locator('#previous').click({ noWaitAfter: true }); await asked;
        await click('Cancel'); await page.goBack(); await see('You have accepted this'); await see('b.txt', '#card');",
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_conflict_a_red_gate_and_a_stop_each_say_what_to_do_and_lose_no_choice() {
    let project = project();
    let gate = r#"until [ ! -e "$OUT/hold" ]; do sleep 0.05; done; [ ! -e broken ] || { echo it is broken; exit 1; }"#;
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b", "c"]), "--verify", gate]).exits(0);
    project.commit(&[("b.txt", "mine\n"), ("broken", "")]);
    let (_board, mut browser) = open_review(&project);
    browser.run(
        "await press('f'); await click('Accept the finished ones'); await see('Accepted 3 items'); await see('has no remote');
        await page.locator('#to-branch').getByLabel('Sign the commits off').check();
        await click('Put it on the branch'); await see('conflicts with main in b.txt'); await audit('conflict');
        await click('Leave item b out'); await see('waits in the review');
        await click('Put it on the branch'); await see('it is broken', '#failed'); await audit('red-gate');",
    );
    project.sh("git rm -q broken; git commit -qm Mend; mark hold");
    browser.run("await click('Put it on the branch'); await see('Running the gate'); await click('Stop'); await see('It was stopped');");
    assert_eq!(project.sh(r#"rm "$OUT/hold"; ls | xargs"#), "README.md b.txt");
    browser.run(
        "await click('Put it on the branch'); await see('Put 2 commits on main'); await see('undecided', '#others');",
    );
    assert_eq!(project.sh("cat a.txt b.txt c.txt | xargs"), "work mine work");
    assert_eq!(project.sh("git log --format=%B | grep -c Signed-off-by"), "2");
}

#[test]
#[ignore = "needs Chromium"]
fn a_bug_and_pictures_are_shown_markup_stays_text_and_a_page_that_is_out_of_date_decides_nothing() {
    const MARKUP: &str = "</textarea></pre>\"><img src=x onerror=alert(1)><script>alert(2)</script>";
    let mut project = project();
    project.commit(&[("double.sh", "echo \"$1\"\n")]);
    let picture = r#"cat double.sh; printf 'GIF89a\1\0\1\0\0\0\0' | cat - double.sh > "$AUTOLOOP_SHOW/page.gif""#;
    let show = [json!({"title": MARKUP, "run": picture})];
    project.set(
        "WORK",
        json!({"outcome": "done", "summary": MARKUP, "explanation": MARKUP, "disputed": MARKUP, "show": show}),
    );
    project.set("FOUND", json!({"outcome": "done", "findings": [{"claim": "Empty text fails", "run": "sh empty.sh", "files": ["empty.sh"]}]}));
    project.set("MARKUP", MARKUP);
    let agent = r#"echo "$MARKUP"; if [ $AUTOLOOP_ROLE = review ]; then echo 'sh double.sh ""' > empty.sh; printf %s "$FOUND" > "$AUTOLOOP_REPORT"
        else echo 'echo "$1$1"; [ -n "$1" ]' > double.sh; echo "$MARKUP" > '"><img src=x>'; printf %s "$WORK" > "$AUTOLOOP_REPORT"; fi"#;
    project.write("../queue.json", json!([{"id": "a&b=\"<c>", "title": MARKUP}]).to_string());
    project.run(agent, &["--queue", "../queue.json", "--review"]);

    let (board, mut browser) = open_review(&project);
    let foreign = "return page.locator('main script, main img:not([src^=\"data:image/gif\"])').count()";
    browser.run("await see('Empty text fails', '#card'); await see('Before', '.sides'); await audit('bug');");
    assert_eq!((browser.run(foreign), browser.run("return page.locator('.sides img').count()")), (json!(0), json!(2)));
    let item = browser.run("return page.url()");
    for way in [
        "await click('Night'); await see('Queue');",
        "await page.click('#sessions a'); await see('Log');",
        "await click('Finish'); await see('Accepted');",
    ] {
        browser.run(way);
        assert_eq!(browser.run(foreign), 0, "{way}");
    }

    browser.go(item.as_str().unwrap());
    project.autoloop(&["reject", "a&b=\"<c>", "Not this way"]).exits(0);
    browser.run(
        "await see('This has changed since you opened it'); await press('a'); await see('so nothing was done', '#problem');
        await click('Show it as it is now'); await see('It was rejected: Not this way');",
    );
    drop(board);
    project.write("../report.html", project.autoloop(&["report", "--format", "html"]).stdout);
    browser.go(&format!("file://{}/report.html", project.scratch));
    browser.run(
        "await page.locator('details').evaluateAll(all => all.forEach(it => it.open = true)); await audit('report');",
    );
}
