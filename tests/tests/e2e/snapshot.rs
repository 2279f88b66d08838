//! A snapshot is the tree of `git add -A && git write-tree`.

use crate::project;

const BEFORE: &str = r#"
    git init -q ../library; git -C ../library commit -q --allow-empty -m One
    git -c protocol.file.allow=always submodule -q add ../library module
    printf '*.crlf text eol=crlf\n*.auto text=auto\n*.up filter=upper\n' > .gitattributes
    git config filter.upper.clean 'tr a-z A-Z'
    printf '*.log\n!keep.log\nbuild/\n' > .gitignore
    mkdir folder; for name in plain gone script file folder/inner tracked.log; do echo "$name" > $name; done
    chmod +x script; ln -s plain link; printf 'a\r\n' > old.crlf
    git add -A; git add -f tracked.log; git commit -qm Prepare
"#;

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
        (
            "",
            "git -c protocol.file.allow=always submodule -q update --init; git -C module commit -q --allow-empty -m Two",
        ),
        ("", "git rm -q module"),
        ("core.fileMode false", "chmod -x script; echo more >> script; touch new; chmod +x new"),
        ("status.showUntrackedFiles no", "touch new"),
    ] {
        let project = project();
        project.sh(BEFORE);
        project.sh(&format!("[ -z '{config}' ] || git config {config}"));
        let oracle = r#"cp "$(git rev-parse --git-dir)/index" "$OUT/index"; export GIT_INDEX_FILE="$OUT/index"
            git add -A; mark tree "$(git write-tree)""#;
        project.run(&format!("set -e; {change}; ({oracle}); report done"), &["Task"]).exits(0);
        let list = |tree: &str| project.sh(&format!("git ls-tree -r {tree}"));
        assert_eq!(list(&format!("{}~2", project.branch())), list(&project.out("tree")), "{change}");
        assert_eq!(project.statuses(), "task=gated", "{change}");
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
