//! A forge on loopback with the repository `shop/till` and its fork, which speaks to the real `gh` and `glab`.

mod github;
mod gitlab;
mod repository;

use std::sync::{Arc, Mutex, MutexGuard};

pub use repository::{Note, Pull, Remark, Repository};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::project::Project;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    GitHub,
    GitLab,
}

pub struct Forge {
    service: Service,
    server: Arc<Server>,
    repository: Arc<Mutex<Repository>>,
}

impl Forge {
    /// Gives the project an `origin` at this forge, whose commits go to a bare repository beside it.
    pub fn start(service: Service, project: &mut Project) -> Self {
        let forge =
            Self { service, server: Arc::new(Server::http("127.0.0.1:0").unwrap()), repository: Arc::default() };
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
                        .map_or((404, json!({"message": "Not Found"})), |it| {
                            (if it["status"] == "403" { 403 } else { 200 }, it)
                        }),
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
        forge.connect(project);
        forge
    }

    fn connect(&self, project: &mut Project) {
        let host = if self.service == Service::GitHub { "github.localhost" } else { "gitlab.localhost" };
        let (address, bare) = (format!("http://{host}/shop/till.git"), project.add_remote());
        project.sh(&format!("git remote set-url origin {address}; git config --global url.{bare}.insteadOf {address}"));
        self.install(project, "");
        if self.service == Service::GitHub {
            project.set("GH_HOST", host);
            // `gh` uploads files only with a token that looks like a person's.
            project.set("GH_TOKEN", "gho_dummy");
        } else {
            self.log_glab_in(project, host, "");
        }
    }

    fn install(&self, project: &Project, variables: &str) {
        let local = self.server.server_addr();
        // Only these programs get the proxy, through which every host is this mock. Either may be asked about a host.
        let proxy = format!("HTTP_PROXY=http://{local} HTTPS_PROXY=http://{local}");
        let quiet = "GH_TELEMETRY=0 GLAB_SEND_TELEMETRY=false";
        for name in ["gh", "glab"] {
            let program = which::which(name).expect("`.ci/run` installs it");
            project.tool(name, &format!("{proxy} {quiet} {variables} exec '{}' \"$@\"", program.display()));
        }
    }

    /// `setting` is one more line of the host's, such as `subfolder: lab`.
    pub fn log_glab_in(&self, project: &Project, host: &str, setting: &str) {
        let local = self.server.server_addr();
        let config = format!(
            "hosts:\n  {host}:\n    token: dummy\n    api_protocol: http\n    api_host: {local}\n    {setting}\n"
        );
        project.write("../home/.config/glab-cli/config.yml", config);
        project.sh("chmod 600 ~/.config/glab-cli/config.yml");
    }

    /// Gives a remote an address whose commits go to the bare repository `bare`, which begins as a copy of the first.
    ///
    /// From now on the forge's program sees the remotes' addresses, and not the folders that git makes of them.
    pub fn set_remote(&self, project: &Project, name: &str, address: &str, bare: &str) {
        project.sh(&format!(
            "[ -e ../{bare} ] || git clone -q --bare ../remote.git ../{bare}
            git config remote.{name}.url {address}; git config remote.{name}.fetch '+refs/heads/*:refs/remotes/{name}/*'
            git config --global --add url.{}/{bare}.insteadOf {address}; git fetch -q {name}",
            project.scratch
        ));
        self.install(project, "GIT_CONFIG_GLOBAL=/dev/null");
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
