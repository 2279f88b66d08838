//! A web server on loopback that serves a folder. It also answers as a proxy would, for any made-up name.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tiny_http::{Header, Response, Server};

pub struct Web {
    server: Arc<Server>,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Web {
    /// `host` is an address of the loopback. A folder's page is its `index`.
    pub fn serve(host: &str, folder: impl Into<PathBuf>) -> Self {
        let web = Self { server: Arc::new(Server::http((host, 0)).unwrap()), seen: Arc::default() };
        let (server, seen, folder) = (web.server.clone(), web.seen.clone(), folder.into());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let login = request.headers().iter().find(|header| header.field.equiv("proxy-authorization"));
                let login = login.map(|header| format!(" as {}", header.value)).unwrap_or_default();
                seen.lock().unwrap().push(format!("{} {}{login}", request.method(), request.url()));
                let path = request.url().strip_prefix("http://").and_then(|rest| rest.find('/').map(|at| &rest[at..]));
                let path = folder.join(path.unwrap_or(request.url()).trim_start_matches('/'));
                let page = Header::from_bytes("content-type", "text/html").unwrap();
                match File::open(if path.is_dir() { path.join("index") } else { path }) {
                    Ok(file) => {
                        request.respond(Response::from_file(file).with_header(page).with_chunked_threshold(usize::MAX))
                    }
                    Err(_) => request.respond(Response::empty(404)),
                }
                .ok();
            }
        });
        web
    }

    /// `HOST:PORT`.
    pub fn address(&self) -> String {
        self.server.server_addr().to_string()
    }

    /// Each request's first line, and the login that it gave to a proxy.
    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
