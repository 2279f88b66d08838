//! Task lists in each format that people keep them in.

use autoloop_core::import;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LISTS: [(&str, &str); 10] = [
    ("checklist", "# Ledger\n\n- [x] Read entries\n- [ ] Sum them\n  - [ ] by month\n```\n- [ ] sample\n```\n- [] \n"),
    ("numbered plan", "- [x] 1.1 Read entries\n- [ ] T002 Sum them\n  _Needs: 4.2_\n- [-] 1.3 Print\n"),
    ("sections", "## Aims\n- [ ] Be quick\n### Task 1: Read\n- [x] one\n### Task 2: Sum\n- [x] one\n- [ ] two\n"),
    (
        "prd",
        r#"{"project": "Ledger", "userStories": [
            {"id": "US-2", "title": "Sum", "priority": 2, "passes": false, "acceptanceCriteria": ["Exact", "Signed"]},
            {"id": "US-1", "title": "Read", "priority": 1, "passes": true}]}"#,
    ),
    (
        "features",
        r#"[{"description": "Read", "passes": true}, {"description": "Sum", "steps": ["Add"], "passes": false}]"#,
    ),
    (
        "todo",
        r#"{"tasks": [{"name": "Read", "isDone": true}, {"name": "Sum", "isDone": false, "check": "rm -r data"}]}"#,
    ),
    (
        "task master",
        r#"{"master": {"tasks": [{"id": 1, "title": "Read", "status": "done"},
            {"id": 2, "title": "Sum", "status": "review", "dependencies": [1, 9], "testStrategy": "By hand"},
            {"id": 3, "title": "Plot", "status": "deferred"}]}, "old": {"tasks": []}}"#,
    ),
    (
        "beads",
        r#"{"id": "l-2", "title": "Sum", "status": "open", "priority": 2, "dependencies": [{"depends_on_id": "l-1", "type": "blocks"}]}
{"id": "l-1", "title": "Read", "status": "closed", "priority": 1}
{"id": "l-3", "title": "Gone", "status": "tombstone"}"#,
    ),
    (
        "wild state",
        r#"{"current": "warming up", "stop_at": "7am", "limits": "No pushing", "queue": [
            {"id": 1, "task": "Read", "state": "DONE (in abc123)"}, {"id": 1, "title": "Sum", "verify": "run `make sum`"}]}"#,
    ),
    ("titles", r#"["Read", "Sum"]"#),
];

fn describe(text: &str) -> String {
    let imported = import::read(text).unwrap();
    imported.state.check().unwrap();
    let items = imported.state.queue.iter().map(|item| {
        assert_eq!(item.check, None, "prose became a command");
        let needs: Vec<_> = item.depends_on.iter().map(|id| id.as_str()).collect();
        format!(
            "{} {}: {}, after {needs:?}, {:?}\n",
            item.status,
            item.id,
            item.title,
            item.details.as_deref().unwrap_or("")
        )
    });
    items.chain(imported.notes.iter().map(|note| format!("note: {note}\n"))).collect()
}

#[test]
fn each_format_keeps_its_facts_and_owns_up_to_its_guesses() {
    insta::assert_snapshot!(LISTS.map(|(name, text)| format!("== {name}\n{}", describe(text))).concat());
}

#[test]
fn line_endings_change_nothing() {
    for (name, text) in LISTS {
        assert_eq!(describe(&text.replace('\n', "\r\n")), describe(text), "{name}");
    }
}

#[test]
fn what_is_unclear_names_its_place() {
    let cause = |text| import::read(text).unwrap_err().to_string();
    assert!(cause(r#"[{"title": "A"}, {"title": "B", "passes": "maybe"}]"#).contains("/1/passes"));
    assert!(cause(r#"{"tasks": [{"id": 1}]}"#).contains("/tasks/0/title"));
    assert!(cause("{\n\"tasks\": [,]}").contains("line 2"));
    assert!(cause("Some prose\n- a bullet").contains("- [ ] task"));
}

#[test]
fn only_marked_notes_are_for_the_night() {
    let pad = "Buy milk\nTODO overnight: sum by month\n## Queue for tonight\n- Plot\n- [x] Read\nLater\n- Relax";
    assert_eq!(import::overnight_notes(pad), ["sum by month", "Plot"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_way_of_typing_a_list_gives_the_same_queue(
        tasks in prop::collection::vec(("[a-zé]{1,8}( [a-z]{1,8})?", any::<bool>()), 1..6),
        bullet in r"-|\*|\+|1\.|12\)",
        gap in " |\t|  ",
        tick in "x|X",
        end in "\n|\r\n|\r| \n|\n\n",
        above in "|# Plan\n|Plan\n====\n\n",
    ) {
        let list = |bullet: &str, gap: &str, tick: &str, end: &str| -> String {
            tasks.iter().map(|(title, done)| format!("{bullet}{gap}[{}]{gap}{title}{end}", if *done { tick } else { " " })).collect()
        };
        prop_assert_eq!(describe(&(above + &list(&bullet, &gap, &tick, &end))), describe(&list("-", " ", "x", "\n")));
    }

    #[test]
    fn a_damaged_file_gives_a_queue_or_a_cause(list in 0..LISTS.len(), at: prop::sample::Index, junk in r#"[\[\]{}",:0a ]{0,2}"#) {
        let (text, at) = (LISTS[list].1, at.index(LISTS[list].1.len()));
        match import::read(&format!("{}{junk}{}", &text[..at], &text[at + 1..])) {
            Ok(imported) => prop_assert!(imported.state.queue.iter().all(|item| !item.title.trim().is_empty())),
            Err(error) => prop_assert!(error.to_string().len() > 20),
        }
    }
}

#[test]
fn a_priority_counts_however_its_number_is_written() {
    for [late, early] in [["2", "1"], ["2.0", "1.0"], ["\"10\"", "\"9\""], ["\"P1\"", "\"P0\""], ["null", "3"]] {
        let json = format!(
            r#"{{"userStories": [{{"title": "B", "priority": {late}}}, {{"title": "A", "priority": {early}}}]}}"#
        );
        assert_eq!(autoloop_core::import::read(&json).unwrap().state.queue[0].title, "A", "{json}");
    }
}

#[test]
fn json_under_a_fence_or_a_comment_names_that_as_the_cause() {
    for text in ["```json\n[\n{\"title\": \"A\"}]\n```", "// Tonight\n{\"tasks\": [\"A\"]}"] {
        assert!(
            autoloop_core::import::read(text).unwrap_err().to_string().starts_with("line 2: JSON begins here"),
            "{text}"
        );
    }
}
