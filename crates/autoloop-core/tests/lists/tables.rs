//! Lists as CSV and as YAML.

use autoloop_core::import;

use crate::{read, rows};

fn refusal(text: &str) -> String {
    import::read_table(text).unwrap_err().to_string()
}

#[test]
fn a_sheet_reads_the_same_however_it_is_saved() {
    let plain = "id,title,status\n1,Add a tip,done\n2,\"Round, then sum\",open\n";
    for text in [
        plain,
        &plain.replace('\n', "\r\n"),
        "sep=;\nID;Title;Status\n1;Add a tip;Done\n2;Round, then sum;To Do\n;;\n",
        "Till backlog\t\t\n\n ID \tTask\tState\n1\tAdd a tip\t✅ Finished\n2\tRound, then sum\t\n",
        "#,Name,Done?\n1,Add a tip,x\n#,Name,Done?\n2,\"Round, then sum\",FALSE",
    ] {
        assert_eq!(read(text), ["1 done Add a tip", "2 open Round, then sum"], "{text}");
    }
    assert_eq!(rows(&import::read_table("Task\nAdd a tip\n").unwrap()), ["1 open Add a tip"]);
}

#[test]
fn jira_says_what_is_over_whatever_its_workflow_calls_it() {
    let export = "Summary,Issue key,Issue id,Status,Project name,Resolution,Resolved,Description,Comment,Comment,Inward issue link (Blocks),Status Category\n\
        Add a tip,TILL-1,10001,Signed off,Till,Done,02/Jan/30 9:15 AM,,,,,Done\n\
        Drop cents,TILL-2,10002,Closed,Till,Won't Do,02/Jan/30 9:16 AM,,,,,Done\n\
        Round,TILL-3,10003,Ready for QA,Till,,,\"Half up.\r\nSay \"\"why\"\".\",First,Second,TILL-1,In Progress\n";
    let list = import::read(export).unwrap();
    assert_eq!(rows(&list), ["TILL-1 done Add a tip", "TILL-2 skipped Drop cents", "TILL-3 in_progress Round <TILL-1"]);
    let details = "Half up.\nSay \"why\".\n\nA comment:\nFirst\n\nA comment:\nSecond";
    assert_eq!(list.state.queue[2].details.as_deref(), Some(details));
    assert!(list.notes.iter().any(|note| note.contains("will not see them: `Project name`")), "{:?}", list.notes);
}

#[test]
fn linear_says_so_by_its_dates() {
    let export = "\"ID\",\"Team\",\"Title\",\"Status\",\"Project ID\",\"Completed\",\"Canceled\",\"Blocked by\"\n\
        \"T-1\",\"Till\",\"Add a tip\",\"Live\",\"9f\",\"2030-01-02T09:15:00.000Z\",\"\",\"\"\n\
        \"T-2\",\"Till\",\"Drop cents\",\"Parked\",\"9f\",\"\",\"2030-01-02T09:15:00.000Z\",\"\"\n\
        \"T-3\",\"Till\",\"Round\",\"Up next\",\"9f\",\"\",\"\",\"T-1, T-2\"\n";
    assert_eq!(read(export), ["T-1 done Add a tip", "T-2 skipped Drop cents", "T-3 open Round <T-1 <T-2"]);
}

#[test]
fn what_is_ambiguous_is_named() {
    for (text, words) in [
        ("Name,Task,Status\nAl,Round,open\n", "the columns `Name` and `Task` could both be the title"),
        ("title,status,state\nRound,open,CA\n", "the columns `status` and `state`"),
        ("title,Status\nRound,open\nSum,Erledigt\n", "line 3: the column `Status` has `Erledigt`"),
        ("title,done\nRound,due 2027\n", "the column `done` has `due 2027`"),
        ("title,done\nRound,half\n", "the column `done` has `half`"),
        ("title,status\nRound, then sum,open\n", "line 2: it has more cells than the header"),
        ("status,title\nopen,\"Round\nopen,Sum\n", "line 2: a quote is opened here"),
        ("Aufgabe;Wer\nRunden;Al\n", "no column is called `title`"),
        ("id,status,who\n1,open,Al\n", "none of the columns `id`, `status`, `who`"),
    ] {
        assert!(refusal(text).contains(words), "{}", refusal(text));
    }
}

#[test]
fn yaml_has_the_keys_of_json() {
    let tasks = "- title: Add a tip\n  completed: true\n- title: 'Round: up'\n  completed: no\n";
    let nested = format!("# Tonight\n---\nproject: Till\ntasks:\n  {}", tasks.replace('\n', "\n  "));
    let flow = "tasks:\n- {title: Add a tip, done: 2030-01-02}\n- {title: 'Round: up'}";
    for text in [
        tasks,
        &tasks.replace('\n', "\r\n"),
        &tasks.replace('\n', "\r"),
        &format!("```yaml\n{tasks}```\n"),
        &nested,
        flow,
    ] {
        assert_eq!(read(text), ["1 done Add a tip", "2 open Round: up"], "{text}");
    }
    let error = import::read("- title: Round\n- title: Round: up\n").unwrap_err().to_string();
    assert!(error.contains("not valid YAML") && error.contains("line 2"), "{error}");
}

#[test]
fn markdown_with_commas_and_colons_stays_markdown() {
    assert_eq!(read("- [ ] Show id, title, status\n  - title: in bold\n"), ["1 open Show id, title, status"]);
    assert_eq!(read("Export the columns id, title, status\n- [ ] Round\n"), ["1 open Round"]);
    assert_eq!(read("- fix: a crash\n- task: the docs\n"), ["1 open fix: a crash", "2 open task: the docs"]);
    assert_eq!(read("title,status,resolution\nRound,Open,N/A\n"), ["1 open Round"]);
    assert_eq!(read("- fix: the title\n- docs: the name\n"), ["1 open fix: the title", "2 open docs: the name"]);
}
