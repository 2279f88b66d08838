//! A forge on loopback with one repository, `shop/till`, which speaks to the real `gh` and `glab`.

mod github;
mod gitlab;
mod repository;

use std::sync::{Arc, Mutex, MutexGuard};

pub use repository::{Pull, Remark, Repository};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::project::Project;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    GitHub,
    GitLab,
}

pub struct Forge {
    server: Arc<Server>,
    repository: Arc<Mutex<Repository>>,
}

impl Forge {
    /// Gives the project an `origin` at this forge, whose commits go to a bare repository beside it.
    pub fn start(service: Service, project: &mut Project) -> Self {
        let forge = Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), repository: Arc::default() };
        let (server, repository) = (forge.server.clone(), forge.repository.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let mut body = String::new();
                request.as_reader().read_to_string(&mut body).ok();
                let (method, body) = (request.method().to_string(), serde_json::from_str(&body).unwrap_or_default());
                let mut repository = repository.lock().unwrap();
                let answer = if service == Service::GitHub { github::answer } else { gitlab::answer };
                let (status, answer) = match repository.failure {
                    Some((status, from)) if method != "CONNECT" && repository.requests >= from => {
                        (status, json!({"message": "Not now"}))
                    }
                    _ => answer(&mut repository, &method, request.url(), &body)
                        .map_or((404, json!({"message": "Not Found"})), |it| (200, it)),
                };
                repository.requests += 1;
                let (kind, text) = match answer {
                    Value::String(log) => ("text/plain", log),
                    answer => ("application/json", answer.to_string()),
                };
                let kind = Header::from_bytes("Content-Type", kind).unwrap();
                request.respond(Response::from_string(text).with_status_code(status).with_header(kind)).ok();
            }
        });
        forge.connect(service, project);
        forge
    }

    fn connect(&self, service: Service, project: &mut Project) {
        let (name, host) =
            if service == Service::GitHub { ("gh", "github.localhost") } else { ("glab", "gitlab.localhost") };
        let (address, bare, local) =
            (format!("http://{host}/shop/till.git"), project.add_remote(), self.server.server_addr());
        project.sh(&format!("git remote set-url origin {address}; git config --global url.{bare}.insteadOf {address}"));
        let program = which::which(name).expect("`.ci/run` installs it");
        // Only the forge's program gets the proxy, through which every host is this mock.
        let quiet = "GH_TELEMETRY=0 GLAB_SEND_TELEMETRY=false";
        project.tool(
            name,
            &format!(
                "HTTP_PROXY=http://{local} HTTPS_PROXY=http://{local} {quiet} exec '{}' \"$@\"",
                program.display()
            ),
        );
        if service == Service::GitHub {
            project.set("GH_HOST", host);
            // `gh` uploads files only with a token that looks like a person's.
            project.set("GH_TOKEN", "gho_dummy");
        } else {
            let config =
                format!("hosts:\n  {host}:\n    token: dummy\n    api_protocol: http\n    api_host: {local}\n");
            project.write("../home/.config/glab-cli/config.yml", config);
            project.sh("chmod 600 ~/.config/glab-cli/config.yml");
        }
    }

    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }

    pub fn pulls(&self) -> Vec<Pull> {
        self.repository().pulls.clone()
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
