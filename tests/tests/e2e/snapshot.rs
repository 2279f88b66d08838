//! A snapshot is the tree of `git add -A && git write-tree`.

use crate::project;

const BEFORE: &str = r#"
    git init -q ../library; git -C ../library commit -q --allow-empty -m One
    git -c protocol.file.allow=always submodule -q add ../library module
    git -C ../library commit -q --allow-empty -m Two
    printf '*.crlf text eol=crlf\n*.auto text=auto\n*.up filter=upper\n' > .gitattributes
    git config filter.upper.clean 'tr a-z A-Z'
    printf '*.log\n!keep.log\nbuild/\n' > .gitignore
    mkdir folder; for name in plain gone script file folder/inner tracked.log; do echo "$name" > $name; done
    chmod +x script; ln -s plain link; printf 'a\r\n' > old.crlf
    git add -A; git add -f tracked.log; git commit -qm Prepare
"#;

/// Git's own answer, from the agent's entries with every file read again.
const ORACLE: &str = r#"git ls-files -sz > "$OUT/entries"; export GIT_INDEX_FILE="$OUT/index"; rm -f "$OUT/index"
git update-index -z --index-info < "$OUT/entries"; git add -A; mark "$AUTOLOOP_ITEM" "$(git write-tree)""#;
/// What changed a moment before a scan is looked at again anyway, which would hide a miss.
const SETTLE: &str = "sleep 0.03";

#[test]
fn every_kind_of_change_gives_gits_own_tree() {
    for (config, change) in [
        ("", "echo plaim > plain; rm gone; chmod -x script; chmod +x file; : > empty"),
        ("", "chmod g+x plain; rm link; ln -s nowhere link; ln -s folder to-folder"),
        ("", "rm -r folder file link; echo now > folder; mkdir file; touch file/inner; echo text > link"),
        ("", "mv folder moved; ln -s moved folder"),
        ("", r"printf 'a\r\nb\r\n' | tee old.crlf new.crlf new.auto > raw; echo quiet > new.up"),
        ("core.autocrlf true", r"printf 'a\r\nb\r\n' > plain"),
        (
            "",
            "mkdir build sub; touch a.log keep.log build/x sub/y sub/z; echo y > sub/.gitignore; echo more >> tracked.log",
        ),
        ("", "touch forced.log; git add -f forced.log; git rm -q --cached tracked.log"),
        ("", r#"touch 'größe 日本語.txt' 'a "b" c' -- -rf "$(printf 'new\nline')""#),
        ("", "git -c protocol.file.allow=always submodule -q update --init --remote"),
        ("", "git rm -q module"),
        ("", r#"echo one > "$(printf 'new\nline.up')"; echo two > 'a "b".up'"#),
        ("", r"yes $(printf 'a\r') | head -c 11000001 > huge.bin; echo 'huge.bin text' >> .gitattributes"),
        ("", "head -c 11000000 /dev/zero > huge.bin; chmod +x huge.bin"),
        ("core.fileMode false", "chmod -x script; echo more >> script; touch new; chmod +x new"),
        ("status.showUntrackedFiles no", "touch new"),
    ] {
        // First with every folder unread, and then with the folders known from an iteration before.
        for queue in [&["b"][..], &["a", "b"]] {
            let project = project();
            project.sh(BEFORE);
            project.sh(&format!("[ -z '{config}' ] || git config {config}"));
            let agent = format!("set -e; [ $AUTOLOOP_ITEM = a ] || {{ {change}; ({ORACLE}); }}; {SETTLE}; report done");
            project.run(&agent, &["--queue", project.queue(queue), "--allow-file", "huge.bin"]).exits(0);
            let list = |tree: &str| project.sh(&format!("git ls-tree -r {tree}"));
            assert_eq!(list(&format!("{}~2", project.branch())), list(&project.out("b")), "{change}");
            assert!(project.statuses().ends_with("b=gated"), "{change}");
        }
    }
}

#[test]
fn a_long_series_of_random_changes_gives_gits_own_trees() {
    let changes = [
        "mkdir -p $D; echo $N > $D/$F",
        "echo $N > $F",
        "[ -f $F ] && cp -p $F $OUT/was && tr 0-9 1-90 < $OUT/was > $F && touch -r $OUT/was $F",
        "mkdir -p $D",
        "rm -rf $D",
        "rm -rf $F; ln -s $D $F",
        "mv $D moved-$N",
        "chmod +x $D/$F",
        "echo $F > .gitignore",
        "echo $F > $D/.gitignore",
        "echo '*' > $D/.gitignore",
        "rm $D/.gitignore",
        "echo $D/ > $(git rev-parse --git-common-dir)/info/exclude",
        "git add -f $D",
        "git status",
    ];
    let (project, mut random) = (project(), fastrand::Rng::with_seed(7));
    let ids: Vec<_> = (0..80).map(|nth| format!("i{nth}")).collect();
    for (nth, id) in ids.iter().enumerate() {
        let mut step = |_| {
            let [folder, file, change] =
                [&["d", "d/e", "f", "d/e/f"][..], &["f", "g", "h"], &changes].map(|all| all[random.usize(..all.len())]);
            format!("D={folder} F={file} N={nth}; {change}\n")
        };
        project.write(&format!("../out/{id}.sh"), (0..3).map(&mut step).collect::<String>());
    }
    let agent = format!("sh $OUT/$AUTOLOOP_ITEM.sh; echo $AUTOLOOP_ITEM > id; ({ORACLE}); {SETTLE}; report done");
    project.run(&agent, &["--queue", project.queue(&ids), "--max", "80"]).exits(0);
    for item in project.status()["state"]["queue"].as_array().unwrap() {
        let (id, commit) = (item["id"].as_str().unwrap(), item["record"]["commits"][0].as_str().unwrap());
        assert_eq!(project.sh(&format!("git diff --name-status {} {commit}", project.out(id))), "", "{id}");
    }
}

#[test]
fn an_edit_that_the_agent_hides_from_git_is_still_taken() {
    let project = project();
    project
        .run("git update-index --assume-unchanged README.md; echo more >> README.md; report done", &["Task"])
        .exits(0);
    assert_eq!(project.landed(), "README.md");
}

#[test]
fn in_a_large_worktree_whatever_the_gate_rewrites_is_seen() {
    let project = project();
    (0..4100).for_each(|nth| project.write(&format!("d{}/e/f{}", nth / 100, nth % 100), "old\n"));
    project.commit(&[]);
    let gate = r#"case $AUTOLOOP_ITEM in
        b) echo new > d7/e/f7; touch d8/e/litter ;;
        c) if [ -d d9 ]; then mv d9 "$OUT"; fi ;;
        d) echo new > fresh/deep/file; chmod +x d3/e/f3 ;;
        e) rm -f d4/e/f4; ln -sf nowhere d5/e/f5 ;;
    esac"#;
    let agent = format!(
        "[ $AUTOLOOP_ITEM != d ] || {{ mkdir -p fresh/deep; echo old > fresh/deep/file; }}; {SETTLE}; echo x > $AUTOLOOP_ITEM; report done"
    );
    project
        .run(&agent, &["--queue", project.queue(&["a", "b", "c", "d", "e"]), "--verify", gate, "--no-fresh-clone"])
        .exits(0);
    let changed = |item: &serde_json::Value| {
        let commit = item["record"]["commits"][0].as_str().unwrap();
        project.sh(&format!("git show --format= --name-only {commit} | sed 's#^d9/.*#d9#' | uniq | xargs"))
    };
    let all: Vec<_> = project.status()["state"]["queue"].as_array().unwrap().iter().map(changed).collect();
    assert_eq!(all, ["a", "b d7/e/f7", "c d9", "d d3/e/f3 fresh/deep/file", "d4/e/f4 d5/e/f5 e"]);
    assert_eq!(project.sh(&format!("git show {}:fresh/deep/file", project.branch())), "new");
}
