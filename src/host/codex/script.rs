//! The default models call one tool, whose input is JavaScript that calls the real ones.
//! Nothing is run here: only arguments that are written out as literals can be read.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

/// How many closing brackets are tried as the end of one call.
const TRIES: usize = 200;

/// The argument of each call of `tool`, in order.
pub fn arguments(script: &str, tool: &str) -> Vec<Value> {
    let opening = format!("tools.{tool}(");
    let calls = script.match_indices(&opening);
    calls
        .filter_map(|(at, _)| literal(&script[at + opening.len()..]))
        .collect()
}

/// The object that `code` starts with. The parser takes bare names and single quotes, as JavaScript does.
fn literal(code: &str) -> Option<Value> {
    for (end, _) in code.match_indices("})").take(TRIES) {
        if let Ok(parsed) = CstRootNode::parse(&code[..=end], &ParseOptions::default()) {
            return parsed.to_serde_value();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn literals_are_read_and_expressions_are_not() {
        let script = r#"await tools.run({cmd: 'f({})', n: 1}); tools.run({cmd: name}); tools.run({"cmd": "b"})"#;
        let expected = [json!({ "cmd": "f({})", "n": 1 }), json!({ "cmd": "b" })];
        assert_eq!(arguments(script, "run"), expected);
    }
}
