//! What has become of the branch that a handoff was saved on.

use anyhow::Result;
use serde::Serialize;

use super::Git;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BranchFate {
    Merged,
    Deleted,
    /// Its upstream is gone, as after a pull request was squashed.
    DeletedOnRemote,
}

/// The branches of a repository, local and remote.
pub struct Branches<'a> {
    git: &'a Git,
    refs: Vec<Ref>,
}

struct Ref {
    /// In full, as in `refs/heads/main`.
    name: String,
    /// What it points to, if it is a remote's `HEAD`.
    target: String,
    upstream_is_gone: bool,
}

impl Git {
    pub fn branches(&self) -> Result<Branches<'_>> {
        let format = "--format=%(refname) %(symref) %(upstream:track)";
        let listed = self.text(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let mut refs = Vec::new();
        for line in listed.lines() {
            let mut fields = line.splitn(3, ' ');
            refs.push(Ref {
                name: fields.next().unwrap_or("").to_owned(),
                target: fields.next().unwrap_or("").to_owned(),
                upstream_is_gone: fields.next() == Some("[gone]"),
            });
        }
        Ok(Branches { git: self, refs })
    }
}

impl Branches<'_> {
    /// `None` if the branch is still in use, or git cannot tell.
    pub fn fate(&self, branch: &str) -> Option<BranchFate> {
        let Some(local) = self.find(&format!("refs/heads/{branch}")) else {
            // A teammate's branch may be on a remote alone, and a repository without commits has no refs.
            let is_known =
                self.refs.is_empty() || self.refs.iter().any(|known| known.branch() == branch);
            return if is_known {
                None
            } else {
                Some(BranchFate::Deleted)
            };
        };
        let trunk = self.trunk();
        if trunk == Some(branch) {
            return None;
        }
        if trunk.is_some_and(|trunk| self.is_merged(local, trunk)) {
            return Some(BranchFate::Merged);
        }
        local
            .upstream_is_gone
            .then_some(BranchFate::DeletedOnRemote)
    }

    /// The branch that work is merged into.
    fn trunk(&self) -> Option<&str> {
        let default = self.find("refs/remotes/origin/HEAD");
        if let Some(name) =
            default.and_then(|head| head.target.strip_prefix("refs/remotes/origin/"))
        {
            return Some(name);
        }
        ["main", "master", "trunk"]
            .into_iter()
            .find(|name| self.refs.iter().any(|known| known.branch() == *name))
    }

    fn is_merged(&self, local: &Ref, trunk: &str) -> bool {
        let is_within = |tip: &Ref| {
            let arguments = ["merge-base", "--is-ancestor", &local.name, &tip.name];
            matches!(self.git.ask(&arguments), Ok(Some(_)))
        };
        let mut tips = self.refs.iter().filter(|known| known.branch() == trunk);
        tips.any(is_within) && self.had_commits(local)
    }

    /// A branch that was only just made lies within the trunk too, and is far from finished.
    fn had_commits(&self, local: &Ref) -> bool {
        let arguments = ["log", "--walk-reflogs", "--format=%gs", &local.name, "--"];
        let log = self.git.text(&arguments).unwrap_or_default();
        log.lines()
            .any(|line| line.starts_with("commit") || line.starts_with("cherry-pick"))
    }

    fn find(&self, name: &str) -> Option<&Ref> {
        self.refs.iter().find(|known| known.name == name)
    }
}

impl Ref {
    /// The name without `refs/heads/` or `refs/remotes/REMOTE/`.
    fn branch(&self) -> &str {
        match self.name.strip_prefix("refs/remotes/") {
            Some(rest) => rest
                .split_once('/')
                .map_or(rest, |(_remote, branch)| branch),
            None => self.name.trim_start_matches("refs/heads/"),
        }
    }
}
