//! What the words of a sentence hint at: its subject, and whether it refuses, qualifies or takes back.
//!
//! The lists are English, with the plain negations of some other languages. A hint never proves anything:
//! it only adds context to a quote, or keeps a row that would otherwise go.

use std::collections::HashSet;

use crate::text::words;

const NEGATIONS: &str = "no not never dont nope nah none neither nor cannot cant wont mustnt \
    shouldnt wouldnt avoid stop forbidden banned prohibited disagree reject rejected refuse";
const FOREIGN_NEGATIONS: &str = "nicht nie niemals kein keine nein ne pas jamais non nunca jamás \
    não nao niet nooit inte aldrig нет не нельзя никогда ні";
/// For scripts that put no spaces around them.
const UNSPACED_NEGATIONS: &str = "不 别 別 勿 禁止 ない ません やめ だめ ダメ 마세요 말 않";
const CONDITIONS: &str = "but however unless except only until if when before after although \
    though provided without otherwise maybe perhaps wrong bad terrible example hypothetically";
const CHANGES: &str = "actually instead rather switch forget scratch ignore disregard undo revert \
    cancel anymore nevermind kidding joking withdraw lift retire wait";
const CHANGE_PHRASES: [&str; 6] = [
    "no longer",
    "never mind",
    "my mind",
    "second thought",
    "take that back",
    "after all",
];
const PERMISSIONS: &str = "can may fine ok okay allowed allow free ahead";
const CHOICES: &str = "use go take pick choose prefer move replace lets want make keep";
const REMOVALS: &str = "drop remove delete scrap";
const PRONOUNS: &str = "that this it these those them so any all";
const POINTERS: &str = "above below following previous preceding earlier aforementioned";
const QUESTION_OPENINGS: [&str; 9] = [
    "should we",
    "should i",
    "shall we",
    "what if",
    "what about",
    "how about",
    "do we",
    "would it",
    "why not",
];
const FUNCTION_WORDS: &str = "a an the and or of to in on at for from with by as into about is \
    are was were be been am do does did done doing have has had will would should shall could \
    must i im me my we us our you your they their he she its thats there here what which who how \
    why then than now just also please lets let use using used make get go want need always ever \
    again yes yet thing things very really some one up out";

/// The words that say what a text is about, without their endings.
pub fn subject(text: &str) -> HashSet<String> {
    let mut subject = HashSet::new();
    for word in plain_words(text) {
        let letters: Vec<char> = word.chars().collect();
        if letters.iter().copied().any(is_unspaced) {
            subject.extend(letters.windows(2).map(String::from_iter));
        } else if letters.len() > 1 && !is_grammar(&word) {
            subject.insert(stem(&word));
        }
    }
    subject
}

/// How many words of `wanted`, a subject, the text has.
pub fn overlap(wanted: &HashSet<String>, text: &str) -> usize {
    subject(text).intersection(wanted).count()
}

/// Chinese and Japanese have no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

pub fn negates(text: &str) -> bool {
    has(text, NEGATIONS) || negates_in_another_language(text)
}

/// Whether the text announces a change of mind.
pub fn changes(text: &str) -> bool {
    let spaced = plain_words(text).join(" ");
    has(text, CHANGES) || CHANGE_PHRASES.iter().any(|phrase| spaced.contains(phrase))
}

pub fn permits(text: &str) -> bool {
    has(text, PERMISSIONS)
}

/// Whether the text picks an option, or turns one down.
pub fn chooses(text: &str) -> bool {
    !subject(text).is_empty() && (has(text, CHOICES) || changes(text) || negates(text))
}

/// Whether the text takes something back without naming it: "Forget that", "Drop the rule".
pub fn lifts(text: &str) -> bool {
    if has(text, "rule rules") {
        let removes = changes(text) || has(text, REMOVALS);
        return removes && (!negates(text) || has(text, "longer anymore"));
    }
    changes(text) && judges_others(text)
}

/// Whether the sentence could limit or reverse one near it.
pub fn qualifies(sentence: &str) -> bool {
    negates(sentence) || changes(sentence) || has(sentence, CONDITIONS)
}

/// Whether the sentence passes judgement on others, however far off: "Do none of the above", "No."
pub fn judges_others(sentence: &str) -> bool {
    if has(sentence, POINTERS) {
        return true;
    }
    let length = plain_words(sentence).len();
    let points = subject(sentence).len() <= 1 || (has(sentence, PRONOUNS) && length <= 14);
    ((negates(sentence) || changes(sentence)) && points)
        || (negates_in_another_language(sentence) && length <= 8)
}

pub fn is_question(sentence: &str) -> bool {
    let ending = sentence.trim_end_matches(|c: char| c.is_whitespace() || "\"'”’)*_!".contains(c));
    let spaced = plain_words(sentence).join(" ") + " ";
    ending.ends_with(['?', '？', '؟'])
        || QUESTION_OPENINGS
            .iter()
            .any(|opening| spaced.starts_with(&format!("{opening} ")))
}

/// A text as its repeats would also read: without case, articles, or the ways to spell "do not".
/// Order, numbers and symbols stay, since "x > y" is no repeat of "y < x".
pub fn gist(text: &str) -> Vec<String> {
    let mut gist: Vec<String> = Vec::new();
    for token in text.to_lowercase().split_whitespace() {
        let token = token.replace(['\'', '’', '"', '“', '”', '`'], "");
        match token.trim_end_matches(['.', ',', ';', ':', '!']) {
            "" | "an" | "the" | "please" | "do" => {}
            "dont" | "never" => gist.push("not".to_owned()),
            token => gist.push(token.to_owned()),
        }
    }
    gist
}

fn negates_in_another_language(text: &str) -> bool {
    has(text, FOREIGN_NEGATIONS)
        || UNSPACED_NEGATIONS
            .split(' ')
            .any(|sign| text.contains(sign))
}

/// Lower-case words, with "don't" as one.
fn plain_words(text: &str) -> Vec<String> {
    words(&text.replace(['\'', '’'], "")).collect()
}

fn has(text: &str, list: &str) -> bool {
    plain_words(text).iter().any(|word| is_listed(word, list))
}

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_grammar(word: &str) -> bool {
    static GRAMMAR: std::sync::LazyLock<HashSet<&str>> = std::sync::LazyLock::new(|| {
        let lists = [
            FUNCTION_WORDS,
            NEGATIONS,
            CONDITIONS,
            CHANGES,
            PERMISSIONS,
            PRONOUNS,
        ];
        lists.iter().flat_map(|list| list.split(' ')).collect()
    });
    GRAMMAR.contains(word)
}

/// Enough to make "pushing", "pushes" and "push" one word.
fn stem(word: &str) -> String {
    let mut stem = word;
    for ending in ["ing", "ies", "ed", "es", "s", "e", "y"] {
        if let Some(rest) = word.strip_suffix(ending)
            && rest.len() > 2
        {
            stem = rest;
            break;
        }
    }
    let mut letters: Vec<char> = stem.chars().collect();
    if stem.ends_with(char::is_alphabetic) {
        letters.dedup();
    }
    String::from_iter(letters)
}
