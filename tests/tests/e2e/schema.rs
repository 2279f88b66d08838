//! The published schemas, and `validate`.

use autoloop_tests::project::DILIGENT;
use serde_json::{Value, json};

use crate::project;

/// Compares a generated file with the committed one. `UPDATE_DOCS=1` rewrites it.
pub(crate) fn assert_published(path: &str, content: &str) {
    let file = format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, content).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == content, "{path} has drifted; run the tests with UPDATE_DOCS=1");
}

#[test]
fn the_published_schemas_are_the_generated_ones() {
    for name in ["state", "report", "routines"] {
        assert_published(&format!("docs/schema/{name}.schema.json"), &project().autoloop(&["schema", name]).stdout);
    }
}

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(keys) => keys.iter().map(|(key, inner)| (key.clone(), inner)).collect(),
        Value::Array(entries) => entries.iter().enumerate().map(|(nth, inner)| (nth.to_string(), inner)).collect(),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(key, inner)| pointers(inner, &format!("{at}/{key}")))
        .chain([at.to_owned()])
        .collect()
}

#[test]
fn validate_agrees_with_an_independent_validator_on_every_mutation_of_a_real_state() {
    let project = project();
    project
        .run(&format!("[ $AUTOLOOP_ITEM = a ] || touch broken; {DILIGENT}"), &["--queue", project.queue(&["a", "b"])]);
    let state = project.status()["state"].clone();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:state", project.autoloop(&["schema"]).json()).unwrap();
    let schema = compiler.compile("urn:state", &mut schemas).unwrap();

    let mut variants = vec![state.clone()];
    for pointer in pointers(&state, "") {
        for wrong in [
            json!(null),
            json!(-1),
            json!(0),
            json!(2.0),
            json!("-000001-01-01T00:00:00+00:00"),
            json!("x"),
            json!([]),
            json!({}),
        ] {
            variants.push(state.clone());
            *variants.last_mut().unwrap().pointer_mut(&pointer).unwrap() = wrong;
        }
    }
    let files: Vec<_> = (0..variants.len()).map(|nth| format!("v/{nth}")).collect();
    files.iter().zip(&variants).for_each(|(file, variant)| project.write(file, variant.to_string()));
    let args: Vec<_> = ["validate"].into_iter().chain(files.iter().map(String::as_str)).collect();
    let answers = project.autoloop(&args).exits(1).says("v/0: valid").stdout;
    for (file, variant) in files.iter().zip(&variants) {
        assert_eq!(
            answers.contains(&format!("{file}: valid\n")),
            schemas.validate(variant, schema).is_ok(),
            "{variant}"
        );
    }
}

#[test]
fn errors_name_the_file_the_place_and_the_cause() {
    let project = project();
    let item = |id: &str, needs: &str| json!({"id": id, "title": "T", "status": "open", "depends_on": [needs]});
    project.write(
        "wrong.json",
        json!({"stop_at": "7am", "queue": [{"id": 1, "title": "T", "status": "pending"}]}).to_string(),
    );
    project.write("torn.json", "{\n  \"branch\": ");
    let queue = [item("a", "b"), item("b", "a"), item("a", "z")];
    project.write("knotted.json", json!({"branch": "b", "current": "q", "queue": queue}).to_string());
    project.autoloop(&["validate", "knotted.json"]).exits(0);
    insta::assert_snapshot!(
        project.autoloop(&["validate", "--strict", "wrong.json", "torn.json", "knotted.json"]).exits(1).stdout
    );
}
