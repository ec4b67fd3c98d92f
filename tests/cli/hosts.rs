//! Only `src/host` knows one host from another.

use std::path::Path;

use afterwit::internals::HOSTS;

/// The lines of a source file that name a host, apart from comments, help text and tests.
fn lines_naming_a_host(source: &str) -> Vec<&str> {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let (mut found, mut is_help) = (Vec::new(), false);
    for line in product.lines().map(str::trim) {
        is_help |= line.starts_with("#[command(");
        if !is_help && !line.starts_with("//") && HOSTS.iter().any(|host| names(line, host.name())) {
            found.push(line);
        }
        is_help &= !line.ends_with(")]");
    }
    found
}

/// Any repository may hold `.claude/` or `CLAUDE.md`, whichever host works in it, so those names are free.
/// claude-mem is another memory tool, and no host.
fn names(line: &str, host: &str) -> bool {
    let line = line.to_lowercase().replace(&format!("\".{host}"), "").replace(&format!("\"{host}.md"), "");
    line.replace("claude-mem", "").replace("claude_mem", "").contains(host)
}

#[test]
fn no_code_outside_the_hosts_folder_names_a_host() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let inside = path.strip_prefix(&root).unwrap();
        let is_test = inside.iter().any(|part| part == "tests" || part == "tests.rs");
        if inside.extension().is_some_and(|extension| extension == "rs")
            && !inside.starts_with("host")
            && !is_test
        {
            let source = std::fs::read_to_string(&path).unwrap();
            assert_eq!(lines_naming_a_host(&source), [""; 0], "in {}", path.display());
        }
    }
}

#[test]
fn a_name_is_found_in_code_and_passed_over_in_comments_and_help() {
    let source = r#"
        // Codex counts bytes.
        #[command(after_help = "Examples:
          afterwit install --host codex")]
        if host.name() == "gemini" {}
        const FILES: [&str; 2] = [".claude", "claude.md"];
        var("CLAUDE_PROJECT_DIR");
    "#;
    assert_eq!(
        lines_naming_a_host(source),
        [r#"if host.name() == "gemini" {}"#, r#"var("CLAUDE_PROJECT_DIR");"#]
    );
}

#[test]
fn each_host_is_stored_under_its_name() {
    for host in HOSTS {
        assert_eq!(serde_json::json!(host.id()), host.name());
    }
}
