//! The real cargo, npm and pip, installing from a local registry under `--network restricted`.

use autoloop_tests::project::DILIGENT;
use autoloop_tests::web::Web;

use crate::network::RESTRICTED;
use crate::project;

/// Each publishes a package `tiny` in the current folder for the registry at `$URL`, and has a gate that installs it.
const TOOLS: [(&str, &str); 3] = [
    (
        r#"mkdir -p tiny-1.0.0/src ti/ny; : > tiny-1.0.0/src/lib.rs
        printf '[package]\nname = "tiny"\nversion = "1.0.0"\n' > tiny-1.0.0/Cargo.toml; tar czf tiny.crate tiny-1.0.0
        echo "{\"dl\": \"$URL/{crate}.crate\"}" > config.json
        printf '{"name":"tiny","vers":"1.0.0","deps":[],"features":{},"cksum":"%s"}\n' $(sha256sum tiny.crate | cut -c-64) > ti/ny/tiny"#,
        r#"mkdir src; : > src/lib.rs; export CARGO_HOME=$PWD/home CARGO_REGISTRIES_OWN_INDEX=sparse+$URL/ CARGO_NET_RETRY=0
        printf '[package]\nname = "app"\n[dependencies]\ntiny = { version = "1", registry = "own" }\n' > Cargo.toml; cargo fetch"#,
    ),
    (
        r#"mkdir package; echo '{"name":"tiny","version":"1.0.0"}' > package/package.json; tar czf tiny.tgz package
        printf '{"name":"tiny","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"tiny","version":"1.0.0","dist":{"tarball":"%s"}}}}' $URL/tiny.tgz > tiny"#,
        "npm install tiny --registry $URL --cache cache --no-audit --no-update-notifier --fetch-retries 0 && test -d node_modules/tiny",
    ),
    (
        r#"i=tiny-1.0.dist-info w=tiny-1.0-py3-none-any.whl; mkdir $i tiny; : > $i/RECORD
        printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n' > $i/METADATA; printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > $i/WHEEL
        python3 -m zipfile -c $w $i; echo "<a href='/$w'>$w</a>" > tiny/index"#,
        "python3 -m venv v && v/bin/pip --isolated install tiny -i $URL --retries 0 --no-cache-dir --disable-pip-version-check",
    ),
];

#[test]
#[ignore = "needs bubblewrap, npm and Python"]
fn each_installs_from_a_registry_that_is_allowed_and_from_no_other() {
    for (publish, install) in TOOLS {
        let mut project = project();
        // Unlike 127.0.0.1, tools take this address through the proxy.
        let registry = Web::serve("127.0.0.2", project.scratch.join("out"));
        let folders = [env!("CARGO").into(), which::which("npm").unwrap(), which::which("node").unwrap()];
        let folders = folders.map(|program| program.parent().unwrap().display().to_string());
        project.set("PATH", format!("{}:{}", project.env["PATH"], folders.join(":")));
        project.set("URL", format!("http://{}", registry.address()));
        project.sh(&format!("cd $OUT; {publish}"));
        project.tool("install-it", &format!("cd $TMPDIR; mkdir app; cd app; {install}"));
        let args = [&["Task", "--setup", "install-it", "--no-fresh-clone", "--env", "URL"], &RESTRICTED[..]].concat();
        project.run(DILIGENT, &args).exits(1).says(&format!("`--allow-host {}` would allow it", registry.address()));
        assert_eq!(registry.seen(), [""; 0]);
        project.run(DILIGENT, &[&args[..], &["--allow-host", &registry.address()]].concat()).exits(0);
        assert!(registry.seen().iter().any(|request| request.contains("/tiny")), "{install}");
    }
}
