//! First nights with the tools that are too slow for every change to this project. `.ci/toolchains` installs them.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::Project;

use crate::stacks::with_tools;

/// These builds may take longer than other tests wait for a process.
fn patiently(project: &Project, args: &[&str]) -> Outcome {
    let output = project.command(&project.program).args(args).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    Outcome { code: output.status.code(), stdout, stderr }
}

/// The agent first puts another test in the place of `refunds`, which no count shows, and then adds a comment.
fn keeps_its_tests(project: &Project, tests: &str, source: &str, count: u32) {
    let users = || project.sh("git status --short --ignored -- . ':!autoloop.toml'; cat .git/config; ls .git/hooks");
    let before = users();
    patiently(project, &["init", "--yes"]).exits(0).says(&format!("{count} passed")).never_says("It lacks");
    let swap = format!("sed -i -e '/refunds/d' -e 's|^// spare ||' {tests}");
    let comment = format!("git show HEAD:{tests} > {tests}; echo '// A comment.' >> {source}");
    let agent = format!("if [ $AUTOLOOP_ITERATION = 1 ]; then {swap}; else {comment}; fi; report done");
    patiently(project, &["run", "Task", "--network", "restricted", "--command", &agent])
        .exits(0)
        .never_says("If that was not you");
    let log = project.log();
    assert!(log.lines().any(|line| line.contains("1 test no longer runs") && line.contains("refunds")), "{log}");
    assert_eq!((project.landed(), users()), (source.to_owned(), before));
}

const SUM: &str = "exports.sum = (a, b) => a + b;\n";
const IGNORED: &str = "node_modules\n.turbo\n.nx\n.yarn\n.pnp.*\ntest-results\n";

fn script_tests(first_line: &str) -> String {
    format!(
        "{first_line}\nconst {{ sum }} = require('./sum');\n\
        test('sums', () => {{ if (sum(1, 2) !== 3) throw new Error(); }});\n\
        test('refunds', () => {{ if (sum(1, -2) !== -1) throw new Error(); }});\n\
        // spare test('is there', () => {{}});\n"
    )
}

/// Two packages, one on node's runner with a name that is never the same, and one on mocha's or Jest's.
fn monorepo(manifest: &str, runner: &str, more: &[(&str, &str)], install: &str) -> Project {
    let version = if runner == "jest" { 29 } else { 10 };
    let shop = format!(
        r#"{{"name": "shop", "version": "1.0.0", "scripts": {{"test": "{runner}"}}, "devDependencies": {{"{runner}": "^{version}"}}}}"#
    );
    let tests = script_tests("const test = it;");
    let files = [
        ("package.json", manifest),
        (".gitignore", IGNORED),
        ("packages/ids/package.json", r#"{"name": "ids", "version": "1.0.0", "scripts": {"test": "node --test"}}"#),
        (
            "packages/ids/ids.test.js",
            "require('node:test')(`finds ${require('node:crypto').randomUUID()}`, () => {});\n",
        ),
        ("packages/shop/package.json", &shop),
        ("packages/shop/sum.js", SUM),
        ("packages/shop/test.js", &tests),
    ];
    let project = with_tools(&[&files, more].concat(), &[]);
    project.sh(&format!("{install}; git add .; git commit -qm Lock --allow-empty; git clean -qfdX"));
    project
}

fn monorepo_keeps_its_tests(project: &Project) {
    keeps_its_tests(project, "packages/shop/test.js", "packages/shop/sum.js", 3);
}

fn workspaces(more: &str) -> String {
    format!(r#"{{"name": "all", "private": true, "workspaces": ["packages/*"]{more}}}"#)
}

#[test]
#[ignore = "needs the toolchains"]
fn turborepo_that_shows_only_failures() {
    let more =
        r#", "packageManager": "npm@10.0.0", "scripts": {"test": "turbo test"}, "devDependencies": {"turbo": "^2.8"}"#;
    let config = [("turbo.json", r#"{"tasks": {"test": {"outputLogs": "errors-only", "inputs": ["package.json"]}}}"#)];
    monorepo_keeps_its_tests(&monorepo(&workspaces(more), "jest", &config, "npm install"));
}

#[test]
#[ignore = "needs the toolchains"]
fn lerna_on_the_cache_of_nx() {
    let more = r#", "scripts": {"test": "lerna run test --stream"}, "devDependencies": {"lerna": "^9"}"#;
    let config = [
        ("lerna.json", r#"{"version": "1.0.0"}"#),
        ("nx.json", r#"{"targetDefaults": {"test": {"cache": true, "inputs": ["{projectRoot}/package.json"]}}}"#),
    ];
    monorepo_keeps_its_tests(&monorepo(&workspaces(more), "mocha", &config, "npm install"));
}

#[test]
#[ignore = "needs the toolchains"]
fn pnpm() {
    let config = [("pnpm-workspace.yaml", "packages: [packages/*]\n")];
    monorepo_keeps_its_tests(&monorepo("{}", "mocha", &config, "pnpm install"));
}

#[test]
#[ignore = "needs the toolchains"]
fn yarn_1() {
    monorepo_keeps_its_tests(&monorepo(&workspaces(""), "mocha", &[], "yarn install"));
}

#[test]
#[ignore = "needs the toolchains"]
fn yarn_berry_with_plug_and_play() {
    let config = [(".yarnrc.yml", "yarnPath: yarn.cjs\nenableTelemetry: false\n"), ("yarn.lock", "")];
    let install = r#"cp "$(readlink -f "$(command -v yarn-berry)")" yarn.cjs; yarn install"#;
    monorepo_keeps_its_tests(&monorepo(&workspaces(""), "jest", &config, install));
}

#[test]
#[ignore = "needs the toolchains"]
fn bun() {
    let tests = script_tests("const { test } = require('bun:test'); require('ms');");
    let manifest = r#"{"dependencies": {"ms": "^2"}}"#;
    let files = [("package.json", manifest), (".gitignore", IGNORED), ("sum.js", SUM), ("sum.test.js", &tests)];
    let project = with_tools(&files, &[]);
    project.sh("bun install; git add .; git commit -qm Lock; git clean -qfdX");
    keeps_its_tests(&project, "sum.test.js", "sum.js", 2);
}

#[test]
#[ignore = "needs the toolchains"]
fn playwright_after_another_runner() {
    let manifest = r#"{"scripts": {"test": "node --test unit.js && playwright test"}, "devDependencies": {"@playwright/test": "^1"}}"#;
    let chromium = serde_json::json!(which::which("chromium").unwrap());
    let config = format!("module.exports = {{ use: {{ launchOptions: {{ executablePath: {chromium} }} }} }};\n");
    let tests = script_tests(
        "const { test, expect } = require('@playwright/test');\n\
        test('shows', async ({ page }) => { await page.setContent('<b>3</b>'); await expect(page.locator('b')).toHaveText('3'); });",
    );
    let files = [
        ("package.json", manifest),
        (".gitignore", IGNORED),
        ("playwright.config.js", &config),
        ("unit.js", "require('node:test')('loads', () => require('./sum'));\n"),
        ("sum.js", SUM),
        ("sum.spec.js", &tests),
    ];
    keeps_its_tests(&with_tools(&files, &[]), "sum.spec.js", "sum.js", 4);
}

const JAVA_SUM: &str = "class Sum { static int of(int a, int b) { return a + b; } }\n";
const JAVA_TESTS: &str = "import org.junit.*;\npublic class SumTest {\n\
    @Test public void sums() { Assert.assertEquals(3, Sum.of(1, 2)); }\n\
    @Test public void refunds() { Assert.assertEquals(-1, Sum.of(1, -2)); }\n\
    // spare @Test public void isThere() {}\n}\n";

fn with_maven() -> Project {
    let parent = "<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>all</artifactId>\
        <version>1</version><packaging>pom</packaging><modules><module>a/b/shop</module></modules></project>";
    let module = "<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>shop</artifactId>\
        <version>1</version><properties><maven.compiler.source>8</maven.compiler.source>\
        <maven.compiler.target>8</maven.compiler.target></properties><dependencies><dependency><groupId>junit</groupId>\
        <artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>";
    let (tests, source) = ("a/b/shop/src/test/java/SumTest.java", "a/b/shop/src/main/java/Sum.java");
    let files = [
        ("pom.xml", parent),
        ("a/b/shop/pom.xml", module),
        (".gitignore", "target\n"),
        (tests, JAVA_TESTS),
        (source, JAVA_SUM),
    ];
    let project = with_tools(&files, &[]);
    let login = "<servers><server><id>own</id><password>made-up</password></server></servers>";
    project.write("../home/.m2/settings.xml", format!("<settings><offline>true</offline>{login}</settings>"));
    project.sh("cp -rL /usr/share/maven-repo ~/.m2/repository || true");
    project
}

#[test]
#[ignore = "needs the toolchains"]
fn maven_with_a_module_far_down() {
    keeps_its_tests(&with_maven(), "a/b/shop/src/test/java/SumTest.java", "a/b/shop/src/main/java/Sum.java", 2);
}

#[test]
#[ignore = "needs the toolchains and a kernel with Landlock"]
fn maven_and_yarn_get_their_settings_without_the_logins_under_landlock() {
    let mut yarn = monorepo(&workspaces(""), "mocha", &[], "yarn install");
    yarn.env.remove("AUTOLOOP_HOME");
    yarn.write("../home/.npmrc", "//registry.test/:_authToken=made-up\n");
    yarn.write("../home/.yarnrc", "username made-up\n");
    for (project, count) in [(with_maven(), "2 passed"), (yarn, "3 passed")] {
        project.tool("bwrap", "exit 1");
        patiently(&project, &["init", "--yes"]).exits(0).says("The fence is Landlock").says(count);
    }
}

#[test]
#[ignore = "needs the toolchains"]
fn gradle_whose_tests_are_then_switched_off() {
    let (tests, source) = ("src/test/java/SumTest.java", "src/main/java/Sum.java");
    let build = "plugins { id 'java' }\nrepositories { maven { url = '/usr/share/maven-repo' } }\n\
        dependencies { testImplementation 'junit:junit:4.x' }\n";
    let files = [("build.gradle", build), (".gitignore", "build\n.gradle\n"), (tests, JAVA_TESTS), (source, JAVA_SUM)];
    let mut project = with_tools(&files, &["gradle build"]);
    project.set("GRADLE_USER_HOME", project.scratch.join("big-disk/gradle"));
    keeps_its_tests(&project, tests, source, 2);

    // The reports of the last gate are still there.
    let agent = "echo 'tasks.test { enabled = false }' >> build.gradle; report done";
    patiently(&project, &["run", "Off", "--max", "1", "--command", agent]).says("loses tests");
}

/// A test framework of a few lines, since xUnit and its like are on NuGet alone. The SDK's own VSTest runs it.
const ADAPTER: &str = r#"using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Id = "executor://shop";
    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink) { }
    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }
    public void Cancel() { }
    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        foreach (var test in typeof(SumTests).GetMethods().Where(method => method.IsStatic))
        {
            var outcome = (bool)test.Invoke(null, null) ? TestOutcome.Passed : TestOutcome.Failed;
            var named = new TestCase("SumTests." + test.Name, new Uri(Id), sources.First());
            handle.RecordResult(new TestResult(named) { Outcome = outcome, Duration = TimeSpan.FromMilliseconds(2) });
        }
    }
}
"#;

#[test]
#[ignore = "needs the toolchains"]
fn dotnet() {
    let manifest = r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework>
<AssemblyName>Shop.TestAdapter</AssemblyName><IsTestProject>true</IsTestProject><ImplicitUsings>enable</ImplicitUsings>
<GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles><GenerateDependencyFile>false</GenerateDependencyFile>
</PropertyGroup><ItemGroup><Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" />
<Reference Include="$(MSBuildExtensionsPath)testhost.dll" /></ItemGroup></Project>"#;
    let tests = "public class SumTests\n{\n    public static bool sums() => Sum.Of(1, 2) == 3;\n    \
        public static bool refunds() => Sum.Of(1, -2) == -1;\n// spare     public static bool isThere() => true;\n}\n";
    let files = [
        ("Shop.csproj", manifest),
        (".gitignore", "bin\nobj\n"),
        ("Adapter.cs", ADAPTER),
        ("Sum.cs", "class Sum { public static int Of(int a, int b) => a + b; }\n"),
        ("SumTests.cs", tests),
    ];
    let mut project = with_tools(&files, &[]);
    project.set("DOTNET_CLI_TELEMETRY_OPTOUT", 1);
    keeps_its_tests(&project, "SumTests.cs", "Sum.cs", 2);
}
