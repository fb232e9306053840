//! Proof by text, order by position and widening by structure work alike in every language.

use serde_json::{Value, json};

use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World};

struct Language {
    title: &'static str,
    slug: &'static str,
    quotes: (&'static str, &'static str),
    /// A message of two sentences: a private remark, and a rule.
    remark: &'static str,
    rule: &'static str,
    /// Two rules that differ in one sign, which `§` stands for.
    alike: &'static str,
    question: &'static str,
    withdrawal: &'static str,
    lead_in: &'static str,
    filler: &'static str,
    /// Two questions of the agent's, the reply to both, and a row about the first.
    asked: [&'static str; 2],
    yes: &'static str,
    decision: &'static str,
}

const LANGUAGES: [Language; 5] = [
    Language {
        title: "Limit the rate",
        slug: "limit-the-rate",
        quotes: ("“", "”"),
        remark: "Sam is slow. ",
        rule: "Never touch auth.",
        alike: "test on Python §",
        question: "May we change auth?",
        withdrawal: "Auth is open again.",
        lead_in: "Off limits:",
        filler: "The report came on Monday. ",
        asked: ["Close the ticket?", "Drop the table?"],
        yes: "yes",
        decision: "The ticket is closed",
    },
    Language {
        title: "Größe der Anfragen prüfen",
        slug: "größe-der-anfragen-prüfen",
        quotes: ("»", "«"),
        remark: "Sam ist langsam. ",
        rule: "Fass die Anmeldung, z.B. das Formular, nie an.",
        alike: "teste mit Python §",
        question: "Dürfen wir sie ändern?",
        withdrawal: "Das gilt ab jetzt nicht mehr.",
        lead_in: "Verboten ist:",
        filler: "Der Bericht kam am Montag. ",
        asked: ["Das Ticket schließen?", "Die Tabelle löschen?"],
        yes: "ja",
        decision: "Das Ticket wird geschlossen",
    },
    Language {
        title: "Añadir un límite",
        slug: "añadir-un-límite",
        quotes: ("«", "»"),
        remark: "Sam es lento. ",
        rule: "Nunca toques la autenticación.",
        alike: "prueba con Python §",
        question: "¿Podemos cambiarla?",
        withdrawal: "Olvida esa regla.",
        lead_in: "Queda prohibido:",
        filler: "El informe llegó el lunes. ",
        asked: ["¿Cierro la incidencia?", "¿Borro la tabla?"],
        yes: "sí",
        decision: "La incidencia se cierra",
    },
    Language {
        title: "限制接口的请求频率",
        slug: "限制接口的请求频率",
        quotes: ("“", "”"),
        remark: "Sam反应很慢。",
        rule: "永远不要修改认证模块。",
        alike: "用第§版测试",
        question: "现在可以改了吗？",
        withdrawal: "那条规定作废。",
        lead_in: "以下事项禁止：",
        filler: "报告是星期一送到的，大家都已经看过了。",
        asked: ["要关闭工单吗？", "要删除这张表吗？"],
        yes: "好",
        decision: "关闭工单",
    },
    Language {
        title: "レート制限を追加する",
        slug: "レート制限を追加する",
        quotes: ("『", "』"),
        remark: "Samは仕事が遅い。",
        rule: "認証には絶対に触らないで。",
        alike: "バージョン§で試して",
        question: "もう変更してもいい？",
        withdrawal: "その決まりは取り消します。",
        lead_in: "禁止事項：",
        filler: "報告書は月曜日に届き、全員が読みました。",
        asked: ["チケットを閉じますか？", "表を消しますか？"],
        yes: "はい",
        decision: "チケットを閉じる",
    },
];

impl Language {
    fn row(&self, section: &str, text: &str, quote: &str) -> String {
        let (open, close) = self.quotes;
        format!("## {section}\n- {text} | {open}{quote}{close}\n")
    }

    fn save(&self, chat: &Chat, rows: &[String]) -> Value {
        chat.save(&format!(
            "# {}\n## First\n- go\n{}",
            self.title,
            rows.concat()
        ))
    }
}

fn session(world: &World) -> Chat {
    let chat = Chat::new(world, "one");
    chat.start("startup");
    chat
}

#[test]
fn rows_are_proved_widened_and_kept_apart() {
    for language in &LANGUAGES {
        let Language { rule, lead_in, .. } = language;
        let chat = session(&World::new());
        let [two, three] = ["2", "3"].map(|number| language.alike.replace('§', number));
        chat.turn(&format!("{two}, {three}"));
        let filler = language.filler.repeat(20);
        chat.turn(&format!("{lead_in}\n\n{filler}{rule} {filler}"));
        for asked in language.asked {
            chat.answer(asked).say(language.yes);
        }
        let rows = [
            language.row("Rules", &two, &two),
            language.row("Rules", &three, &three),
            language.row("Rules", "Auth", rule),
            language.row("Rules", "Forged", language.withdrawal),
            language.row("Decided", language.decision, language.yes),
        ];
        let saved = language.save(&chat, &rows);
        let sections = &saved["sections"];
        assert_eq!(column(&sections["rules"], "text"), [&two, &three, "Auth"]);
        assert_eq!(column(&sections["proposed"], "proof"), ["origin-uncertain"]);
        assert_eq!(sections["decided"][0]["asked"], language.asked[0]);
        let wide = &sections["rules"][2];
        let quote = wide["quote"].as_str().unwrap().to_owned();
        quote.has(&[&format!("{lead_in} […] "), language.filler.trim(), rule]);
        assert!(quote.len() < 600 && wide["excerpt"] == true, "{wide}");

        let id = saved["meta"]["id"].as_str().unwrap();
        assert!(id.contains(language.slug), "{id}");
        chat.handoff(&["resume", id], "").ok().text.has(&[rule]);
    }
}

#[test]
fn a_rule_is_retired_on_later_words_that_are_no_question() {
    for language in &LANGUAGES {
        let chat = session(&World::new());
        chat.turn(language.filler);
        chat.turn(language.rule);
        let saved = language.save(&chat, &[language.row("Rules", "Auth", language.rule)]);
        let id = column(&saved["sections"]["rules"], "id")[0];
        chat.turn(language.question);
        chat.turn(language.withdrawal);
        for (words, left) in [
            (language.filler, json!("Auth")),
            (language.question, json!("Auth")),
            (language.withdrawal, json!(null)),
        ] {
            let saved = language.save(&chat, &[language.row("Retired", id, words)]);
            assert_eq!(saved["sections"]["rules"][0]["text"], left, "{words}");
        }
    }
}

#[test]
fn a_file_for_other_people_holds_only_the_quoted_sentence() {
    for language in &LANGUAGES {
        let Language { remark, rule, .. } = language;
        let world = World::new();
        let chat = session(&world);
        chat.turn(&format!("{remark}{rule}"));
        let private = language.save(&chat, &[language.row("Rules", "Carried", rule)]);
        private["text"].to_string().has(&["Sam"]);
        world.write(".handoff.toml", "dir = \"docs/handoffs\"");
        let draft = format!("{DRAFT}{}", language.row("Rules", "New", rule));
        let shared = chat.save(&draft);
        assert_eq!(column(&shared["sections"]["rules"], "quote"), [*rule; 2]);
        shared["text"].to_string().lacks(&["Sam"]);
    }
}
