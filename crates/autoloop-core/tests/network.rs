//! The rules of a restricted network. Nothing here is looked up or connected to.

use std::net::SocketAddr;

use autoloop_core::fence::{Allowed, HostRule, Target, skips_proxy};

fn allowing(rules: &str) -> Allowed {
    let mut allowed = Allowed::default();
    rules.split(' ').for_each(|rule| allowed.add(rule.parse().unwrap()));
    allowed
}

fn target(authority: &str) -> Target {
    Target::of_authority(authority, 443).unwrap()
}

#[test]
fn a_rule_covers_its_own_host_and_port_and_no_look_alike() {
    let mut allowed = allowing("Docs.Example.test db.test:5432 *.cdn.test localhost:80");
    allowed.add_listed("registry.test");
    for yes in ["docs.example.test.:1", "db.test:5432", "a.b.cdn.test", "[::1]:80", "127.0.0.1:80", "registry.test"] {
        assert_eq!(allowed.admit(&target(yes)), Ok(()), "{yes}");
    }
    for no in [
        "x.docs.example.test",
        "docs.example.test.evil.test",
        "db.test",
        "evilcdn.test",
        "localhost:81",
        "registry.test:22",
    ] {
        assert!(allowed.admit(&target(no)).is_err(), "{no}");
    }
}

#[test]
fn what_is_not_a_host_is_not_read_as_one() {
    for text in [
        "",
        "*",
        "a.*",
        "*a.test",
        "*.*.test",
        "http://a.test",
        "a.test/x",
        "a.test:0",
        "a.test:99999",
        "a b",
        "$(x).test",
        "2130706433",
        "0x7f.1",
        "me@a.test",
    ] {
        assert!(text.parse::<HostRule>().is_err(), "{text}");
    }
    assert_eq!(Target::of_authority("*.cdn.test", 443), None);
    assert_eq!(Target::of_url("https://me:pw@Gateway.test/v1?x=@"), Some(target("gateway.test:443")));
}

#[test]
fn an_allowed_name_leads_to_a_private_address_only_if_the_user_gave_that_address() {
    let at = |address: &str| SocketAddr::new(address.parse().unwrap(), 443);
    let usable =
        |rules, found: &[&str]| allowing(rules).usable(&target("a.test"), found.iter().map(|it| at(it)).collect());
    let private = "127.0.0.1 10.1.2.3 172.31.0.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 :: ::1 fd00::1 fe80::1 \
        ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
    for address in private.split_whitespace() {
        assert!(usable("a.test", &[address]).is_err(), "{address}");
    }
    assert_eq!(
        usable("a.test", &["10.0.0.1", "203.0.113.1", "2001:db8::1"]),
        Ok(vec![at("203.0.113.1"), at("2001:db8::1")])
    );
    assert_eq!(usable("a.test 10.0.0.1", &["10.0.0.1", "10.0.0.2"]), Ok(vec![at("10.0.0.1")]));
    assert_eq!(
        usable("a.test 10.0.0.1:80", &["10.0.0.1"]).unwrap_err().to_string(),
        "The restricted network refused a.test:443, which has a private address; `--allow-host 10.0.0.1:443` would allow it."
    );
}

#[test]
fn the_users_own_exceptions_to_their_proxy_hold() {
    let no_proxy = ".inside.test, plain.test:8443,10.0.0.0/8";
    for (authority, skips) in [
        ("inside.test", true),
        ("a.inside.test", true),
        ("plain.test:8443", true),
        ("10.9.9.9", true),
        ("localhost", true),
        ("plain.test", false),
        ("notinside.test", false),
    ] {
        assert_eq!(skips_proxy(&target(authority), no_proxy), skips, "{authority}");
    }
    assert!(skips_proxy(&target("a.test"), "*") && !skips_proxy(&target("a.test"), ""));
}
