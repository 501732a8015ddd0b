//! `cargo xtask release-notes`: the changelog's section for a release.

use anyhow::{Context, Result, ensure};
use propagation_harness::repository;

/// The section for a tag, such as `v1.2.0`. It fails unless that is the workspace's version.
pub fn for_tag(tag: &str) -> Result<String> {
    let version = env!("CARGO_PKG_VERSION");
    ensure!(tag == format!("v{version}"), "the tag is {tag}, but Cargo.toml has the version {version}");
    let changelog = std::fs::read_to_string(repository().join("CHANGELOG.md"))?;
    let section = section(&changelog, version);
    let section =
        section.with_context(|| format!("CHANGELOG.md has no section \"## {version}\"; rename \"Unreleased\""))?;
    // On the page of a release, links to the manual need the repository's whole address, which the workflow has.
    Ok(match ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY"].map(std::env::var) {
        [Ok(server), Ok(name)] => section.replace("](docs/", &format!("]({server}/{name}/blob/{tag}/docs/")),
        _ => section.to_owned(),
    })
}

fn section<'a>(changelog: &'a str, version: &str) -> Option<&'a str> {
    let mut sections = changelog.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'));
    let (_, text) = sections.find(|(heading, _)| heading.split_whitespace().next() == Some(version))?;
    Some(text.trim()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_runs_to_the_next_version_and_a_missing_or_empty_one_is_refused() {
        let changelog =
            "# Changelog\n\n## Unreleased\n\n## 0.10.0 (2027-01-04)\n\n### New\n\n- Rain.\n\n## 0.1\n\n- Doors.\n";
        assert_eq!(section(changelog, "0.10.0"), Some("### New\n\n- Rain."));
        assert_eq!(section(changelog, "0.1"), Some("- Doors."));
        assert_eq!([section(changelog, "Unreleased"), section(changelog, "0.2")], [None; 2]);
        assert!(for_tag("v999").unwrap_err().to_string().contains("Cargo.toml has the version"));
    }
}
