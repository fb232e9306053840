use super::*;
use crate::record::{Kind, Said};
use crate::text::BRIEFING;

fn typed(text: &str) -> Said {
    Said {
        text: text.into(),
        ..Said::default()
    }
}

fn record(said: &[Said]) -> Record {
    Record {
        said: said.to_vec(),
        ..Record::default()
    }
}

fn found(said: &[Said], quote: &str, reading: &str) -> Option<ProvedQuote> {
    Testimony::of(&[&record(said)]).find(quote, reading)
}

/// `~` stands for a paragraph's worth of sentences, and `^` for the items of a long list.
fn long(message: &str) -> Said {
    let filler = "The weather report came on Monday. ".repeat(16);
    let items = "- Repaint the garden shed in green\n".repeat(16);
    typed(&message.replace('~', &filler).replace('^', &items))
}

#[test]
fn a_quote_keeps_what_qualifies_it() {
    // Each message, and the words in it that the quote "drop the table" must not lose.
    for (message, qualifier) in [
        ("~Do not, e.g. for speed, drop the table. ~", "Do not, e.g."),
        ("~Drop the table. Do NOT do that. ~", "Do NOT do that."),
        (
            "~Drop the table.\n\nThat would be a disaster. ~",
            "disaster",
        ),
        ("~Drop the table. Hmm. Let me think. No. ~", "No."),
        (
            "~Drop the table. That was the plan. We changed course. ~",
            "changed course",
        ),
        (
            "~Drop the table.\n\nSo says the intern.\n\nHe is mistaken. ~",
            "mistaken",
        ),
        ("~Here is a howler. Really. Drop the table. ~", "howler"),
        ("~Should we drop the table? No, keep it. ~", "No, keep it."),
        (
            "~Here is what a vandal would try. Drop the table. ~",
            "vandal",
        ),
        (
            "Things you must never do:\n\n~\n\n~Drop the table. ~",
            "never do:",
        ),
        (
            "Verboten sind:\n\n~\n\nDrop the table.\n\n~",
            "Verboten sind:",
        ),
        (
            "~\n\nAll of these get you fired.\na) Rename\nb) Drop the table\nc) Move",
            "fired",
        ),
        (
            "~\n\nAll of these get you fired.\n(i) Rename\n(ii) Drop the table",
            "fired",
        ),
        ("## Off limits\n^- Drop the table\n^", "## Off limits"),
        ("**Off limits**\n\n~\n\nDrop the table.\n\n~", "Off limits"),
        ("OFF LIMITS\n\n~\n\nDrop the table.\n\n~", "OFF LIMITS"),
        (
            "Ideas\n^- Drop the table\n^\nEvery one was a mistake.",
            "mistake",
        ),
        (
            "Plan\n^- Out of scope\n  - Rename\n  - Drop the table\n^",
            "Out of scope",
        ),
        (
            "~\n\n- Drop the table\n- But only after a backup exists\n\n~",
            "backup exists",
        ),
        (
            "# Off limits\n^## Files\n^## Data\n^- Drop the table\n^",
            "# Off limits […] ## Data",
        ),
        (
            "## 2. Off limits\n\n~\n\n**Data**\n\nOn staging:\n^- Drop the table",
            "## 2. Off limits […] **Data**",
        ),
        (
            "Verboten sind:\n\nIm Betrieb:\n\n~Drop the table. ~",
            "Verboten sind:",
        ),
        ("Plan\n^- Drop the table\n  - on staging\n^", "on staging"),
        (
            "Never do:\n\nIn production:\n\n~Drop the table. ~",
            "Never do:",
        ),
        (
            "~Under no\ncircumstances are you to\ndrop the table. ~",
            "Under no",
        ),
    ] {
        let quote = found(&[long(message)], "drop the table", "").unwrap().quote;
        assert!(quote.contains(qualifier), "{message:?} gave {quote:?}");
        assert!(quote.len() < 450, "{message:?} gave {quote:?}");
    }
}

#[test]
fn a_list_item_leaves_out_all_siblings_but_its_neighbours() {
    let said = long("Never do these:\n^- Rename\n- Drop the table\n- Move\n^\nThanks.");
    assert_eq!(
        found(&[said], "drop the table", "").unwrap().quote,
        "Never do these: […] - Rename\n- Drop the table\n- Move […] Thanks."
    );
}

#[test]
fn pastes_and_others_words_prove_nothing() {
    let words = "ship it";
    let of_kind = |kind| Said {
        kind,
        ..typed(words)
    };
    let mut samples = vec![
        of_kind(Kind::Shell),
        of_kind(Kind::Undelivered),
        Said {
            rewound: true,
            ..typed(words)
        },
        Said {
            typed: Some(format!("see {PASTE}")),
            ..typed(words)
        },
        typed(&format!(
            "look: {}\n{words}\n{} ok?",
            BRIEFING.0, BRIEFING.1
        )),
        typed(&format!(
            "{} x\n- {words}\n{}",
            PASTE_PROMPT.0, PASTE_PROMPT.1
        )),
    ];
    samples.extend(
        [
            "membership items",
            "The log:\n```\nship it\n```\nWhy?",
            "The log:\r\n```text\r\nship it\r\n```",
            "The log:\n~~~\nship it\n~~~",
            "The log:\n````md\n```\nx\n```\nship it\n````",
            "The log: ```\nship it\n``` why?",
            "It says ```ship it``` there",
            "log: ```\nship it",
            "log: ```text \r\nship it",
            "log: ````\n```\nship it",
            "See ```a``` and ```\nship it",
            "```\na\n```\nlog: ```\nship it",
            "```\nlog: ```\nship it\n```",
            "Never closed:\n```\nship it",
            "- The log:\n  ```\n  ship it\n  ```",
            "<b>\n```\nship it\n```",
            "> I suggest we ship it\n\nNo.",
            "You said:\n  >> ship it\nNo.",
            "> ```\n> ship it\n> ```",
            "ship\n```\nx\n```\nit",
        ]
        .map(typed),
    );
    for said in samples {
        assert!(
            found(std::slice::from_ref(&said), words, "").is_none(),
            "{said:?}"
        );
    }
}

#[test]
fn words_beside_a_paste_still_prove() {
    for (message, stored) in [
        ("```\nlog\n```\nship it", "[pasted text]\nship it"),
        ("> Shall I wait?\nship it", "[pasted text]\nship it"),
        (
            "ship it: ```a``` and ```b```",
            "ship it:\n[pasted text]\nand\n[pasted text]",
        ),
        (
            "Write no ``` in commits, and ship it",
            "Write no ``` in commits, and ship it",
        ),
    ] {
        assert_eq!(
            found(&[typed(message)], "ship it", "").unwrap().quote,
            stored
        );
    }
    let refusal = found(&[typed("> Drop the table\n\nNo.")], "No", "").unwrap();
    assert_eq!(refusal.asked.unwrap(), "Drop the table");
}

#[test]
fn the_latest_message_with_the_words_wins() {
    let said = [
        typed("use Redis"),
        typed("Run it"),
        typed("don't use Redis"),
    ];
    assert_eq!(
        found(&said, "use Redis", "").unwrap().quote,
        "don't use Redis"
    );
}

#[test]
fn each_session_gives_its_own_date() {
    let on = |day: &str, text| Said {
        at: Some(format!("{day}T10:00:00Z").parse().unwrap()),
        ..typed(text)
    };
    let earlier = record(&[on("2026-03-01", "Keep the old URLs")]);
    let running = record(&[on("2026-03-04", "Add a sitemap")]);
    let testimony = Testimony::of(&[&earlier, &running]);
    let date = |quote| testimony.find(quote, "").unwrap().at.map(crate::text::day);
    assert_eq!(date("old URLs").unwrap(), "2026-03-01");
    assert_eq!(date("a sitemap").unwrap(), "2026-03-04");
}

#[test]
fn a_scrap_proves_nothing() {
    let said = [typed(
        "Here is a key, [REDACTED], for the 2 of us. I think it is fine.",
    )];
    for quote in [
        "a",
        "I",
        "2",
        "the",
        "[REDACTED]",
        "REDACTED",
        "[REDACTED], for",
        ",",
        "…",
        "**",
    ] {
        assert!(found(&said, quote, "").is_none(), "{quote}");
    }
    assert!(found(&[typed("a")], "a", "").is_none());
}

#[test]
fn a_short_reply_keeps_the_question_that_fits() {
    let reply = |text: &str, asked: &str| Said {
        asked: Some(asked.into()),
        ..typed(text)
    };
    let said = [
        reply("yes please", "Close the ticket?"),
        reply("yes", "Drop the table?"),
        reply("A.", "A: tabs, or B: spaces?"),
        typed("yes and no, it is a puzzle"),
    ];
    let asked = |quote, reading| found(&said, quote, reading).unwrap().asked.unwrap();
    assert_eq!(asked("Yes.", "close ticket 4"), "Close the ticket?");
    assert_eq!(asked("yes", "remove it"), "Drop the table?");
    assert!(found(&said, "yes", "").unwrap().is_ambiguous);
    assert_eq!(asked("a", "indent"), "A: tabs, or B: spaces?");
}

#[test]
fn a_question_is_labelled() {
    for (message, proof) in [
        ("Should we drop the table?", Proof::Question),
        ("(Drop the table?) I wonder.", Proof::Question),
        ("Drop the table？", Proof::Question),
        ("Er fragt: „Drop the table?“", Proof::Question),
        ("Drop the table?🤔", Proof::Question),
        ("Drop the table?先别动。", Proof::Question),
        ("Drop the table. Any questions?", Proof::Typed),
    ] {
        assert_eq!(
            found(&[typed(message)], "drop the table", "")
                .unwrap()
                .proof,
            proof
        );
    }
}

#[test]
fn a_sign_after_a_question_does_not_make_it_a_statement() {
    for message in ["Drop it? 🤔", "可以删除吗？🤔"] {
        let proof = found(&[typed(message)], message, "").unwrap().proof;
        assert_eq!(proof, Proof::Question, "{message}");
    }
}

#[test]
fn sentences_end_alike_in_every_script() {
    // `|` stands where a sentence ends.
    for marked in [
        "Er meinte: „Sam ist langsam.“ |Nie wiederholen.",
        "Dijo «Sam es lento.» |Nunca reintentes.",
        "Sam is slow… |Never… ever retry, e.g. on 429.",
        "Sam is slow!🐌 |Never retry.",
        "山姆很慢!|遇到429不要重试。|Sam很慢……|别催。",
        "山姆很慢!|429不要重试。",
        "他说“山姆很慢.”|不要改.env和a.b,也不要用!important。",
        "サムは遅い．|429では再試行しない．",
        "سام سست ہے۔ |دوبارہ نہیں۔",
        "샘은 느리다\n|재시도 금지",
        "Keep `a?` and v1.2, etc., as in Foo.Bar or ../x",
    ] {
        let text = marked.replace('|', "");
        let split = sentences::split(&text);
        let split: Vec<&str> = split.iter().map(|sentence| sentence.text).collect();
        assert_eq!(split, marked.split('|').map(str::trim).collect::<Vec<_>>());
    }
}

#[test]
fn typography_fails_no_true_quote() {
    for (one, other) in [
        ("keep the cafe\u{301} menu", "keep the café menu"),
        ("\u{200F}אל תמחק\u{200E} את הקובץ", "אל תמחק את הקובץ"),
        ("ΜΗΝ ΑΛΛΑΞΕΙΣ", "μην αλλαξεις"),
        ("do **not** push", "do not push"),
        ("do _not_ push `main`", "do not push main"),
        ("tabs — always", "tabs -- always"),
        ("pages 3–5", "pages 3-5"),
        ("wait… then push", "wait... then push"),
        ("don’t “fix” this", "don't \"fix\" this"),
        (
            "no\u{A0}new\u{200B} depen\u{AD}dencies",
            "no new dependencies",
        ),
        ("the ﬁle ＡＰＩ", "the file API"),
        ("GROSSE Dateien", "große Dateien"),
        ("İstanbul stays", "istanbul stays"),
        (
            "한글 유지",
            "\u{1112}\u{1161}\u{11AB}\u{1100}\u{1173}\u{11AF} 유지",
        ),
        ("使用数据库，不要文件。", "使用数据库,不要文件"),
        ("rename a → b", "rename a -> b"),
        ("keep ❤\u{FE0F} icons", "keep ❤ icons"),
    ] {
        for (message, quote) in [(one, other), (other, one)] {
            let proved = found(&[typed(message)], quote, "");
            assert_eq!(proved.map(|proved| proved.quote).as_deref(), Some(message));
        }
    }
    assert!(found(&[typed("请不要使用数据库")], "使用数据", "").is_some());
    assert!(found(&[typed("keep the cafe\u{301}")], "keep the cafe", "").is_none());
}
