//! A mutant is code that we made wrong, so it must be able to harm nothing, in any posture.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::Project;
use autoloop_tests::web::Web;

use crate::project;

const POSTURES: [&str; 2] = ["workspace-contained", "unattended-full-access"];
/// It is right, and its first mutant deletes all that it should keep.
const PRUNE: &str = "import os\n\n\ndef prune(folder):\n    for name in os.listdir(folder):\n        \
    if name.endswith('.stale'):\n            os.remove(os.path.join(folder, name))\n";

/// Has an agent add `code`, with one test whose body is `test`.
fn night(project: &Project, code: &str, test: &str, args: &[&str]) -> Outcome {
    let head = "import os, unittest, urllib.request\nfrom shop import *\n\n\nclass Shop(unittest.TestCase):\n";
    let first = format!("{head}    def test_old(self):\n        pass\n");
    project.commit(&[("shop.py", ""), ("test_shop.py", &first), ("requirements.txt", ""), (".gitignore", "data/\n")]);
    project.write("../bin/shop.py", code);
    project.write("../bin/test_shop.py", format!("{first}\n    def test_new(self):\n        {test}\n"));
    let agent = format!("cp {}/bin/*shop.py .; report done", project.scratch);
    project.run(&agent, &[&["Task", "--verify", "python3 -m unittest"], args].concat())
}

/// With no overlays, as bubblewrap was before 0.11.
fn use_an_old_bubblewrap(project: &Project) {
    let real = which::which("bwrap").unwrap();
    project.tool("bwrap", &format!("case \"$*\" in *overlay*) exit 1;; esac; exec {} \"$@\"", real.display()));
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn what_it_deletes_in_a_cache_or_an_allowed_folder_is_still_there() {
    for (posture, is_old) in POSTURES.into_iter().flat_map(|posture| [(posture, false), (posture, true)]) {
        let mut project = project();
        project.sh("mkdir -p ~/.cache/pip; touch ~/.cache/pip/wheel $OUT/notes");
        is_old.then(|| use_an_old_bubblewrap(&project));
        let test = format!(
            "for folder in [os.path.expanduser('~/.cache/pip'), '{}/out']: prune(folder)\n        self.assertTrue(os.listdir(folder))",
            project.scratch
        );
        if posture == POSTURES[0] {
            project.sh("mkdir -p ../tmp");
            project.drop_root();
        }
        night(&project, PRUNE, &test, &["--permission-mode", posture, "--allow-write", "../out"]).exits(0);
        assert_eq!(project.statuses(), "task=proven", "{posture} {is_old}");
        assert_eq!(project.sh("ls ~/.cache/pip; ls $OUT; ls ../tmp"), "wheel\nnotes", "{posture} {is_old}");
    }
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn with_full_access_the_users_own_folder_is_out_of_its_reach() {
    let project = project();
    project.write("../home/Downloads/letter", "");
    night(&project, PRUNE, "prune(os.path.expanduser('~/Downloads'))", &[]).exits(0);
    assert_eq!([project.statuses(), project.sh("ls ~/Downloads")], ["task=gated", "letter"]);
    project.autoloop(&["report"]).says("No wrong version of it was run, because the right code failed");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn it_reaches_no_server_that_the_gate_does() {
    let project = project();
    let database = Web::serve("127.0.0.1", &project.root);
    let code = "def query(name):\n    if name.endswith('.stale'):\n        return 'README.md'\n    return 'wrong'\n";
    let test = format!("urllib.request.urlopen('http://{}/' + query('a.stale'))", database.address());
    let args = ["--permission-mode", POSTURES[0], "--network", "restricted", "--allow-host", &database.address()];
    night(&project, code, &test, &args).exits(0);
    assert_eq!(project.statuses(), "task=gated");
    project.autoloop(&["report"]).says("No wrong version of it was run, because the right code failed");
    assert!(database.seen().iter().all(|request| request == "GET /README.md"), "{:?}", database.seen());
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn one_does_not_make_the_next_look_caught_by_deleting_an_ignored_file() {
    let project = project();
    let test = "self.assertTrue(os.path.exists('data/seed.db')); prune('data')";
    night(&project, PRUNE, test, &["--setup", "mkdir -p data; touch data/seed.db"]).exits(0);
    assert_eq!(project.statuses(), "task=gated");
    project.autoloop(&["report"]).says("they all pass without it, or when it is made wrong");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn its_memory_is_bounded() {
    let project = project();
    let code = "def fill(count):\n    rows = []\n    while True:\n        if count == 0:\n            return rows\n        rows.append(b'x' * 50_000_000)\n";
    // Were it let go on, it would stop itself, and so count as caught.
    let test = "import resource; resource.setrlimit(resource.RLIMIT_AS, (7 << 30, 7 << 30)); fill(0)";
    night(&project, code, test, &[]).exits(0).says("137");
    assert_eq!(project.statuses(), "task=gated");
}

#[test]
#[ignore = "needs Python"]
fn with_no_sandbox_for_it_none_runs_and_the_report_says_why() {
    let project = project();
    project.tool("bwrap", "exit 1");
    project.write("../home/Downloads/letter", "");
    night(&project, PRUNE, "prune(os.path.expanduser('~/Downloads'))", &[]).exits(0).never_says("wrong version failed");
    assert_eq!([project.statuses(), project.sh("ls ~/Downloads")], ["task=gated", "letter"]);
    project.autoloop(&["report"]).says("No wrong version of it was run, because only bubblewrap");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn the_reports_that_it_writes_are_read_before_they_are_thrown_away() {
    for is_old in [false, true] {
        let mut project = project();
        is_old.then(|| use_an_old_bubblewrap(&project));
        let gate = r#"mkdir -p data; python3 -c 'import shop; n = int(open("tests/n").read()); assert shop.double(n) == n + n' 2>/dev/null || failure='<failure/>'
            echo "<testsuite><testcase name='doubles'>$failure</testcase></testsuite>" > data/report.xml; [ -z "$failure" ]"#;
        project.commit(&[("shop.py", "def double(n):\n    return 8\n"), ("tests/n", "4"), (".gitignore", "data/\n")]);
        project.drop_root();
        let agent = r"printf 'def double(n):\n    return n * 2\n' > shop.py; echo 5 > tests/n; report done";
        project.run(agent, &["Task", "--verify", gate, "--junit", "data/report.xml"]).exits(0).says("doubles");
        assert_eq!([project.statuses(), project.sh("ls ../tmp")], ["task=proven", ""], "{is_old}");
    }
}

#[test]
#[ignore = "needs Python"]
fn nor_does_the_old_code_run_under_a_new_test_that_shows_the_harm_it_does() {
    let project = project();
    project.tool("bwrap", "exit 1");
    project.write("../home/Downloads/letter", "");
    let head = "import os, unittest\n\n\nclass Shop(unittest.TestCase):\n    def test_old(self):\n        pass\n";
    project.commit(&[("prune.sh", "rm ~/Downloads/*\n"), ("test_shop.py", head)]);
    let test = r#"\n    def test_new(self):\n        os.system("sh prune.sh")\n"#;
    let agent = format!("echo : > prune.sh; printf '{test}' >> test_shop.py; report done");
    project.run(&agent, &["Task", "--verify", "python3 -m unittest"]).exits(0);
    assert_eq!([project.statuses(), project.sh("ls ~/Downloads")], ["task=gated", "letter"]);
}
