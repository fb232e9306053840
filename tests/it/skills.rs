//! The skills and manifests, as files.

use std::path::Path;

use yaml_rust2::YamlLoader;

use crate::world::{World, tree};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn each_skill_is_short_and_has_sound_front_matter() {
    let skills = tree(&Path::new(ROOT).join("skills"));
    let skills: Vec<_> = skills
        .iter()
        .filter(|(path, _)| path.ends_with("SKILL.md"))
        .collect();
    assert_eq!(skills.len(), 4);
    for (path, text) in skills {
        let (front, body) = text
            .strip_prefix("---\n")
            .unwrap()
            .split_once("\n---\n")
            .unwrap();
        let front = &YamlLoader::load_from_str(front).unwrap()[0];
        let (name, description) = (
            front["name"].as_str().unwrap(),
            front["description"].as_str().unwrap(),
        );
        assert!(
            path.parent().unwrap().ends_with(name)
                && description.len() <= 1024
                && !description.contains(['<', '>']),
            "{name}"
        );
        assert!(body.split_whitespace().count() < 700, "{name}");
        for syntax in ["$ARGUMENTS", "${", "!`", " /handoff", "`/handoff", "CLAUDE"] {
            assert!(!body.contains(syntax), "{name} has one host's {syntax}");
        }
        // Only /handoff may be started by the model, when the user asks in words.
        assert_eq!(
            front["disable-model-invocation"].as_bool().unwrap_or(false),
            name != "handoff"
        );
        // The one skill that is of use without the binary can be uploaded, with the standard's keys only.
        if name == "handoff" {
            let keys = front.as_hash().unwrap().keys();
            let keys: Vec<&str> = keys.map(|key| key.as_str().unwrap()).collect();
            assert_eq!(keys, ["name", "description", "allowed-tools"]);
        }
        for link in body
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
        {
            assert!(path.with_file_name(link).exists(), "{link}");
        }
        for command in body
            .split("`handoff ")
            .skip(1)
            .map(|rest| rest.split(['`', ' ']).next().unwrap())
        {
            let allowed = front["allowed-tools"].as_str().unwrap();
            for shell in ["Bash", "PowerShell"] {
                let rule = format!("{shell}(handoff {command} *)");
                assert!(allowed.contains(&rule), "{name}: {rule}");
            }
        }
    }
}

#[test]
fn the_binary_carries_every_skill_file_and_the_plugin_matches_it() {
    let world = World::without_git();
    world.run(&["install"]).ok();
    for (path, text) in tree(&Path::new(ROOT).join("skills")) {
        let name = path.strip_prefix(ROOT).unwrap();
        let installed = world.read(world.home.join("claude").join(name));
        let (hints, rest): (Vec<&str>, Vec<&str>) = installed
            .split_inclusive('\n')
            .partition(|line| line.starts_with("argument-hint: "));
        assert_eq!(rest.concat(), text);
        assert_eq!(hints.len(), usize::from(name.ends_with("SKILL.md")));
    }
    let json = |path: &Path| serde_json::from_str::<serde_json::Value>(&world.read(path)).unwrap();
    assert_eq!(
        json(&Path::new(ROOT).join(".claude-plugin/plugin.json"))["version"],
        env!("CARGO_PKG_VERSION")
    );
    let mut registered = json(&world.home.join("claude/settings.json"))["hooks"].clone();
    registered
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|groups| groups[0]["hooks"][0]["command"] = "handoff".into());
    assert_eq!(
        json(&Path::new(ROOT).join("hooks/hooks.json"))["hooks"],
        registered
    );
}
