//! Who may ask the board, and what a second or a late request does.

use autoloop_tests::browser::Board;

use super::client::{Client, status};
use crate::project;

#[test]
fn every_request_needs_the_token_and_the_boards_own_host_and_origin() {
    let client = Client::new();
    let (run, host, port) = (client.run(), &client.host, client.host.split_once(':').unwrap().1);
    let page = client.get(&run);
    assert!(
        page.contains("content-security-policy: default-src 'none'") && page.contains("referrer-policy: same-origin")
    );
    assert!(!page.to_lowercase().contains("set-cookie") && host.starts_with("127.0.0.1:"));

    let paths = ["", "board.css", "board.js", "events"].map(|path| format!("{}{path}", client.root));
    for path in paths.iter().chain([&run]) {
        let rest = &path[client.root.len()..];
        for wrong in
            [format!("/{rest}"), format!("/{}/{rest}", "0".repeat(32)), format!("{}/{rest}", &client.root[..32])]
        {
            let answer = client.get(&wrong);
            assert!(status(&answer) == "403" && !answer.contains(&client.root[1..32]), "{wrong}: {answer}");
        }
    }
    let add = "action=add&title=More";
    for headers in [
        format!("Host: rebound.test:{port}\r\nOrigin: http://rebound.test:{port}\r\n"),
        format!("Host: {host}\r\nOrigin: http://127.0.0.1:1\r\n"),
        format!("Host: {host}\r\nOrigin: null\r\n"),
        format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}\r\n"),
    ] {
        assert_eq!(
            [status(&client.ask("GET", &run, &headers, "")), status(&client.ask("POST", &run, &headers, add))],
            ["403"; 2]
        );
    }
    assert_eq!(status(&client.ask("POST", &run, &format!("Host: {host}\r\n"), add)), "403");
    assert_eq!(status(&client.get(&format!("{run}?{add}"))), "200");
    assert_eq!(client.project.statuses(), "a=gated b=gated");
}

#[test]
fn oversized_and_slow_requests_are_refused() {
    let client = Client::new();
    let head = format!("POST {} HTTP/1.1\r\n{}", client.run(), client.own_headers());
    assert_eq!(status(&client.raw(&format!("{head}Content-Length: 9999999\r\n\r\n"))), "413");
    assert!(["431", "none"].contains(&status(&client.raw(&format!("{head}X: {}\r\n\r\n", "x".repeat(200_000))))));
    std::thread::scope(|scope| {
        let endless_head = scope.spawn(|| client.raw(&head));
        let endless_body =
            scope.spawn(|| client.raw(&format!("{head}Content-Length: 99\r\n\r\naction=add&title=More")));
        assert_eq!(status(&client.get(&client.root)), "200");
        assert_eq!([status(&endless_head.join().unwrap()), status(&endless_body.join().unwrap())], ["none", "408"]);
    });
    assert_eq!(client.project.statuses(), "a=gated b=gated");
}

#[test]
fn a_form_that_is_sent_twice_or_late_changes_nothing_more_and_none_takes_a_command() {
    let client = Client::new();
    let add = format!("{}&action=add&title=More&check=touch+ran&verify=touch+ran&minimize=touch+ran", client.form(""));
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| assert_eq!(status(&client.post(&add)), "303"))));
    assert_eq!(client.project.statuses(), "a=gated b=gated added-1=open");
    assert!(!client.project.status().to_string().contains("touch ran"));

    let [a, b] = ["a", "b"].map(|id| format!("{}&item={id}", client.form(&format!("/review?item={id}"))));
    assert_eq!(status(&client.post(&format!("{a}&action=accept"))), "303");
    assert_eq!(status(&client.post(&format!("{a}&action=reject"))), "409");
    let land = client.landing();
    assert_eq!(status(&client.post(&format!("{b}&action=accept"))), "303");
    assert_eq!(status(&client.post(&land)), "409", "the page did not show item b");
    assert_eq!(status(&client.post("action=send&seen=")), "409");
    assert_eq!(status(&client.post("action=other")), "400");

    // The later word counts, wherever it was said.
    client.project.autoloop(&["reject", "b"]).exits(0);
    assert_eq!(status(&client.post(&land)), "303");
    client.wait_until_finish_says("Put 1 commit on main");
    assert_eq!(client.project.sh("ls | xargs"), "README.md a.txt");
    client.board.process.signal(libc::SIGINT);
    client.board.process.finish().exits(0);
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn no_process_of_a_run_finds_the_token_or_opens_a_board() {
    for has_bubblewrap in [true, false] {
        let project = project();
        if !has_bubblewrap {
            project.tool("bwrap", "exit 1");
        }
        project.tool("xdg-open", r#"mark opened "$*"; until [ ! -e "$1" ]; do sleep 0.05; done"#);
        let board = Board::start(&project, &[]);
        let (opener, token) = (project.out("opened"), board.address.rsplit('/').nth(1).unwrap().to_owned());
        assert!(std::fs::read_to_string(&opener).unwrap().contains(&token));
        assert!(!project.sh("ps -ww -eo args").contains(&token));

        let agent = format!("{{ cat {opener}; env; ps -ww -eo args; }} > seen 2>&1; report done");
        project.autoloop(&["run", "Look", "--command", &agent, "--verify", "true"]).exits(0);
        let seen = project.sh(&format!("git show {}:seen", project.branch()));
        assert!(seen.contains("AUTOLOOP_ITEM") && !seen.contains(&token) && !seen.contains("Open the board"), "{seen}");
        project.run(&format!("{} board --no-open > said 2>&1; report done", project.program), &["Open"]).exits(0);
        assert!(project.sh(&format!("git show {}:said", project.branch())).contains("only a person opens the board"));
        board.process.signal(libc::SIGTERM);
        board.process.finish().exits(0);
        assert!(!std::path::Path::new(&opener).exists());
    }
}

#[test]
fn a_port_that_is_taken_is_named() {
    let client = Client::new();
    let port = client.host.split_once(':').unwrap().1;
    client
        .project
        .autoloop(&["board", "--no-open", "--port", port])
        .exits(1)
        .says(&format!("cannot listen on port {port}"));
}

#[test]
fn no_code_hides_behind_a_control_character() {
    let project = project();
    project.run(r"printf '# \033]\nrm -rf data\n# \007 \342\200\256\n' > job.sh; report done", &["Task"]).exits(0);
    let report = project.autoloop(&["report", "--format", "html"]).stdout;
    let client = Client::of(project);
    for page in [report, client.get(&format!("{}/review?item=task", client.run()))] {
        assert!(["⟨U+001B⟩", "rm -rf data", "⟨U+0007⟩ ⟨U+202E⟩"].iter().all(|it| page.contains(it)), "{page}");
    }
}
