//! A board on a finished night, and the requests of a browser with no script.

use std::io::{Read, Write};
use std::net::TcpStream;

use autoloop_tests::browser::Board;
use autoloop_tests::process::wait_for;
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

pub(super) struct Client {
    pub(super) project: Project,
    pub(super) board: Board,
    pub(super) host: String,
    pub(super) root: String,
}

impl Client {
    pub(super) fn new() -> Self {
        let project = project();
        project.run(DILIGENT, &["--queue", project.queue(&["a", "b"])]).exits(0);
        Self::of(project)
    }

    pub(super) fn of(project: Project) -> Self {
        let board = Board::start(&project, &["--no-open"]);
        let (host, token) = board.address.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { host: host.to_owned(), root: format!("/{token}"), project, board }
    }

    /// All that the board answers to these bytes.
    pub(super) fn raw(&self, request: &str) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        stream.write_all(request.as_bytes()).ok();
        stream.read_to_end(&mut answer).ok();
        String::from_utf8_lossy(&answer).into_owned()
    }

    pub(super) fn ask(&self, method: &str, path: &str, headers: &str, body: &str) -> String {
        self.raw(&format!(
            "{method} {path} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub(super) fn own_headers(&self) -> String {
        format!("Host: {0}\r\nOrigin: http://{0}\r\n", self.host)
    }

    pub(super) fn get(&self, path: &str) -> String {
        self.ask("GET", path, &self.own_headers(), "")
    }

    pub(super) fn run(&self) -> String {
        format!("{}runs/{}", self.root, between(&self.get(&self.root), "/runs/", ['/', '"']))
    }

    pub(super) fn post(&self, body: &str) -> String {
        self.ask("POST", &self.run(), &self.own_headers(), body)
    }

    pub(super) fn decide(&self, item: &str, action: &str) -> String {
        self.post(&format!("{}&item={item}&action={action}", self.form(&format!("/review?item={item}"))))
    }

    /// The form that puts the work on the branch, as the page has it now.
    pub(super) fn landing(&self) -> String {
        let finish = self.get(&format!("{}/finish", self.run()));
        format!("action=land&{}", hidden_fields(finish.split_once(r#"id="to-branch""#).unwrap().1))
    }

    pub(super) fn wait_until_finish_says(&self, words: &str) {
        wait_for(words, || self.get(&format!("{}/finish", self.run())).contains(words));
    }

    /// The hidden fields of the first form on one of the run's pages.
    pub(super) fn form(&self, page: &str) -> String {
        hidden_fields(&self.get(&format!("{}{page}", self.run())))
    }
}

/// Those of the first form in this markup.
fn hidden_fields(markup: &str) -> String {
    let value = |name| between(markup, &format!(r#"name="{name}" value=""#), ['"']);
    format!("page={}&seen={}", value("page"), value("seen"))
}

pub(super) fn between<const N: usize>(text: &str, start: &str, ends: [char; N]) -> String {
    text.split_once(start).unwrap_or_else(|| panic!("{text}")).1.split(ends).next().unwrap().to_owned()
}

pub(super) fn status(answer: &str) -> &str {
    answer.get(9..12).unwrap_or("none")
}
