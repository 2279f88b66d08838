#!/usr/bin/env bash
# Records what real test runners print. `mixed` has two passing tests, one failing and one skipped;
# `broken` has a test file that does not build or load.
# Needs cargo-nextest, pytest, go, mvn, perl, node, jest, vitest, mocha, ava, bun, ruby, rspec, deno, phpunit, cmake, mix,
# playwright, turbo, lerna, pnpm and Yarn 4 as yarn-berry on PATH.
# Words on the command line pick runners.
set -u
out=$(cd "$(dirname "$0")" && pwd)/recorded
mkdir -p "$out"
picked=$*
export CI=1 FORCE_COLOR=1 CARGO_TERM_COLOR=always RUST_BACKTRACE=0

enter() { work=$(mktemp -d) && cd "$work" || exit 1; }
record() {
    local name=$1; shift
    [ -z "$picked" ] || [[ " $picked " == *" ${name%-*} "* ]] || return 0
    "$@" 2>&1 | grep -avE 'Download|rootdir|plugins:|site-packages|/lib/python|node_modules|\.m2' |
        sed -e "s|$work|PROJECT|g" -e "s|$(rustc --print sysroot)/bin/||g" -e 's|<internal:/usr/lib/ruby/vendor_ruby/||' -e 's/hostname="[^"]*"//' >"$out/$name.txt"
}
both() { for runner in "${runners[@]}"; do record "${runner%%:*}-$1" ${runner#*:}; done; }

enter; mkdir src tests
printf '[package]\nname = "app"\nedition = "2021"\n' >Cargo.toml
echo '#[test] fn a() {} #[test] #[ignore] fn d() {}' >src/lib.rs
echo '#[test] fn b() {} #[test] fn c() { panic!() }' >tests/more.rs
runners=("cargo:cargo test" "nextest:cargo nextest run --no-fail-fast")
both mixed; echo 'use app::missing;' >>tests/more.rs; both broken

enter
printf 'import unittest\nclass T(unittest.TestCase):\n  def test_a(s): pass\n  def test_b(s): pass\n  def test_c(s): s.fail()\n  @unittest.skip("")\n  def test_d(s): pass\n' >test_app.py
junit() { pytest --junitxml=junit.xml >/dev/null; cat junit.xml; }
runners=("pytest:pytest --color=yes" "pytest-quiet:pytest -q" "unittest:python3 -m unittest" "junit:junit"
    "pytest-named:pytest -q -rfEpX" "unittest-named:python3 -m unittest -v")
both mixed; echo 'import missing' >>test_app.py; both broken

enter; echo 'module app' >go.mod
printf 'package app\nimport "testing"\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {}\nfunc TestC(t *testing.T) { t.Fail() }\nfunc TestD(t *testing.T) { t.Skip() }\n' >app_test.go
runners=("go:go test -v ./..." "go-json:go test -json ./...")
both mixed; echo 'var x = missing' >>app_test.go; both broken

tests='it("a", () => {}); it("b", () => {}); it("c", () => { throw new Error("no") }); it.skip("d", () => {});'
enter; echo '{}' >package.json; echo "$tests" >app.test.js
runners=("jest:jest" "vitest:vitest run --globals" "mocha:mocha app.test.js" "jest-named:jest --verbose"
    "vitest-named:vitest run --globals --reporter=verbose" "bun:env -u CLAUDECODE -u FORCE_COLOR bun test" "bun-colour:bun test")
both mixed; sed -i '1i require("./missing");' app.test.js; both broken

enter; echo "const { it } = require('node:test'); $tests" >app.test.js
runners=("node-tap:node --test --test-reporter=tap" "node-spec:node --test --test-reporter=spec")
both mixed; sed -i '1i require("./missing");' app.test.js; both broken

enter; echo '{}' >package.json; ln -s "$(dirname "$(command -v ava)")/.." node_modules
echo "const it = require('ava'); ${tests//() => \{\}/t => t.pass()}" >test.js
record ava-mixed ava; sed -i '1i require("./missing");' test.js; record ava-broken ava

enter; mkdir -p packages/{one,two}; git init -q
echo '{"private": true, "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}' >package.json
echo '{"tasks": {"test": {}}}' >turbo.json; echo '{"version": "1.0.0", "useNx": false}' >lerna.json
for name in one two; do echo "{\"name\": \"@app/$name\", \"version\": \"1.0.0\", \"scripts\": {\"test\": \"node --test\"}}" >packages/$name/package.json; done
echo "const { it } = require('node:test'); ${tests%%it(\"b*} it.skip('d', () => {});" >packages/one/app.test.js
echo "const { it } = require('node:test'); it('b', () => {}); it('c', () => { throw new Error('no') });" >packages/two/app.test.js
record turbo-mixed env TURBO_TELEMETRY_DISABLED=1 turbo run test --continue
echo '{"private": true, "workspaces": ["packages/*"]}' >package.json
record lerna-mixed lerna run test --stream --no-bail
record bun-filter-mixed env -u FORCE_COLOR bun run --filter '*' test
berry() { touch yarn.lock; CI='' yarn-berry install >/dev/null; yarn-berry workspaces foreach -Apiv run test; }
record berry-mixed berry
echo 'packages: [packages/*]' >pnpm-workspace.yaml
record pnpm-mixed pnpm -r --no-bail test

enter; echo "const it = require('playwright/test').test; $tests" >app.spec.js
ln -s "$(dirname "$(command -v playwright)")/.." node_modules
record playwright-mixed playwright test --reporter=list

enter; mix new app >/dev/null; cd app || exit 1
echo 'defmodule AppTest do use ExUnit.Case; doctest App; test "b", do: :ok; test "c", do: flunk(); @tag :skip; test "d", do: :ok end' >test/app_test.exs
record mix-mixed mix test

enter; mkdir spec
echo 'describe("App") { it("a") {}; it("b") {}; it("c") { expect(1).to eq 2 }; xit("d") {} }' >spec/app_spec.rb
echo 'require "minitest/autorun"; class T < Minitest::Test; def test_a; end; def test_b; end; def test_c; flunk; end; def test_d; skip; end; end' >app_test.rb
echo 'require "test/unit"; class T < Test::Unit::TestCase; def test_a; end; def test_b; end; def test_c; flunk; end; def test_d; omit; end; end' >unit_test.rb
runners=("rspec:rspec" "minitest:ruby app_test.rb -v" "test-unit:ruby unit_test.rb")
both mixed; sed -i '1i require "missing"' spec/app_spec.rb app_test.rb unit_test.rb; both broken

enter; echo "const it = Object.assign(Deno.test, { skip: Deno.test.ignore }); $tests" >app.test.js
runners=("deno:deno test")
both mixed; sed -i '1i import "./missing.js";' app.test.js; both broken

enter; cat >AppTest.php <<'EOF'
<?php class AppTest extends PHPUnit\Framework\TestCase {
  function testA() { $this->assertTrue(true); } function testB() { $this->assertTrue(true); }
  function testC() { $this->fail(); } function testD() { $this->markTestSkipped(); } }
EOF
record phpunit-mixed phpunit AppTest.php

enter; cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.20)
project(app NONE)
enable_testing()
add_test(a true)
add_test(b true)
add_test(c false)
add_test(d true)
set_tests_properties(d PROPERTIES DISABLED ON)
EOF
cmake . >/dev/null; record ctest-mixed ctest

enter; echo 'use Test::More; ok 1; ok 1, "b"; ok 0; SKIP: { skip "no", 1 } done_testing;' >app.t
record tap-mixed perl app.t
echo 'use Test::More; BAIL_OUT("no module");' >app.t; record tap-broken perl app.t

enter; mkdir -p src/test/java
cat >pom.xml <<'EOF'
<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>
EOF
echo 'import org.junit.*; public class AppTest { @Test public void a() {} @Test public void b() {} @Test public void c() { Assert.fail(); } @Ignore @Test public void d() {} }' >src/test/java/AppTest.java
# Debian's own repository of plugins: libsurefire-java, libmaven-{compiler,resources}-plugin-java and junit4.
cp -rL /usr/share/maven-repo repository 2>/dev/null
runners=("maven:mvn --offline -Dmaven.repo.local=repository -Dstyle.color=always test")
both mixed; echo 'class B extends Missing {}' >>src/test/java/AppTest.java; both broken
